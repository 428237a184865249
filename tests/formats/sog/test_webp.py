"""Our WebP, as Pillow's libwebp decodes it."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from addon.formats.sog import webp


def assert_kept(pixels):
    data = webp.encode(pixels)
    np.testing.assert_array_equal(np.asarray(Image.open(io.BytesIO(data)).convert("RGBA")), pixels)
    return len(data)


@given(st.integers(1, 40), st.integers(1, 40), st.integers(0, 999), st.booleans(), st.booleans())
def test_any_picture_keeps_its_bytes(height, width, seed, is_smooth, is_grey):
    random = np.random.default_rng(seed)
    pixels = random.integers(0, random.choice([1, 2, 3, 256], 4), (height, width, 4))
    pixels = pixels.cumsum(axis=1) if is_smooth else pixels
    pixels[..., :3] += is_grey * random.integers(0, 256, (height, width, 1))
    assert_kept(pixels.astype(np.uint8))


@pytest.mark.parametrize(
    "values",
    [np.arange(256).repeat(4), np.arange(18).repeat(2 ** np.arange(18))[:-127]],
    ids=["all codes of one length", "codes that would pass 15 bits"],
)
def test_extreme_codes(values):
    random = np.random.default_rng(0)
    assert_kept(np.stack([random.permutation(values) for _ in range(4)], axis=1).astype(np.uint8).reshape(128, -1, 4))


def test_a_slow_grey_drift_takes_a_third_of_a_byte():
    grey = np.random.default_rng(0).integers(0, 4, (100, 600, 1)).cumsum(axis=1).astype(np.uint8)
    assert assert_kept(np.dstack([grey, grey, grey, np.full_like(grey, 255)])) < grey.size / 3
