"""Which splats the cleaning keeps."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.core.splats import Splats
from addon.core.steps import finish
from addon.features.clean import floaters
from addon.features.clean.floaters import Limits
from support.scenes import room, sheet, sky, specks

ROOM = room()


def kept(splats, limits):
    return finish(floaters.kept(splats, limits))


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


@given(st.floats(30, 3000), st.sampled_from([(300, 0.15, 0.9), (60, 0.02, 0.9), (800, 0.2, 0.015)]), st.integers(0, 99))
def test_a_far_background_stays_and_the_floaters_before_it_go(distance, kind, seed):
    count, size, opacity = kind
    background = sky(count, distance, size, opacity)
    floaters = specks(np.random.default_rng(seed).uniform((4, -6, -3), (8, 6, 6), (20, 3)), 0.02)
    splats = Splats.joined([ROOM, background, floaters])
    assert np.array_equal(kept(splats, Limits()), np.arange(len(splats)) < len(ROOM) + count)


def test_a_sky_goes_if_asked():
    splats = Splats.joined([ROOM, sky(300, 100, 0.15)])
    assert kept(splats, Limits(keep_background=False)).sum() == len(ROOM)


def test_a_haze_goes_only_when_the_limit_is_raised():
    haze = specks(np.random.default_rng(0).uniform((-1, -1, 1), (1, 1, 2), (500, 3)), 0.3)
    haze.opacity[:] = 0.015
    splats = Splats.joined([ROOM, haze])
    assert kept(splats, Limits()).all()
    assert kept(splats, Limits(least_opacity=0.03)).sum() == len(ROOM)
