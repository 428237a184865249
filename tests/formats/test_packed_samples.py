"""Compressed PLY, .splat and .ksplat as other programs write them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.formats import SplatFileError, read
from support.data import shared
from support.formats import assert_splats_or_our_error, damaged, drawn_score

SAMPLES = [
    "robot.compressed.ply",
    "supersplat_compressed.ply",
    "minimal.splat",
    *(f"robot.level{level}.ksplat" for level in range(3)),
]


@pytest.mark.parametrize("name", SAMPLES)
def test_renamed_sample_matches_splat_transform(saved, name):
    capture = read(saved(shared(f"formats/{name}").read_bytes(), "download.bin"))
    found, expected = capture.splats, read(shared(f"formats/decoded/{name}.ply")).splats
    assert capture.up == (0, -1, 0) and capture.notes == []
    for field in ["position", "opacity", "sh"]:
        np.testing.assert_allclose(getattr(found, field), getattr(expected, field), rtol=1e-6, atol=2e-6)
    np.testing.assert_allclose(found.scale[found.scale > 0], expected.scale[found.scale > 0], rtol=2e-6)
    # splat-transform puts a .splat's zero at 127.5 and the format's own viewer at 128; it reads a zero scale as e^-10.
    np.testing.assert_allclose(found.rotation, expected.rotation, atol=1 / 255 if name.endswith(".splat") else 1e-6)
    assert (expected.scale[found.scale == 0] < 5e-5).all()
    assert drawn_score(found, expected) >= 45


def test_real_splat_capture_is_read_whole():
    path = shared("captures/academic_tarot_cards.splat")
    stored = np.fromfile(path, "<f4").reshape(-1, 8)
    splats = read(path).splats
    np.testing.assert_array_equal(np.hstack([splats.position, splats.scale]), stored[:, :6])


@pytest.mark.parametrize("name", SAMPLES)
def test_cut_sample_is_said_to_be_short(saved, name):
    with pytest.raises(SplatFileError, match="short"):
        read(saved(shared(f"formats/{name}").read_bytes()[:-9], name))


@pytest.mark.parametrize("name", SAMPLES)
@given(data=st.data())
def test_damaged_sample(saved, name, data):
    assert_splats_or_our_error(saved(data.draw(damaged(shared(f"formats/{name}").read_bytes())), name))
