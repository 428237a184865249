"""PLY files as other programs write them."""

import json

import numpy as np
import pytest
from plyfile import PlyData

from addon.core.sh import DC
from addon.formats import SplatFileError, read
from support.data import DATA, shared
from support.formats import assert_same
from support.scenes import ply_columns

EXPECTED = DATA / "quirks" / "expected.json"
QUIRKS = json.loads(EXPECTED.read_text("utf-8")) if EXPECTED.exists() else {"clean.ply": {}}


@pytest.mark.parametrize("name", QUIRKS)
def test_quirk_gives_its_expected_result(name):
    path, expected = shared(f"quirks/{name}"), QUIRKS[name]
    if "refused" in expected:
        with pytest.raises(SplatFileError, match=f"^{expected['refused']}"):
            read(path)
        return
    capture = read(path)
    splats = capture.splats
    assert all(np.isfinite(array).all() for array in splats.arrays.values())
    assert capture.up == tuple(expected.get("up", (0, -1, 0)))
    assert capture.antialiased == expected.get("antialiased", False)
    assert any(capture.offset) == expected.get("recentred", False)
    if "same_as" in expected:
        original = read(shared(f"quirks/{expected['same_as']}")).splats
        if any(capture.offset):
            splats.position -= splats.position[0] - original.position[0]
        assert_same(splats, original, 1e-6)
    else:
        assert len(splats) == expected["count"]
    if "coefficients" in expected:
        assert splats.sh.shape[1] == expected["coefficients"]
    if "third_scale_below" in expected:
        assert splats.scale[:, 2].max() < expected["third_scale_below"]
    if "colour" in expected:
        assert np.abs(0.5 + DC * splats.sh[:, 0] - expected["colour"]).max() < 1e-6


@pytest.mark.parametrize(
    "name",
    [
        "captures/plant.ply",
        "captures/playbot31k.ply",
        "captures/gsplat_case.ply",
        "formats/unitCube-ascii.ply",
    ],
)
def test_real_capture_matches_plyfile(name):
    capture, stored = read(shared(name)), PlyData.read(shared(name))["vertex"]
    assert capture.notes == []
    with np.errstate(divide="ignore"):
        columns = ply_columns(capture.splats)
    for key, column in columns.items():
        if key.startswith("scale"):
            np.testing.assert_allclose(column, stored[key], rtol=0, atol=2e-6)
        elif key != "opacity" and not key.startswith("rot"):
            np.testing.assert_array_equal(column, stored[key])
    np.testing.assert_allclose(capture.splats.opacity, 0.5 + np.tanh(stored["opacity"] / 2) / 2, atol=1e-6)
