"""Which splats the cleaning keeps."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.core.splats import Splats
from addon.features.clean.floaters import Limits, kept
from support.scenes import random_splats, room, sheet

ROOM = room()


def specks(positions):
    splats = random_splats(len(positions), 0, size=0.002)
    splats.position[:] = positions
    return splats


@given(st.integers(-6, 6), st.integers(0, 1000))
def test_floaters_go_and_walls_stay_at_any_scale(exponent, seed):
    random = np.random.default_rng(seed)
    inside, far = random.uniform((-2, -2, 1), (2, 2, 2), (10, 3)), random.normal(0, 500, (100, 3))
    splats = Splats.joined([ROOM, specks(inside), specks(far)])
    splats.position *= 10.0**exponent
    splats.scale *= 10.0**exponent
    assert np.array_equal(kept(splats, Limits()), np.arange(len(splats)) < len(ROOM))


@pytest.mark.parametrize("count", [4, 5])
@given(st.integers(0, 1000))
def test_neighbours_count_across_the_borders_of_cells(count, seed):
    random = np.random.default_rng(seed)
    clump = specks(random.uniform(1, 2, 3) + random.uniform(0, 0.1, (count, 3)))
    assert list(kept(Splats.joined([clump, ROOM]), Limits(least_neighbours=4))[:count]) == [count > 4] * count


def test_a_sparse_background_of_large_splats_stays():
    plain_wall = sheet(np.array([-3, 5, 0]), np.array([6, 0, 0]), np.array([0, 0, 6]), steps=6)
    assert kept(Splats.joined([ROOM, plain_wall]), Limits()).all()


def test_splats_that_are_nowhere_are_isolated():
    splats = Splats.joined([ROOM, specks([(np.nan, 0, 0), (0, np.inf, 0), (0, 0, -3e38)])])
    assert np.array_equal(kept(splats, Limits()), np.arange(len(splats)) < len(ROOM))


@pytest.mark.parametrize("count", [0, 1])
def test_a_capture_without_a_size_is_kept(count):
    assert list(kept(ROOM[:count], Limits())) == [True] * count
