"""Shapes follow their points, given only where those were and where they are."""

import copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.core.baking import bake
from addon.core.motion.rest import Rest, follow, whole_map
from addon.core.splats import Splats
from addon.core.transforms import moved
from support.reference import covariances
from support.scenes import random_splats

from .test_baking import affine, seeds


def baked(splats, matrix):
    result = Splats.joined([splats])
    bake(result, matrix)
    return result


def assert_follows(source, rows, expected):
    """The source's `rows` are put at the expected positions."""
    splats, rest = Splats.joined([source[rows]]), Rest(*(each[rows] for each in Rest.of(source)))
    splats.position[:] = expected.position
    follow(splats, rest, np.eye(3))
    errors = np.linalg.norm(covariances(splats) - covariances(expected), axis=(1, 2))
    assert (errors < 2e-3 * np.linalg.norm(covariances(expected), axis=(1, 2))).all()
    np.testing.assert_allclose(splats.sh, expected.sh, atol=5e-3)


@given(seeds, st.integers(20, 500), st.booleans())
def test_any_affine_map_is_recovered(seed, count, with_strays):
    splats, matrix = random_splats(count, 0, seed), affine(seed)
    splats.position[:: count // 2] *= 1000 if with_strays else 1
    found = whole_map(Rest.of(splats).parts_of(moved(splats.position, matrix).astype(np.float32)), count)
    np.testing.assert_allclose(found, matrix, atol=1e-4 * np.abs(matrix).max())


@given(seeds, st.integers(3, 200))
def test_a_flat_or_tiny_cloud_turns_without_being_mirrored(seed, count):
    splats, matrix = random_splats(count, 2, seed), affine(seed, stretch=0)
    splats.position[:, 2] = 0
    matrix[:3, :3] *= np.sign(np.linalg.det(matrix))
    assert_follows(splats, slice(None), baked(splats, matrix))


@given(seeds, st.integers(1, 6), st.booleans())
def test_copies_follow_in_any_order(seed, copies, shuffled):
    splats = random_splats(60, 2, seed)
    expected = Splats.joined([baked(splats, affine(seed + copy, stretch=0.5)) for copy in range(copies)])
    order = np.arange(len(expected))
    if shuffled:
        np.random.default_rng(seed).permuted(order[:60], out=order[:60])
        order = (order[:60, None] + 60 * np.arange(copies)).ravel()
    assert_follows(splats, order % 60, expected[order])


@given(seeds, st.integers(1, 6), st.booleans())
def test_parts_follow_and_the_rest_stays(seed, count, interleaved):
    splats = random_splats(900, 1, seed)
    ranks = np.arange(900) if interleaved else splats.position[:, 0].argsort()
    parts = np.array_split(ranks, min(count, 2) + 1 if interleaved else count + 1)
    expected = [splats[parts[0]], *(baked(splats[rows], affine(seed + 1 + rows[0], 0.3)) for rows in parts[1:])]
    assert_follows(splats, slice(None), Splats.joined(expected)[np.concatenate(parts).argsort()])


def test_hundreds_of_rigid_parts():
    splats = random_splats(60_000, 0)
    splats.position[:] = np.random.default_rng(0).uniform(0, 6, (len(splats), 3))
    cells, rest = np.floor(splats.position) @ (1, 6, 36), copy.deepcopy(Rest.of(splats))
    expected = copy.deepcopy(splats)
    for cell in range(216):
        expected[np.flatnonzero(cells == cell)] = baked(splats[cells == cell], affine(2 * cell, stretch=0))
    splats.position[:] = expected.position
    follow(splats, rest, np.eye(3))
    errors = np.linalg.norm(covariances(splats) - covariances(expected), axis=(1, 2))
    assert (errors < 0.01 * np.linalg.norm(covariances(expected), axis=(1, 2))).mean() > 0.99


@pytest.mark.parametrize("rows", [slice(None), slice(1), slice(2), slice(7)])
@pytest.mark.parametrize("jitter", [0.002, 0.5])
def test_jitter_changes_hardly_any_shape(jitter, rows):
    splats = random_splats(20_000, 1)
    before, rest = copy.deepcopy(splats), copy.deepcopy(Rest.of(splats))
    splats.position[rows] += np.random.default_rng(1).normal(0, jitter, splats.position[rows].shape)
    follow(splats, rest, np.eye(3))
    assert (splats.rotation != before.rotation).any(axis=1).mean() < (0.003 if rows.stop is None else 1e-9)


def test_shapes_that_something_else_changed_are_left_alone_or_only_turned():
    splats, matrix = random_splats(300, 1), affine(4, stretch=0)
    rest, expected = copy.deepcopy(Rest.of(splats)), baked(splats, matrix)
    splats.position[:] = expected.position
    splats.rotation[:100] *= 1, -1, 1, -1
    splats.scale[100:200] *= 3
    expected[:100], expected.scale[100:200] = splats[:100], splats.scale[100:200]
    follow(splats, rest, np.eye(3))
    np.testing.assert_allclose(covariances(splats), covariances(expected), atol=1e-5)
    np.testing.assert_allclose(splats.sh, expected.sh, atol=1e-4)


@pytest.mark.parametrize("odd", [np.nan, np.inf, 1e30, 0])
def test_odd_positions_spoil_no_other_splat(odd):
    splats, matrix = random_splats(2000, 1), affine(2, stretch=0)
    rest, expected = copy.deepcopy(Rest.of(splats)), baked(splats, matrix)
    splats.position[:], splats.position[:20] = expected.position, odd
    follow(splats, rest, np.eye(3))
    np.testing.assert_allclose(covariances(splats[20:]), covariances(expected[20:]), atol=1e-5)
    assert np.isfinite(splats.scale).all()
