"""Rays against the contact rule, worked out by summing each splat's density along them."""

import numpy as np
import pytest

from addon.core.quaternions import to_matrices
from support.blender import Matrix, add_splats, api, bpy, module
from support.scenes import random_splats

ORIGIN, DIRECTION = np.array([0.1, -9, 0.2]), np.array([0.0, 1, 0])
STEPS = np.linspace(0, 18, 180_001)


def opacity_in_front(splats, matrix):
    """Of a wall at each of STEPS."""
    points, clear = ORIGIN + STEPS[:, None] * DIRECTION, np.ones(len(STEPS))
    axes = matrix[:3, :3] @ (to_matrices(splats.rotation.astype(float)) * splats.scale[:, None])
    for centre, axis, opacity in zip(
        splats.position @ matrix[:3, :3].T + matrix[:3, 3], axes, splats.opacity, strict=True
    ):
        density = np.exp(-0.5 * np.sum(np.linalg.solve(axis, (points - centre).T) ** 2, axis=0))
        if (alpha := min(opacity * density.max(), 0.99)) >= 1 / 255:
            clear *= 1 - alpha * (np.cumsum(density) - density / 2) / density.sum()
    return 1 - clear


def cast(opacity, blur=0.0):
    return module("scene.picking").cast(bpy.context, module("scene.ray_index").Ray(ORIGIN, DIRECTION, blur), opacity)


def soft_splat(opacity, scale=(1, 1, 1)):
    splat = random_splats(1, 0)
    splat.position[:], splat.rotation[:], splat.scale[:], splat.opacity[:] = (0.1, 0, 0.2), (1, 0, 0, 0), scale, opacity
    return splat


@pytest.mark.parametrize("opacity", [0.1, 0.3, 0.5, 0.8])
@pytest.mark.parametrize("count", [3, 12])
def test_a_ray_stops_where_a_wall_would_have_that_opacity_in_front(count, opacity):
    splats = random_splats(count, 0, size=0.5)
    splats.opacity[:] = 0.95
    matrix = np.array(Matrix.Rotation(0.7, 4, "X") @ Matrix.Diagonal((1.5, -0.8, 1.2, 1)))
    add_splats(splats, matrix)
    gathered, hit = opacity_in_front(splats, matrix), cast(opacity)
    assert (hit is not None) == (gathered[-1] > opacity) and gathered[-1] > 0.3
    if hit:
        assert hit.location[1] - ORIGIN[1] == pytest.approx(STEPS[np.argmax(gathered > opacity)], abs=2e-3)


def test_one_big_soft_splat_is_half_opaque_a_little_behind_its_centre():
    add_splats(soft_splat(0.5 / 0.841345))  # Φ(1)
    assert api.ray_cast(ORIGIN, DIRECTION)[1].y == pytest.approx(1, abs=1e-4)
    assert cast(0.6) is None


def test_blur_does_not_thicken_a_flat_splat():
    add_splats(soft_splat(0.99, (1, 1e-3, 1)))
    assert cast(0.1, blur=0.3).location[1] == pytest.approx(0, abs=2e-3)


def test_a_ray_that_starts_inside_a_splat_never_hits_behind_itself():
    add_splats(soft_splat(0.99), Matrix.Translation((0, -8.9, 0)))
    assert cast(0.1).location == pytest.approx(ORIGIN)


def test_a_surface_inside_haze_owns_the_hit():
    add_splats(soft_splat(0.6), name="Haze")
    surface = add_splats(soft_splat(0.99, (1, 1e-3, 1)), Matrix.Translation((0, 0.3, 0)))
    assert cast(0.5).owner == surface and cast(0.5).location[1] == pytest.approx(0.3, abs=3e-3)
    assert cast(0.2).owner.name == "Haze"
