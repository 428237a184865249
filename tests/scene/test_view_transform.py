"""The light that a view transform shows as a trained colour."""

import numpy as np
import pytest

from support.blender import bpy, module, session

# As in photos: any brightness, and a moderate saturation.
RANDOM = np.random.default_rng(0)
COLOURS = (RANDOM.uniform(0.05, 0.9, (40, 40, 1)) * RANDOM.uniform(0.7, 1.05, (40, 40, 3))).astype(np.float32)
VIEWS = [
    {"view_transform": "AgX"},
    {"view_transform": "AgX", "look": "AgX - High Contrast", "exposure": 3},
    {"view_transform": "Filmic", "gamma": 1.2},
    {"view_transform": "Standard", "exposure": -2},
]


@pytest.mark.parametrize("view", VIEWS)
def test_the_view_shows_the_light_as_the_colour(view):
    scene = bpy.context.scene
    for name, value in view.items():
        setattr(scene.view_settings, name, value)
    light = session().splat_light.of(scene)(COLOURS)
    with module("scene.view_transform").viewing(scene) as shown:
        errors = shown(light) - COLOURS
    assert light.min() >= 0 and np.sqrt(np.mean(errors**2)) < 0.01


def test_a_linear_file_holds_plain_light():
    bpy.context.scene.render.image_settings.file_format = "OPEN_EXR"
    light = session().splat_light.of(bpy.context.scene)(np.array([[0, 0.5, 1]]))
    np.testing.assert_allclose(light, [[0, 0.214, 1]], atol=1e-3)
