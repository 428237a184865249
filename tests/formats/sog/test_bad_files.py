"""SOG files that are damaged or make false claims."""

import json
import struct
import sys
import zipfile
from importlib.util import find_spec

import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.formats import SplatFileError, read
from support.data import shared
from support.formats import assert_splats_or_our_error, damaged
from support.sog import edit, write_levels, write_sog, zipped

needs_images = pytest.mark.skipif(not find_spec("OpenImageIO"), reason="this wheel bundles no OpenImageIO")

WRONG_VALUES = st.sampled_from([None, True, -1, 0, 3, 1.5, 1e308, 10**400, "", "x\n\ud800", [], [[]], {}, {"0": 1}])


@pytest.fixture
def meta(tmp_path):
    write_sog(tmp_path / "loose")
    return tmp_path / "loose/meta.json"


def test_missing_library_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "OpenImageIO", None)
    groups = {name: {"files": ["image.webp"] * 2} for name in ("means", "quats", "scales", "sh0")}
    (tmp_path / "meta.json").write_text(json.dumps({"version": 2, "count": 1} | groups))
    (tmp_path / "image.webp").write_bytes(b"RIFF")
    with pytest.raises(SplatFileError, match="needs the Python library OpenImageIO"):
        read(tmp_path / "meta.json")


@pytest.mark.parametrize(
    ("keys", "value", "cause"),
    [
        (["count"], 65, "claims 65 splats"),
        (["count"], 400_000_000, "claims 400,000,000 splats"),
        (["count"], 0, "holds no splats"),
        (["count"], "50", "count is missing or invalid"),
        (["means", "mins", 0], None, "means.mins is missing or invalid"),
        (["version"], 4, "version 4"),
        (["shN", "bands"], 3, "shN.bands"),
        (["sh0", "files", 0], "absent.webp", "'absent.webp', which belongs to it, is missing"),
        (["sh0", "files", 0], "../outside.png", "outside its own folder"),
        (["sh0", "files", 0], "meta.json", "not an image"),
    ],
)
def test_false_claim_is_refused(meta, keys, value, cause):
    (meta.parent.parent / "outside.png").write_bytes((meta.parent / "sh0.png").read_bytes())
    with pytest.raises(SplatFileError, match=cause):
        read(edit(meta, *keys, to=value))


def test_level_with_a_false_count_is_refused(tmp_path):
    write_levels(tmp_path)
    with pytest.raises(SplatFileError, match="claims 41 splats in"):
        read(edit(tmp_path / "lod-meta.json", "tree", "children", 0, "lods", "0", "count", to=41))


def test_image_that_claims_a_huge_size_is_refused(meta):
    header = b"\x2f" + struct.pack("<I", 15999 | 15999 << 14) + bytes(95)
    (meta.parent / "huge.webp").write_bytes(struct.pack("<4sI8sI", b"RIFF", 112, b"WEBPVP8L", 100) + header)
    with pytest.raises(SplatFileError, match="claims 16000 x 16000 pixels"):
        read(edit(meta, "sh0", "files", 0, to="huge.webp"))


@pytest.mark.parametrize(("declared", "cause"), [(100, "damaged"), (20_000_000, "far larger")])
def test_entry_that_expands_too_far_is_refused(meta, tmp_path, declared, cause):
    (meta.parent / "sh0.png").unlink()
    with zipfile.ZipFile(zipped(meta.parent, tmp_path / "bomb.sog"), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sh0.png", bytes(20_000_000))
        archive.getinfo("sh0.png").file_size = declared
    with pytest.raises(SplatFileError, match=cause):
        read(tmp_path / "bomb.sog")


@pytest.mark.parametrize(
    ("names", "cause"), [(["notes.txt"], "no meta.json"), (["a/meta.json", "b/meta.json"], "several captures")]
)
def test_archive_without_one_capture_is_refused(tmp_path, names, cause):
    with zipfile.ZipFile(tmp_path / "other.sog", "w") as archive:
        for name in names:
            archive.writestr(name, "{}")
    with pytest.raises(SplatFileError, match=cause):
        read(tmp_path / "other.sog")


def assert_survives_damage(file, path):
    original = file.read_bytes()

    @given(damaged(original))
    def check(data):
        file.write_bytes(data)
        assert_splats_or_our_error(path)

    check()


def test_damaged_bundle(meta, tmp_path):
    path = zipped(meta.parent, tmp_path / "capture.sog")
    assert_survives_damage(path, path)


@needs_images
@pytest.mark.parametrize("name", ["meta.json", "quats.webp", "shN_centroids.webp"])
def test_damaged_file_of_a_sample(tmp_path, name, capfd):
    with zipfile.ZipFile(shared("formats/robot.v3.sog")) as archive:
        archive.extractall(tmp_path)
    assert_survives_damage(tmp_path / name, tmp_path / "meta.json")
    assert capfd.readouterr().err == ""


def places(value):
    children = value.items() if isinstance(value, dict) else enumerate(value[:3]) if isinstance(value, list) else ()
    return [place for key, child in children for place in [[key], *([key, *rest] for rest in places(child))]]


@pytest.mark.parametrize("name", ["lod-meta.json", "0_0/meta.json", "old/meta.json"])
def test_json_with_wrong_types(tmp_path, name):
    write_levels(tmp_path)
    write_sog(tmp_path / "old", version=1)
    path = tmp_path / name
    original = path.read_bytes()

    @given(st.sampled_from(places(json.loads(original))), WRONG_VALUES)
    def check(keys, value):
        path.write_bytes(original)
        assert_splats_or_our_error(edit(path, *keys, to=value))

    check()
