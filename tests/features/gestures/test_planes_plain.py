"""Planes from noisy samples."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.features.gestures import planes

ACROSS = np.dstack(np.meshgrid(*[np.linspace(-1, 1, 21)] * 2))


def slope(degrees, heading, fuzz, seed):
    """A grid of samples, and its normal."""
    gradient = np.tan(np.radians(degrees)) * np.array([np.cos(heading), np.sin(heading)])
    heights = ACROSS @ gradient + np.random.default_rng(seed).normal(0, fuzz, ACROSS.shape[:2])
    return np.dstack([ACROSS, heights]), np.array([*-gradient, 1]) / np.hypot(1, np.linalg.norm(gradient))


@given(st.floats(3, 60), st.floats(0, 7), st.integers(0, 99))
def test_a_clean_slope_keeps_its_normal(degrees, heading, seed):
    grid, normal = slope(degrees, heading, 0.001, seed)
    assert abs(planes.normal_at(grid[10, 10], grid.reshape(-1, 3), 1) @ normal) > np.cos(np.radians(0.2))
    assert np.abs(planes.normals_of(grid, np.full((21, 21), 0.1)) @ normal).min() > np.cos(np.radians(0.5))


@given(st.floats(0, 3), st.floats(0, 7), st.integers(0, 99))
def test_a_fuzzy_floor_is_level_beside_a_wall(degrees, heading, seed):
    grid, _ = slope(degrees, heading, 0.02, seed)
    grid[14:, :, 2], grid[14:, :, 1] = grid[14:, :, 1] - 0.3, 0.3
    assert np.abs(planes.normal_at(grid[10, 10], grid.reshape(-1, 3), 1)).tolist() == [0, 0, 1]


@pytest.mark.parametrize("count", [0, 3, 50])
def test_samples_on_a_line_have_no_plane(count):
    assert planes.normal_at(np.zeros(3), np.outer(np.arange(count), (1, 0, 0)), 1) is None
