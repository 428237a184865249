"""SOG, generated here and as splat-transform writes it."""

import shutil
import zipfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from addon.formats import SplatFileError, read
from addon.formats.sog import images
from support.data import shared
from support.formats import drawn_score
from support.sog import edit, write_image, write_levels, write_sog, zipped

pytestmark = pytest.mark.skipif(not find_spec("OpenImageIO"), reason="this wheel bundles no OpenImageIO")


def assert_same(splats, expected):
    for field, array in expected.arrays.items():
        np.testing.assert_allclose(getattr(splats, field), array, rtol=1e-6, atol=1e-6, err_msg=field)


@pytest.mark.parametrize("name", ["robot.v2.sog", "robot.v3.sog"])
def test_sample_matches_splat_transform(name):
    capture, expected = read(shared(f"formats/{name}")), read(shared(f"formats/decoded/{name}.ply")).splats
    assert (capture.up, capture.antialiased, capture.notes) == ((0, -1, 0), False, [])
    assert_same(capture.splats, expected)
    assert drawn_score(capture.splats, expected) >= 45


def test_second_decoding_for_old_openimageio_gives_the_same(monkeypatch):
    expected = read(shared("formats/robot.v2.sog")).splats
    monkeypatch.setattr(images, "_premultiplies", lambda image: image.spec().nchannels == 4)
    assert_same(read(shared("formats/robot.v2.sog")).splats, expected)


def test_large_capture_reads_with_rising_progress():
    steps = []
    splats = read(shared("captures/playbot500k/meta.json"), steps.append).splats
    assert (len(splats), splats.degree) == (500_000, 2)
    assert len(steps) > 2 and steps == sorted(steps)


@pytest.mark.parametrize(("version", "degree"), [(1, 0), (1, 3), (2, 0), (2, 1), (3, 2), (3, 4)])
def test_each_version(tmp_path, version, degree):
    expected = write_sog(tmp_path, version, degree, entries=300)
    capture = read(tmp_path / "meta.json")
    assert_same(capture.splats, expected)
    assert capture.notes == (["opacities above 1 limited to 1"] if version == 3 else [])


def test_version_3_labels_have_a_third_byte(tmp_path):
    expected = write_sog(tmp_path, 3, entries=100_000)
    assert_same(read(tmp_path / "meta.json").splats, expected)


@pytest.mark.parametrize("prefix", ["", "my capture/"])
def test_bundle_as_people_zip_it(tmp_path, prefix):
    expected = write_sog(tmp_path / "loose")
    path = zipped(tmp_path / "loose", tmp_path / "capture.zip", prefix)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(f"__MACOSX/{prefix}._meta.json", b"\0\5\26\7")
    assert_same(read(path).splats, expected)
    assert read(path).notes == []


def test_folder_plain_and_streamed(tmp_path):
    expected = write_sog(tmp_path / "plain")
    assert_same(read(tmp_path / "plain").splats, expected)
    write_levels(tmp_path / "site")
    for level in (0, 1):
        assert_same(
            read(tmp_path / "site", level=level).splats, read(tmp_path / "site/lod-meta.json", level=level).splats
        )


def test_bundle_within_an_archive(tmp_path):
    expected = write_sog(tmp_path / "loose")
    (tmp_path / "download").mkdir()
    zipped(tmp_path / "loose", tmp_path / "download/capture.sog")
    for kind in ("zip", "gztar"):
        assert_same(read(Path(shutil.make_archive(tmp_path / "a", kind, tmp_path / "download"))).splats, expected)


def test_comment_marks_flat_splats(tmp_path):
    write_sog(tmp_path)
    capture = read(edit(tmp_path / "meta.json", "comments", to=["SplatRenderMode: 2dgs"]))
    assert capture.splats.scale[:, 2].max() < 1e-5 and capture.notes == ["flat 2DGS splats"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_as_editors_save_it(tmp_path, encoding):
    expected, path = write_sog(tmp_path), tmp_path / "meta.json"
    path.write_text(path.read_text(), encoding)
    assert_same(read(path).splats, expected)


@pytest.mark.parametrize("level", [0, 1])
def test_level_of_detail_with_its_environment(tmp_path, level):
    expected = write_levels(tmp_path / "site")[level]
    for path in (tmp_path / "site/lod-meta.json", zipped(tmp_path / "site", tmp_path / "site.sog", "site/")):
        capture = read(path, level=level)
        assert_same(capture.splats, expected)
        assert capture.notes == [f"level of detail {level} of 0 to 1"]


def test_absent_level_is_refused_with_the_range(tmp_path):
    write_levels(tmp_path)
    with pytest.raises(SplatFileError, match="levels of detail 0 to 1, not 2"):
        read(tmp_path / "lod-meta.json", level=2)


@pytest.mark.parametrize("name", ["lod-meta.json", "env/meta.json"])
@pytest.mark.parametrize(("key", "value"), [("model", "antialiased"), ("antialias", True)])
def test_antialiasing_and_up_axis(tmp_path, name, key, value):
    write_levels(tmp_path)
    edit(tmp_path / name, "comments", to=["Vertical Axis: z"])
    capture = read(edit(tmp_path / name, key, to=value))
    assert capture.antialiased and capture.up == (0, 0, 1)


def test_2dgs_is_flat_and_null_in_a_codebook_loses_no_splat(tmp_path):
    write_sog(tmp_path)
    write_image(tmp_path / "scales.png", np.zeros((4, 16, 3)))
    edit(tmp_path / "meta.json", "scales", "codebook", to=[None, -3])
    scale = read(edit(tmp_path / "meta.json", "model", to="2dgs")).splats.scale
    np.testing.assert_allclose(scale, np.tile([np.exp(-3), np.exp(-3), 1e-7], (50, 1)), rtol=1e-6)


def test_rotation_with_a_reserved_tag_is_dropped(tmp_path):
    expected, pixels = write_sog(tmp_path), np.full((4, 16, 4), [128, 128, 128, 252])
    pixels[0, 0, 3] = 7
    write_image(tmp_path / "quats.png", pixels)
    capture = read(tmp_path / "meta.json")
    np.testing.assert_allclose(capture.splats.position, expected.position[1:], atol=1e-6)
    assert capture.notes[0].startswith("dropped 1 splat ")


def test_survey_coordinates_keep_their_precision(tmp_path):
    expected, path = write_sog(tmp_path), tmp_path / "meta.json"
    edit(path, "means", "mins", 2, to=np.log1p(5e6))
    capture = read(edit(path, "means", "maxs", 2, to=np.log1p(5e6 + 2)))
    # Over so short a range the logarithm is straight, so z rises as the original's logarithm does.
    along = capture.splats.position[:, 2] + np.float32(capture.offset[2] - 5e6)
    np.testing.assert_allclose(along, np.log1p(expected.position[:, 2]), atol=1e-5)


def test_an_index_wins_over_its_siblings_and_names_a_sky_that_it_leaves_out(tmp_path):
    site = tmp_path / "site"
    count = len(write_levels(site)[0]) - 5
    edit(site / "lod-meta.json", "environment", to=None)
    zipped(site / "env", site / "environment.sog")
    shutil.rmtree(site / "env")
    for path in (site, zipped(site, tmp_path / "site.zip", "x/")):
        capture = read(path)
        assert len(capture.splats) == count
        assert capture.notes[-1] == "'environment.sog' left out, as the index does not name it"
