"""A capture in an archive or a folder."""

import bz2
import gzip
import io
import json
import lzma
import struct
import tarfile
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.core.capture import Capture
from addon.formats import EXTENSIONS, SplatFileError, name_of, read, write
from addon.formats.common import archives, limits
from support.formats import assert_same, assert_splats_or_our_error, damaged, ksplat_bytes, splat_bytes
from support.scenes import random_splats

SPLATS = random_splats(38, 0)
KINDS = ["zip", "stored", "tar", "tgz", "folder"]
MESH = json.dumps({"asset": {"version": "2.0"}, "meshes": [], "scenes": []}).encode()


@pytest.fixture(autouse=True)
def leaves_no_temporary_file(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("temporary")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield
    assert not list(folder.iterdir())


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    for ending in (".ply", ".compressed.ply", ".spz", ".glb"):
        write(folder / f"a{ending}", Capture(SPLATS))
    (folder / "a.splat").write_bytes(splat_bytes(SPLATS))
    (folder / "a.ksplat").write_bytes(ksplat_bytes([SPLATS], 0))
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def clutter(ply_bytes):
    points = ply_bytes({name: np.zeros(3, "f4") for name in "xyz"})
    others = {"input.ply": points, "mesh.gltf": MESH, "cameras.json": b"[]", "README.txt": b"Hello", "preview.jpg": b""}
    return others | {"__MACOSX/x/._a.ply": b"\0\5\26\7", "rows.bin": splat_bytes(SPLATS)}


def packed(kind, folder, contents):
    path = folder / f"download.{kind}"
    if kind == "folder":
        for name, data in contents.items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_bytes(data)
    elif kind in ("tar", "tgz"):
        with tarfile.open(path, "w:gz" if kind == "tgz" else "w") as archive:
            for name, data in contents.items():
                info = tarfile.TarInfo(f"./{name}")
                info.size = len(data)
                archive.addfile(info, io.BytesIO(data))
    else:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED if kind == "zip" else zipfile.ZIP_STORED) as archive:
            for name, data in contents.items():
                archive.writestr(name, data)
    return path


@pytest.mark.parametrize("kind", [*KINDS, "gz"])
def test_every_format_among_other_files(kind, tmp_path, files, clutter, saved):
    for name, data in files.items():
        contents = clutter | {f"my scan/é/{name}": data}
        path = saved(gzip.compress(data), f"{name}.gz") if kind == "gz" else packed(kind, tmp_path, contents)
        fractions, plain = [], read(saved(data, name))
        capture = read(path, fractions.append)
        assert_same(capture.splats, plain.splats)
        assert (capture.notes, capture.up, capture.states_up) == (plain.notes, plain.up, plain.states_up)
        assert fractions == sorted(fractions) and fractions[-1] == 1
        if kind == "folder":
            (path / "my scan/é" / name).unlink()


@pytest.mark.parametrize("kind", KINDS)
def test_gltf_finds_its_buffer(kind, tmp_path, files):
    glb = files["a.glb"]
    end = 20 + struct.unpack_from("<I", glb, 12)[0]
    root = json.loads(glb[20:end])
    root["buffers"][0]["uri"] = "data/a.bin"
    path = packed(kind, tmp_path, {"x/a.gltf": json.dumps(root).encode(), "x/data/a.bin": glb[end + 8 :]})
    assert_same(read(path).splats, SPLATS, 1e-6)


@pytest.mark.parametrize("kind", ["zip", "folder"])
def test_usd_finds_its_layers(kind, tmp_path):
    pytest.importorskip("pxr")
    field = b'#usda 1.0\ndef ParticleField3DGaussianSplat "a" {\npoint3f[] positions = [(1, 2, 3)]\n}'
    for axis, is_stated in ((b'upAxis = "Z"', True), (b"", False)):
        root = b"#usda 1.0\n(\nsubLayers = [@parts/b.usda@]\n%s\n)" % axis
        capture = read(packed(kind, tmp_path, {"a.usda": root, "parts/b.usda": field}))
        assert capture.splats.position.tolist() == [[1, 2, 3]] and capture.states_up == is_stated


@pytest.mark.parametrize(
    "names",
    [
        [f"point_cloud/iteration_{step}/point_cloud.ply" for step in (30000, 7000, 500)],
        ["export_30000.ply", "export_05000.ply"],
        ["a.ply", "a.compressed.ply", "a.spz", "a.splat"],
    ],
)
def test_clear_choice_is_made_and_named(names, tmp_path, files, clutter):
    contents = {name: files.get(name, files["a.ply"]) for name in names}
    assert read(packed("zip", tmp_path, clutter | contents)).notes == [f"chose {names[0]!r}"]


