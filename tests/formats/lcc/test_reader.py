import json
import struct
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.core.capture import Capture
from addon.core.splats import Splats
from addon.formats import SplatFileError, read, write
from support.formats import assert_same, assert_splats_or_our_error, damaged
from support.lcc import write_lcc, write_lcc2
from support.scenes import random_splats
from support.sog import edit, write_sog, zipped

JSON = st.recursive(st.none() | st.floats() | st.integers() | st.text(max_size=3), st.lists, max_leaves=4)


def parts(degree, counts=(30, 12, 20, 0, 6)):
    return [random_splats(count, degree, seed=count) for count in counts]


def scan(folder, degree=3, **stated):
    """The file, and the splats of its two levels."""
    first, coarse, second, empty, sky = parts(degree)
    path = write_lcc(folder, [[first, coarse], [second, empty]], sky, **stated)
    return path, [Splats.joined([first, second, sky]), Splats.joined([coarse, sky])]


def tree(folder):
    coarse, first, second, sky = parts(1, (12, 30, 20, 6))
    path = write_lcc2(folder, coarse, [first, second], sky)
    return path, [Splats.joined([first, second, sky]), Splats.joined([coarse, sky])]


def assert_within_a_code(found, wanted):
    assert np.array_equal(found.position, wanted.position) and found.degree == wanted.degree
    assert np.abs(found.scale - wanted.scale).max() < 4e-5 and np.abs(found.opacity - wanted.opacity).max() < 0.002
    assert np.abs((found.rotation * wanted.rotation).sum(axis=1)).min() > 1 - 5e-6
    assert np.abs(found.sh - wanted.sh)[:, 0].max() < 0.007
    assert np.abs(found.sh - wanted.sh)[:, 1:].max(initial=0) < 0.0013


@pytest.mark.parametrize("make", [lambda folder: scan(folder, 0), scan, tree])
def test_each_level_comes_with_the_sky(tmp_path, make):
    path, levels = make(tmp_path)
    for level, wanted in enumerate(levels):
        steps = []
        capture = read(path, steps.append, level)
        assert_within_a_code(capture.splats, wanted)
        assert (capture.up, capture.states_up) == ((0, 0, 1), True) and steps == sorted(steps)
        assert capture.notes == [f"level of detail {level} of 0 to 1"]
    with pytest.raises(SplatFileError, match="it has levels of detail 0 to 1, not 2"):
        read(path, level=2)


@pytest.mark.parametrize("degree", [0, 3])
def test_files_as_they_are_really_saved(tmp_path, degree):
    """With capitals, a byte order mark, no type, stale totals and any name."""
    path, levels = scan(tmp_path, degree, splats=[53, 12])
    meta = json.loads(path.read_text())
    del meta["fileType"]
    (tmp_path / "meta.json").write_text(json.dumps(meta), "utf-8-sig")
    for file in list(tmp_path.glob("*.bin")):
        file.rename(file.with_name(file.name.capitalize()))
    assert_within_a_code(read(tmp_path / "meta.json").splats, levels[0])


@pytest.mark.parametrize("make", [scan, tree])
def test_its_folder_and_a_zip_of_that(tmp_path, make):
    (folder := tmp_path / "scan").mkdir()
    _, levels = make(folder)
    for path in (folder, zipped(folder, tmp_path / "scan.zip", "lcc-result/")):
        assert_within_a_code(read(path, level=1).splats, levels[1])


def test_the_offset_is_the_survey_place(tmp_path):
    path, levels = scan(tmp_path, offset=[689605.68, 5338780.53, 565.62])
    capture = read(path)
    assert capture.offset == (689605.68, 5338780.53, 565.62)
    assert_within_a_code(capture.splats, levels[0])
    assert "its shift and scale, which LCC leaves undefined, not applied" in read(edit(path, "scale", 0, to=2)).notes


@pytest.mark.parametrize(
    "name, cause",
    [
        ("index.bin", "is cut short"),
        ("data.bin", "is shorter than its index.bin says"),
        ("shcoef.bin", "is shorter than its index.bin says"),
        ("environment.bin", "is cut short"),
    ],
)
def test_a_cut_linked_or_missing_file_is_named(tmp_path, name, cause):
    (folder := tmp_path / "scan").mkdir()
    path, _ = scan(folder)
    (tmp_path / name).write_bytes((folder / name).read_bytes())
    (folder / name).write_bytes((folder / name).read_bytes()[:-1])
    with pytest.raises(SplatFileError, match=f"its {name} {cause}"):
        read(path)
    (folder / name).unlink()
    if name == "environment.bin":
        assert len(read(path).splats) == 50
    else:
        with pytest.raises(SplatFileError, match=f"'{name}', which belongs to it, is missing"):
            read(path)
    if sys.platform != "win32":  # where links need a privilege
        (folder / name).symlink_to(tmp_path / name)
        with pytest.raises(SplatFileError, match="outside its own folder"):
            read(path)


