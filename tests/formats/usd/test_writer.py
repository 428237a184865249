"""Writing USD."""

import zipfile
from importlib.util import find_spec

import numpy as np
import pytest

from addon.core.capture import Capture
from addon.formats import SplatFileError, read, write
from addon.formats.usd import writer
from addon.formats.usd.authoring import COLUMNS
from addon.formats.usd.spelling import spelt
from support.formats import assert_same
from support.scenes import random_splats

needs_pxr = pytest.mark.skipif(not find_spec("pxr"), reason="this wheel bundles no pxr")
OPENINGS = {".usd": b"PXR-USDC", ".usdc": b"PXR-USDC", ".usda": b"#usda", ".usdz": b"PK"}


@needs_pxr
@pytest.mark.parametrize("ending", OPENINGS)
def test_every_value_is_kept(tmp_path, ending):
    from pxr import Usd, UsdGeom

    splats, path = random_splats(4100, 4 if ending == ".usdc" else 1), tmp_path / f"é a{ending}"
    comments = ['© "Zoë" {', "float[] opacities = []"]
    assert write(path, Capture(splats, (0, 0, 1), True, (500_000.0, 5_400_000.0, 200.0), comments=comments)) == []
    assert path.read_bytes().startswith(OPENINGS[ending]) and list(tmp_path.iterdir()) == [path]
    found = read(path)
    assert (found.up, found.antialiased, found.comments) == ((0, 0, 1), True, comments)
    found.splats.position += np.subtract(found.offset, (500_000, 5_400_000, 200))
    assert_same(found.splats, splats, atol=1e-6)

    stage = Usd.Stage.Open(str(path))
    prim = stage.GetDefaultPrim()
    assert (UsdGeom.GetStageMetersPerUnit(stage), prim.GetTypeName()) == (1, "ParticleField3DGaussianSplat")
    assert prim.GetAttribute("orientations").Get()[0].real == splats.rotation[0, 0]
    low, high = np.array(prim.GetAttribute("extent").Get())
    assert (low < splats.position).all() and (splats.position < high).all()
    assert ending != ".usdz" or path.read_bytes().index(b"PXR-USDC") == 64


@needs_pxr
@pytest.mark.parametrize("count", [1, 3, 5000])
@pytest.mark.parametrize("ending", [".usdc", ".usda", ".usdz"])
def test_pxr_reads_the_same_bits(tmp_path, ending, count):
    from pxr import Sdf

    splats, path, random = random_splats(count, 2), tmp_path / f"a{ending}", np.random.default_rng(0)
    splats.sh[:] *= 10.0 ** random.integers(-12, 8, splats.sh.shape)
    splats.sh[0, :3] = [[0, -0.0, 1e-45], [999, 999.00006, 1000], [3e38, 0.099999994, -1e-11]]
    write(path, Capture(splats))
    layer = Sdf.Layer.OpenAsAnonymous(str(path))
    for column in COLUMNS:
        found = layer.GetAttributeAtPath(f"/Splats.{column.name}").default
        assert np.asarray(found).tobytes() == column.values(splats).tobytes()


@needs_pxr
def test_a_package_of_many_steps_is_whole(tmp_path):
    splats, path = random_splats(100_000, 3), tmp_path / "a.usdz"
    write(path, Capture(splats))
    with zipfile.ZipFile(path) as archive:
        assert archive.testzip() is None
    assert np.array_equal(read(path).splats.sh, splats.sh)


def test_text_has_no_more_digits_than_it_needs():
    rows = np.array([[0.1, -20, 0], [1e-7, 100.5, 1 / 3]], np.float32)
    assert spelt(rows).tobytes() == b", (0.1, -20, 0), (0.0000001, 100.5, 0.33333334)"
    assert spelt(rows[0]).tobytes() == b", 0.1, -20, 0"


def test_a_package_beyond_its_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "MAX_PACKAGE_BYTES", 100)
    with pytest.raises(SplatFileError, match=r"use \.usdc"):
        write(tmp_path / "a.usdz", Capture(random_splats(5)))
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(bool(find_spec("pxr")), reason="this wheel bundles pxr")
@pytest.mark.parametrize("ending", OPENINGS)
def test_a_missing_library_is_named(tmp_path, ending):
    with pytest.raises(SplatFileError, match="library pxr"):
        write(tmp_path / f"a{ending}", Capture(random_splats(5)))
    assert not list(tmp_path.iterdir())
