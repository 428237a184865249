"""Writing SOG, whole and streamed."""

import json
import zipfile
from importlib.util import find_spec
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.core.capture import Capture
from addon.core.spatial import morton_order
from addon.core.splats import Splats
from addon.core.steps import finish
from addon.formats import SplatFileError, read, write, write_in_steps
from addon.formats.sog import palette as palette_module
from addon.formats.sog import streamed_writer, tree
from addon.formats.sog.codebook import quantised
from addon.formats.sog.palette import palette
from support.data import shared
from support.formats import drawn_score
from support.scenes import random_splats

needs_images = pytest.mark.skipif(not find_spec("OpenImageIO"), reason="this wheel bundles no OpenImageIO")
SMALL = Capture(random_splats(40, 1))


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.is_dir() or path.read_bytes() for path in folder.rglob("*")}


@given(st.lists(st.floats(-(2.0**100), 2.0**100, width=32), min_size=1, max_size=40))
def test_few_values_stay_as_they_are(values):
    values = np.float32(values)
    codebook, codes = quantised(values)
    assert len(codebook) == 256 and codebook == sorted(codebook)
    np.testing.assert_allclose(np.take(codebook, codes), values, rtol=5e-4, atol=1e-37)


def test_strays_do_not_coarsen_a_codebook():
    values = np.append(np.random.default_rng(0).normal(size=20000), [1e9, -1e6, 300]).astype(np.float32)
    codebook, codes = quantised(values)
    assert np.std(np.take(codebook, codes)[:-3] - values[:-3]) < 0.008  # the least possible is 0.0065
    np.testing.assert_allclose(np.take(codebook, codes[-3:]), values[-3:])


@given(st.integers(1, 600), st.integers(1, 300), st.integers(1, 300), st.sampled_from([1e-30, 1, 1e30]))
def test_a_palette_keeps_to_its_size_and_is_exact_where_it_can_be(count, kinds, most, magnitude):
    random = np.random.default_rng(count)
    bands = (magnitude * random.normal(size=(kinds, 3, 3))).astype(np.float32)[random.integers(kinds, size=count)]
    entries, labels = finish(palette(bands, random.uniform(0.01, 1, count), most, 0))
    assert labels.max() < len(entries) <= most and np.isfinite(entries).all()
    if kinds <= most:
        np.testing.assert_array_equal(entries[labels], bands.clip(-1e6, 1e6))


@pytest.mark.parametrize("tolerance", [0.3, 0.45])
def test_a_palette_grows_to_its_tolerance_and_serves_heavy_rows_best(tolerance):
    bands = np.random.default_rng(0).normal(size=(6000, 3, 3)).astype(np.float32)
    weights = np.where(np.arange(6000) % 60 == 0, 20, 1)
    entries, labels = finish(palette(bands, weights, 6000, tolerance))
    errors = np.square(entries[labels] - bands).mean(axis=(1, 2))
    assert np.average(errors, weights=weights) ** 0.5 == pytest.approx(tolerance, rel=0.2)
    assert errors[::60].mean() < errors.mean() / 4


@pytest.mark.parametrize(("rows", "size"), [(6000, 400), (300, 6000), (500, 100)])
def test_each_entry_of_a_divided_palette_is_the_mean_of_its_rows(rows, size, monkeypatch):
    monkeypatch.setattr(palette_module, "_PART_ROWS", rows)
    monkeypatch.setattr(palette_module, "_PART_SIZE", size)
    random, progress = np.random.default_rng(0), []
    bands = (random.normal(size=(6000, 3, 3)) * random.lognormal(size=(6000, 1, 1))).astype(np.float32)
    bands, weights = np.vstack([bands, bands[:500]]), random.uniform(0.1, 1, 6500)
    entries, labels = finish(palette(bands, weights, 2000, 0), progress.append)
    sums = np.zeros(entries.shape)
    np.add.at(sums, labels, bands * weights[:, None, None])
    np.testing.assert_allclose(entries, sums / np.bincount(labels, weights)[:, None, None], atol=1e-4)
    assert 1950 < len(entries) <= 2000 and (labels[:500] == labels[6000:]).all()
    assert np.std(entries[labels] - bands) < 0.2 * np.std(bands)
    assert len(progress) > 5 and (np.diff([0, *progress, 1]) > -1e-9).all()


@needs_images
def test_a_palette_beyond_16_bits_makes_it_version_3(tmp_path):
    splats = random_splats(70_000, 1)
    splats.sh[:, 1:] *= 100
    notes = write(path := tmp_path / "a.sog", Capture(splats))
    assert "version 3" in notes[0]
    found, wanted = read(path).splats, splats[morton_order(splats.position)]
    assert np.abs(np.einsum("ij,ij->i", found.rotation, wanted.rotation)).min() > 0.9999
    np.testing.assert_allclose(found.opacity, wanted.opacity, atol=0.005)
    assert np.std(found.sh - wanted.sh) < 0.05 * np.std(wanted.sh)


def test_the_bundle_is_what_viewers_expect(tmp_path):
    notes = write(path := tmp_path / "a.sog", Capture(random_splats(100, 4), antialiased=True))
    assert notes == ["dropped the spherical harmonics above degree 3, which SOG cannot hold"]
    with zipfile.ZipFile(path) as archive:
        meta, names = json.loads(archive.read("meta.json")), archive.namelist()
    groups = [meta[key] for key in ("means", "scales", "quats", "sh0", "shN")]
    assert names == ["meta.json", *(name for group in groups for name in group["files"])]
    assert (meta["version"], meta["count"], meta["model"], meta["shN"]["bands"]) == (2, 100, "antialiased", 3)
    write(again := tmp_path / "b.sog", Capture(random_splats(100, 4), antialiased=True))
    assert again.read_bytes() == path.read_bytes()


