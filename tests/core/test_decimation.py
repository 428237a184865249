"""Merging splats into fewer."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from addon.core import decimation, ellipsoids
from addon.core.decimation import decimating, merging
from addon.core.splats import ANTIALIASED, Splats
from addon.core.steps import finish
from support import reference
from support.scenes import floor, look_at, perspective, random_splats, sky, specks

seeds, SIZE = st.integers(0, 2**32 - 1), (96, 64)


def decimated(splats, count):
    return finish(decimating(splats, count))


def picture(splats, eye=(0, -2, 2), target=(0, 0, 0), matrix=None):
    placed = reference.Placed(splats, np.eye(4) if matrix is None else matrix)
    return reference.render([placed], look_at(eye, target), perspective(SIZE), SIZE)


def patterned(steps=64):
    splats = floor(half=1, steps=steps)
    splats.sh[:, 0] = np.sin(4 * splats.position + 1)
    return splats


def bits(splats):
    return [array.tobytes() for array in splats.arrays.values()]


@settings(max_examples=25)
@given(seeds, st.integers(1, 300), st.integers(1, 300), st.integers(0, 4))
def test_the_result_is_sound_and_the_input_untouched(seed, size, count, degree):
    splats = random_splats(size, degree, seed)
    splats.extras = {"row": np.arange(size), "pair": np.arange(2.0 * size).reshape(-1, 2)}
    fewer = decimated(splats, count)
    assert (len(fewer), fewer.degree) == (min(size, count), degree)
    assert bits(splats) == bits(random_splats(size, degree, seed)) and bits(fewer) == bits(decimated(splats, count))
    assert (np.diff(fewer.extras["row"]) > 0).all()
    np.testing.assert_array_equal(fewer.extras["pair"], splats.extras["pair"][fewer.extras["row"]])
    np.testing.assert_allclose(np.linalg.norm(fewer.rotation, axis=1), 1, atol=1e-5)
    assert (fewer.scale > 0).all() and (fewer.opacity > 0).all() and (fewer.opacity <= 1).all()
    for name in "position", "sh":
        before, after = splats.arrays[name], fewer.arrays[name]
        assert (after >= before.min(axis=0) - 1e-5).all() and (after <= before.max(axis=0) + 1e-5).all()


@settings(max_examples=40)
@given(seeds, st.integers(1, 60), st.sampled_from([0, 1e-30, -1, 1e12, 1e30, np.inf, np.nan]), st.floats(0, 1))
def test_strange_values_give_finite_splats(seed, count, value, share):
    splats, random = random_splats(80, 1, seed), np.random.default_rng(seed)
    for array in splats.arrays.values():
        array[random.random(80) < share * random.integers(2)] = value
    splats.rotation[np.abs(splats.rotation).max(axis=1) > 1e6] = 0
    fewer = decimated(splats, count)
    assert len(fewer) == min(count, splats.finite_rows().sum()) and fewer.finite_rows().all()


@given(seeds, st.floats(1e-6, 1e6), st.integers(0, 2))
def test_a_covariance_gives_back_its_ellipsoid(seed, size, flat_axes):
    splats = random_splats(50, 0, seed, size)
    splats.scale[:, :flat_axes] = 0
    expected = reference.covariances(splats)
    rows = expected[:, (0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)].T.astype(np.float32)
    splats.rotation[:], splats.scale[:] = ellipsoids.of_covariances(rows)
    assert (np.abs(reference.covariances(splats) - expected).max(axis=(1, 2)) < 1e-4 * rows[:3].sum(axis=0)).all()


def test_a_count_below_one_is_refused():
    with pytest.raises(ValueError, match="1 or more"):
        decimated(random_splats(), 0)


def test_two_splats_become_their_weighted_mean_and_the_others_keep_their_bits():
    splats = random_splats(5, 3)
    splats[3:4] = splats[1:2]
    splats.position[3, 0] += 0.004
    splats.opacity[[1, 3]], splats.sh[3, 1:] = (0.01, 0.03), 1
    fewer, leaders = finish(merging(splats, 4))
    assert leaders.tolist() == [0, 2, 3, 4] and bits(fewer[np.array([0, 1, 3])]) == bits(splats[::2])
    np.testing.assert_allclose(fewer.position[2], splats.position[1] + (0.003, 0, 0), atol=1e-5)
    np.testing.assert_allclose(fewer.sh[2, 1:], 0.25 * splats.sh[1, 1:] + 0.75, atol=1e-3)
    np.testing.assert_allclose(fewer.opacity[2], 0.04, rtol=0.01)
    np.testing.assert_allclose(reference.covariances(fewer)[2], reference.covariances(splats)[1], atol=1e-5)


@pytest.mark.parametrize("count", [1024, 256])
def test_a_surface_stays_closed_and_looks_far_better_than_a_thinned_one(count, monkeypatch):
    monkeypatch.setattr(decimation, "_BATCH", 1000)
    splats = patterned()
    expected, found = picture(splats), picture(decimated(splats, count))
    thinned = splats[np.random.default_rng(0).permutation(len(splats))[:count]]
    assert reference.psnr(found, expected) > reference.psnr(picture(thinned), expected) + 8
    assert found[24:44, 32:64, 3].min() > 0.9


@pytest.mark.parametrize(("size", "offset"), [(1e-6, 0), (1e6, 0), (1, 3000)])
def test_units_and_place_do_not_matter(size, offset):
    splats, matrix = patterned(40), np.diag([1 / size] * 3 + [1])
    expected, matrix[:3, 3] = picture(splats), -offset / size
    usual = reference.psnr(picture(decimated(splats, 400)), expected)
    splats.position[:], splats.scale[:] = splats.position * size + offset, splats.scale * size
    assert reference.psnr(picture(decimated(splats, 400), matrix=matrix), expected) > usual - 1.5


def test_a_sky_neither_takes_all_the_splats_nor_merges_with_the_ground():
    fewer = decimated(Splats.joined([patterned(), sky(1000, 300, 0.06)]), 1500)
    distances = np.linalg.norm(fewer.position, axis=1)
    assert (distances < 2).sum() > 400 and (distances > 270).sum() > 400
    assert not ((distances > 2) & (distances < 270)).any()


def test_sorts_stay_apart_while_the_count_allows():
    splats, random = random_splats(600, 0), np.random.default_rng(1)
    marked, splats.extras[ANTIALIASED] = random.random((2, 600)) < 0.5
    splats.sh[:, 0, :2] = 0.01 * np.column_stack([marked, splats.extras[ANTIALIASED]])
    for count in 100, 4:
        fewer, leaders = finish(merging(splats, count, (marked,)))
        assert len(fewer) == count
        np.testing.assert_allclose(fewer.sh[:, 0, :2], splats.sh[leaders, 0, :2], atol=1e-7)
    assert len(finish(merging(splats, 3, (marked,))).splats) == 3


@pytest.mark.parametrize("gaps", [0, 0.002, np.linspace(0.002, 0.02, 5000)], ids=["same", "even", "widening"])
def test_like_costs_take_few_rounds(gaps):
    splats = specks(np.cumsum(np.ones(5000) * gaps)[:, None] * (1, 0, 0))
    splats.sh[:] = 0
    progress = []
    assert len(finish(decimating(splats, 500), progress.append)) == 500
    assert len(progress) < 60 and (np.diff([0, *progress, 1]) > -1e-9).all()