@pytest.mark.parametrize("count, start, cells", [(2**26, 0, 1), (1, 2**64 - 32, 1), (60, 0, 1000)])
def test_false_counts_take_no_memory(tmp_path, monkeypatch, count, start, cells):
    path, _ = scan(tmp_path)
    (tmp_path / "index.bin").write_bytes(struct.pack("<4xIQI16x", count, start, 32 * count) * cells)
    monkeypatch.setattr(Splats, "empty", lambda *arguments: pytest.fail("allocated"))
    with pytest.raises(SplatFileError, match=r"data\.bin is shorter"):
        read(path)


def test_lcc2_of_spz_files(tmp_path):
    coarse, fine, sky = parts(1, (12, 30, 6))
    path = write_lcc2(tmp_path, coarse, [fine], sky, lambda file, part: write(file, Capture(part, (0, 1, 0))), ".spz")
    assert np.allclose(read(path).splats.position, Splats.joined([fine, sky]).position, atol=1e-3)


def test_early_lcc2_of_sog_files(tmp_path):
    wanted = write_sog(tmp_path / "images")
    zipped(tmp_path / "images", tmp_path / "0_0.sog")
    root = {"files": ["/0_0"], "child": [{"data": {"3dgs": {"name": 0, "start": 0, "count": 50}}}]}
    meta = {"total_splats": 50, "lod_3dgs_info": [50], "lod_level": 1, "root": root}
    (tmp_path / "meta.lcc2").write_text(json.dumps(meta))
    assert_same(read(tmp_path / "meta.lcc2").splats, wanted, atol=1e-5)


def test_far_parts_of_lcc2_stay_in_line(tmp_path):
    coarse, first, second, sky = parts(0, (12, 30, 20, 6))
    for part, x in ((first, 60_000), (second, 60_020), (sky, 60_100)):
        part.position[:, 0] += x
    capture = read(write_lcc2(tmp_path, coarse, [first, second], sky))
    assert np.abs(capture.splats.position + capture.offset - Splats.joined([first, second, sky]).position).max() < 1e-3
    assert len(capture.notes) == 2


@pytest.mark.parametrize(
    "keys, value, cause",
    [
        (("splatFiles", 1), "../a.ply", "outside its own folder"),
        (("splatFiles", 1), "scan.lcc2", "its part 'scan.lcc2' is not a SOG, SPZ or PLY file"),
        (("splatFiles", 1), "cut", "its part 'cut' cannot be read: it is shorter"),
        (("child", "0", "child", "0", "data", "3dgs", "count"), 1, "claims 26 splats in '1.ply', which holds 30"),
        (("child", "0", "child", "0", "data", "3dgs", "count"), 10**12, "and the limit is"),
    ],
)
def test_bad_lcc2(tmp_path, keys, value, cause):
    (tmp_path / "cut").write_text("ply\n")
    with pytest.raises(SplatFileError, match=cause):
        read(edit(tree(tmp_path)[0], "root", *keys, to=value))


@pytest.mark.parametrize("make", [scan, tree])
@given(data=st.data())
def test_damaged_files(tmp_path_factory, make, data):
    path, _ = make(tmp_path_factory.mktemp("lcc"))
    victim = data.draw(st.sampled_from(sorted(path.parent.rglob("*.*"))))
    victim.write_bytes(data.draw(damaged(victim.read_bytes())))
    assert_splats_or_our_error(path)


def places(value, keys=()):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield (*keys, key)
        if isinstance(inner, dict | list):
            yield from places(inner, (*keys, key))


@pytest.mark.parametrize("make", [scan, tree])
@given(data=st.data())
def test_any_value_under_any_key(tmp_path_factory, make, data):
    path, _ = make(tmp_path_factory.mktemp("lcc"))
    text, value = path.read_text(), data.draw(JSON)
    for keys in data.draw(st.lists(st.sampled_from(list(places(json.loads(text)))), min_size=6, max_size=6)):
        path.write_text(text)
        assert_splats_or_our_error(edit(path, *keys, to=value))
