"""The base and the plane of a selection."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from addon.features.edit import geometry

seeds = st.integers(0, 2**31)


@given(seeds)
def test_the_base_is_under_the_middle_whatever_strays_came_along(seed):
    random = np.random.default_rng(seed)
    low, size = random.normal(0, 5, 3), random.uniform(0.5, 2, 3)
    points = low + size * random.random((2000, 3))
    strays = low + 5 * random.choice([-1, 1], (6, 3))
    base = geometry.base_of(np.vstack([points, strays]))
    assert np.allclose(base, [*(points.min(axis=0) + points.max(axis=0))[:2] / 2, points[:, 2].min()])


@given(seeds)
def test_a_surface_slides_in_its_own_plane_and_a_thing_horizontally(seed):
    random = np.random.default_rng(seed)
    turn = geometry.turn_about(random.normal(size=3), random.uniform(0, 7))
    patch = random.uniform(-1, 1, (500, 3)) * (1, 0.6, 0.01)
    crumbs = random.uniform(0, 0.6, (25, 3))
    assert abs(geometry.sliding_normal(np.vstack([patch, crumbs]) @ turn.T + 9) @ turn[:, 2]) > np.cos(0.01)
    for thing in (random.normal(size=(500, 3)), patch[:2], patch[:1], patch * (1, 0, 0)):
        assert geometry.sliding_normal(thing @ turn.T).tolist() == [0, 0, 1]


def test_one_splat_is_its_own_base():
    assert geometry.base_of(geometry.finite(np.array([[1.0, 2, 3], [np.nan, 0, 0]]))).tolist() == [1, 2, 3]
