"""Finding the ground among generated points."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from addon.core.transforms import upright
from addon.features.level.ground import find_ground, rough_ground


def slab(count, low, high):
    return np.random.default_rng(count).uniform(low, high, (count, 3))


def shell(count, radius):
    points = np.random.default_rng(count).normal(size=(count, 3))
    return radius * points / np.linalg.norm(points, axis=1, keepdims=True)


def assert_finds_the_floor(parts, tilt, heading, scale=1.0, within=0.02):
    """The floor of `parts` is Z = 0."""
    tilt = np.radians(tilt)
    up = np.array([np.sin(tilt) * np.cos(heading), np.sin(tilt) * np.sin(heading), np.cos(tilt)])
    origin = scale * np.array([7, -20, 4])
    points = scale * np.vstack(parts) @ upright(up) + origin
    ground = find_ground(points, np.ones(len(points)))
    assert ground.normal @ up > np.cos(np.radians(1))
    assert abs((ground.point - origin) @ up) < within * scale


@settings(max_examples=12)
@given(st.floats(0, 40), st.floats(0, 6.3), st.integers(-4, 4), st.sampled_from([0, 0.02, 0.15]))
def test_a_cluttered_floor_under_a_sky(tilt, heading, exponent, roughness):
    floor = slab(5000, (-3, -3, -roughness), (3, 3, roughness))
    clutter = slab(2000, (-3, -3, 0), (3, 3, 2)), shell(1000, 0.5) + np.array([1, 0, 0.5])
    assert_finds_the_floor([floor, *clutter, shell(1500, 60), slab(300, -1e4, 1e4)], tilt, heading, 10.0**exponent)


@pytest.mark.parametrize("tilt", [0, 40])
@pytest.mark.parametrize("heading", [0, 0.8, 3.1])
def test_the_floor_of_a_room_has_fewer_points_than_its_walls_ceiling_and_table(tilt, heading):
    floor, ceiling = slab(1000, (-2, -3, 0), (2, 3, 0.01)), slab(2000, (-2, -3, 5), (2, 3, 5.01))
    walls = [slab(4000 + x, (x, -3, 0), (x, 3, 5)) for x in (-2, 2)]
    walls += [slab(2500 + y, (-2, y, 0), (2, y, 5)) for y in (-3, 3)]
    table = slab(3000, (-1, -1, 0.7), (1, 1, 0.71))
    assert_finds_the_floor([floor, ceiling, table, *walls], tilt, heading)


def test_a_small_pit_is_not_the_ground():
    assert_finds_the_floor([slab(5000, (-3, -3, 0), (3, 3, 0)), slab(600, (0, 0, -1), (1, 1, -1))], 20, 1)


def test_a_sparse_floor_under_a_dense_subject():
    subject = shell(9000, 0.5) + np.array([0, 0, 0.6])
    assert_finds_the_floor([slab(1000, (-3, -3, 0), (3, 3, 0.01)), subject], 30, 2)


def test_a_faint_layer_below_the_floor_is_ignored():
    points = np.vstack([slab(3000, (-3, -3, 0), (3, 3, 0)), slab(3000, (-3, -3, -1), (3, 3, -1))])
    assert find_ground(points, np.repeat([0.9, 0.005], 3000)).point[2] == pytest.approx(0, abs=1e-6)


def test_rough_ground_lies_under_a_wood_on_a_slope():
    land = slab(4000, (-50, -50, -0.5), (50, 50, 0.5))
    points = np.vstack([land, slab(6000, (-50, -50, 0), (50, 50, 15)), slab(3000, (0, 0, 20), (25, 25, 20))])
    up = np.array([0.1, 0.2, 1]) / np.linalg.norm([0.1, 0.2, 1])
    ground = rough_ground(points @ upright(up))
    assert ground.normal @ up > np.cos(np.radians(1)) and abs(ground.point @ up) < 0.5


def tube(count, radius, low, high):
    angles, _, heights = slab(count, (0, 0, low), (2 * np.pi, 0, high)).T
    return np.column_stack([radius * np.cos(angles), radius * np.sin(angles), heights])


POT = [tube(1500, 0.5, 0, 1), tube(800, 0.5, 0, 0.01)]
SOIL, LEAVES = slab(3000, (-0.4, -0.4, 0.95), (0.4, 0.4, 0.96)), slab(4000, (-0.7, -0.7, 1.2), (0.7, 0.7, 3))
NO_GROUND = {
    "the rim of a pot": np.vstack([*POT, LEAVES]),
    "the soil in a pot": np.vstack([*POT, SOIL, LEAVES]),
    "nothing": np.empty((0, 3)),
    "one place": np.ones((500, 3)),
    "not numbers": np.full((500, 3), np.nan),
    "a line": slab(500, (0, 0, 0), (1, 0, 0)),
    "a wall": slab(3000, (0, 0, 0), (1, 0, 1)),
    "a ball": shell(5000, 1),
    "a leaf in a bush": np.vstack([slab(5000, -1, 1), slab(400, (-0.5, -0.5, 0), (0.5, 0.5, 0))]),
    "fog": slab(5000, -1, 1),
    "thin fog": slab(300, -1, 1),
}


@pytest.mark.parametrize("name", NO_GROUND)
def test_no_ground(name):
    assert find_ground(NO_GROUND[name], np.ones(len(NO_GROUND[name]))) is None