@pytest.mark.parametrize("kind", ["zip", "folder"])
@pytest.mark.parametrize("names", [["a.ply", "b.ply"], ["a/s.ply", "b/s.ply"], ["frame_0001.ply", "frame_0002.ply"]])
def test_several_captures_are_named(kind, names, tmp_path, files):
    with pytest.raises(SplatFileError, match=f"several captures .*{names[0]}.*{names[1]}"):
        read(packed(kind, tmp_path, dict.fromkeys(names, files["a.ply"])))


@pytest.mark.parametrize(
    ("names", "cause"),
    [([], "no splat file"), (["README.txt"], "only 'README.txt'"), (["input.ply"], "'input.ply', but it is a point")],
)
def test_no_capture(names, cause, tmp_path, clutter):
    with pytest.raises(SplatFileError, match=cause):
        read(packed("zip", tmp_path, {name: clutter[name] for name in names}))


@pytest.mark.parametrize("name", ["scan", "folder\\scan.PLY", "/scan 12:30.ply", "scan.spz"])
def test_names_as_tools_write_them(name, tmp_path, files):
    assert_same(read(packed("zip", tmp_path, {name: files["a.ply"]})).splats, SPLATS, 1e-6)


def test_spz_is_no_archive_under_any_name(files, saved):
    assert_same(read(saved(files["a.spz"], "a.ply.gz")).splats, read(saved(files["a.spz"], "a.spz")).splats)


def test_archives_in_archives(tmp_path, files, saved):
    assert len(read(packed("zip", tmp_path, {"a.ply.gz": gzip.compress(files["a.ply"])})).splats) == 38
    data = files["a.ply"]
    for _ in range(4):
        data = gzip.compress(data)
    with pytest.raises(SplatFileError, match="more than 3 deep"):
        read(saved(data, "a.gz"))


@pytest.mark.parametrize("kind", ["zip", "tar"])
@pytest.mark.parametrize("name", ["../a.ply", "x/../../a.ply", "..\\a.ply"])
def test_no_entry_leads_outside(kind, name, tmp_path, files):
    with pytest.raises(SplatFileError, match="outside"):
        read(packed(kind, tmp_path, {name: files["a.ply"]}))


def test_no_link_is_followed(tmp_path, files):
    (tmp_path / "private.ply").write_bytes(files["a.ply"])
    (tmp_path / "download").mkdir()
    (tmp_path / "download/a.ply").symlink_to(tmp_path / "private.ply")
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.add(tmp_path / "download", "download")
    for name in ("download", "a.tar"):
        with pytest.raises(SplatFileError, match="no splat file"):
            read(tmp_path / name)


@pytest.mark.parametrize("kind", ["zip", "tgz"])
def test_bomb_is_refused(kind, tmp_path, files, monkeypatch):
    monkeypatch.setattr(archives, "FREE_EXPANSION_BYTES", 1 << 20)
    with pytest.raises(SplatFileError, match="expands to more than the limit of 1 MiB and 200 times"):
        read(packed(kind, tmp_path, {"a.ply": files["a.ply"] + bytes(16 << 20)}))


def test_too_many_files(tmp_path, clutter, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILES", 3)
    for kind in KINDS:
        with pytest.raises(SplatFileError, match="more than 3 files"):
            read(packed(kind, tmp_path, clutter))


@pytest.mark.parametrize("kind", ["zip", "tar", "tgz"])
def test_damage(kind, tmp_path, files):
    path = packed(kind, tmp_path, {"x/a.glb": files["a.glb"]})
    original = path.read_bytes()

    @given(st.data())
    def check(data):
        path.write_bytes(data.draw(damaged(original)))
        assert_splats_or_our_error(path)

    check()


@pytest.mark.parametrize(
    "name", ["v1.2.ply", "v1.2.compressed.ply", "v1.2.PLY.gz", "v1.2.zip", "v1.2.tar.gz", "v1.2/meta.json", "v1.2"]
)
def test_name(name, tmp_path):
    (tmp_path / "v1.2").mkdir()
    assert name_of(tmp_path / name) == "v1.2"
    assert name == "v1.2" or Path(name).suffix in EXTENSIONS


@pytest.mark.parametrize(
    ("name", "opening", "advice"),
    [
        ("a.7z", b"7z\xbc\xaf\x27\x1c", "7z; unpack it first"),
        ("a.rar", b"Rar!\x1a\x07\x01\0", "RAR; unpack it first"),
        ("a.tar.xz", lzma.compress(b"a"), "xz; unpack it first"),
        ("a.tar.bz2", bz2.compress(b"a"), "bzip2; unpack it first"),
        ("a.ply", b"\x28\xb5\x2f\xfd", "zstd; unpack it first"),
        ("means_l.webp", b"RIFF\0\1\0\0WEBPVP8L", "choose the meta.json"),
        ("data.bin", b"\1", "choose the .lcc"),
        ("a.ply", b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    ],
)
def test_what_is_not_read_gets_advice(saved, name, opening, advice):
    with pytest.raises(SplatFileError, match=advice):
        read(saved(opening + b"x" * 101, name))
