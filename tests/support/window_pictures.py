"""Compares screenshots with the reference renderer."""

import os
import re

import numpy as np
from PIL import Image

from support import reference
from support.data import ROOT

BORDER = 8  # pixels at a region's edge, where Blender draws outlines and tabs
OPAQUE = 0.99


def interior(picture):
    mask = np.zeros(picture.shape[:2], bool)
    mask[BORDER:-BORDER, BORDER:-BORDER] = True
    return mask


def expected_in(view, objects, depth=None):
    return reference.render(objects, view.matrix, view.projection, view.size, depth)


def over(splats, grey):
    """A premultiplied picture on a background, mixed as the viewport does: in light of gamma 2.2."""
    alpha = splats[..., 3:]
    colour = (splats[..., :3] / np.maximum(alpha, 1e-9)).clip(0, 1)
    return (alpha * colour**2.2 + (1 - alpha) * grey[..., None] ** 2.2) ** (1 / 2.2)


def save_pictures(pictures):
    test = os.environ["PYTEST_CURRENT_TEST"].partition("::")[2].removesuffix(" (call)")
    folder = ROOT / "out" / re.sub(r"\W+", "_", test).strip("_")
    folder.mkdir(parents=True, exist_ok=True)
    for name, picture in pictures.items():
        Image.fromarray(np.rint(255 * picture.clip(0, 1)).astype(np.uint8)).save(folder / f"{name}.png")
    return folder


def assert_alike(picture, expected, where=True, decibels=40):
    """PSNR over a mask. Run pytest with -s to see the scores."""
    picture, expected, where = picture[..., :3], expected[..., :3], where & interior(picture)
    score = reference.psnr(picture, expected, where) if where.any() else 0
    print(f"{score:.1f} dB over {where.sum()} pixels")
    if score < decibels or where.sum() < 500:
        difference = 8 * np.abs(picture - expected.clip(0, 1)) * where[..., None]
        folder = save_pictures({"screenshot": picture, "expected": expected, "mask": where, "diff": difference})
        raise AssertionError(f"{score:.1f} dB over {where.sum()} pixels, short of {decibels} over 500: {folder}")


def assert_shows(window, objects, viewport=0, depth=None):
    """Only where the splats are opaque: elsewhere Blender mixes in the background in linear light."""
    expected = expected_in(window.view(viewport), objects, depth)
    assert_alike(window.screenshot(viewport), expected, expected[..., 3] > OPAQUE)