@needs_images
@pytest.mark.parametrize(
    ("name", "score", "size"),
    [("plant.ply", 50, 1_461_901), ("playbot31k.ply", 45, 776_195)],  # sizes of splat-transform 3.13.1
)
def test_real_captures(tmp_path, name, score, size):
    capture = read(shared(f"captures/{name}"))
    notes = write(path := tmp_path / "a.sog", capture)
    assert not notes and path.stat().st_size < 1.15 * size
    found, wanted = read(path).splats, capture.splats[morton_order(capture.splats.position)]
    assert drawn_score(found[5000:6000], wanted[5000:6000]) > score


@needs_images
@pytest.mark.parametrize("name", ["a.sog", "lod-meta.json"])
@pytest.mark.parametrize("count", [1, 2, 70])
def test_flat_clear_and_equal_splats(tmp_path, name, count):
    splats = Splats.zeros(count, 1)
    splats.rotation[:, 2], splats.position[:], splats.scale[:, 0], splats.sh[:, 0] = -1, (3, 0, -2), 0.5, 7
    write(tmp_path / name, Capture(splats))
    found = read(tmp_path / name).splats
    found.rotation[:] = -found.rotation
    for key, values in splats.arrays.items():
        np.testing.assert_allclose(found.arrays[key], values, atol=0.003, err_msg=key)


def test_coarse_positions_are_named(tmp_path):
    splats = random_splats(50, 0, size=0.002)
    splats.position[::2] += 3000
    splats.position[0] = -3000
    splats.position[1::4] += 3000
    assert "positions rounded" in write(tmp_path / "a.sog", Capture(splats))[0]


@needs_images
def test_each_leaf_names_the_rows_that_lie_in_its_box(tmp_path, monkeypatch):
    monkeypatch.setattr(tree, "LEAF_SPLATS", 100)
    monkeypatch.setattr(streamed_writer, "FILE_SPLATS", 300)
    splats, index = random_splats(800, 0, size=0.02), tmp_path / "scan" / "lod-meta.json"
    write(index, Capture(splats))
    meta = json.loads(index.read_text())
    assert meta["counts"] == [len(read(index, level=level).splats) for level in range(3)] == [800, 400, 200]
    assert drawn_score(read(index.parent).splats, splats) > 45

    files = [read(index.parent / name).splats.position for name in meta["filenames"]]
    uses, nodes, volumes = [np.zeros(len(file)) for file in files], [meta["tree"]], []
    for node in nodes:
        low, high = np.array(node["bound"]["min"]), np.array(node["bound"]["max"])
        nodes += (children := node.get("children", []))
        assert all((low <= child["bound"]["min"]).all() and (child["bound"]["max"] <= high).all() for child in children)
        volumes.append(np.prod(high - low))
        for level, part in node.get("lods", {}).items():
            rows = slice(part["offset"], part["offset"] + part["count"])
            assert (low < files[part["file"]][rows]).all() and (files[part["file"]][rows] < high).all()
            assert f"/{level}_" in meta["filenames"][part["file"]]
            uses[part["file"]][rows] += 1
    assert len(files) == 6 and len(nodes) == 15 and (np.concatenate(uses) == 1).all()
    assert max(volumes[-8:]) < volumes[0] / 2


def test_a_second_export_removes_only_the_images_of_the_first(tmp_path):
    write(index := tmp_path / "lod-meta.json", SMALL)
    (first,) = tmp_path.glob("levels-*")
    (first / "1_0" / "notes.txt").write_text("mine")
    write(index, SMALL)
    assert files_in(first) == {"1_0": True, "1_0/notes.txt": b"mine"}
    write(index, SMALL)
    assert len(list(tmp_path.glob("levels-*"))) == 2


@pytest.mark.parametrize("former", ['{"filenames": ["0_0/meta.json"]}', '{"filenames": [3]}', "[]", "\xff"])
def test_another_programs_images_stay(tmp_path, former):
    (tmp_path / "0_0").mkdir()
    (tmp_path / "0_0" / "meta.json").write_text("theirs")
    (index := tmp_path / "lod-meta.json").write_bytes(former.encode("latin-1"))
    write(index, SMALL)
    assert files_in(tmp_path / "0_0") == {"meta.json": b"theirs"} and json.loads(index.read_text())["counts"][0] == 40


@pytest.mark.parametrize("is_first", [False, True])
def test_a_stopped_or_failed_streamed_export_changes_nothing(tmp_path, is_first):
    index = tmp_path / "scan" / "lod-meta.json"
    write(tmp_path / "other" / index.name if is_first else index, SMALL)
    total = len(list(write_in_steps(tmp_path / "other" / index.name, SMALL)))
    before = files_in(tmp_path)
    for count in (1, total // 2, total):
        stopped, failed = (write_in_steps(index, SMALL) for _ in range(2))
        assert len([*islice(stopped, count), *islice(failed, count)]) == 2 * count
        with pytest.raises(SplatFileError, match="No space"):
            failed.throw(OSError(28, "No space left on device"))
        stopped.close()
        assert files_in(tmp_path) == before
