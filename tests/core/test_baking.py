import copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.core import quaternions, sh
from addon.core.baking import bake, reshape, reshape_windows
from addon.core.splats import NORMAL
from addon.core.transforms import turn_and_stretch
from support.reference import covariances
from support.scenes import random_splats

seeds = st.integers(0, 2**31)


def orthogonal(seed):
    """Mirrors as often as not."""
    return np.linalg.qr(np.random.default_rng(seed).normal(size=(3, 3)))[0] * (-1) ** seed


def affine(seed, stretch=1.0):
    random = np.random.default_rng(seed)
    matrix = np.eye(4)
    sizes = np.exp(random.normal() + stretch * random.uniform(-1, 1, 3))
    matrix[:3, :3], matrix[:3, 3] = orthogonal(seed) * sizes @ orthogonal(seed // 2), random.normal(0, 3, 3)
    return matrix


@given(seeds, st.integers(0, 4))
def test_turned_sh_give_the_same_colour_along_the_turned_direction(seed, degree):
    before, turn = random_splats(5, degree, seed), affine(seed, stretch=0)
    after = copy.deepcopy(before)
    bake(after, turn)
    directions = orthogonal(seed + 1)
    turned = directions @ turn[:3, :3].T / np.linalg.norm(turn[:3, 0])
    np.testing.assert_allclose(sh.basis(turned, degree) @ after.sh, sh.basis(directions, degree) @ before.sh, atol=1e-5)


@given(seeds, seeds)
def test_sh_rotations_compose(first, second):
    a, b = orthogonal(first), orthogonal(second)
    np.testing.assert_allclose(sh.resampling(b, 4) @ sh.resampling(a, 4), sh.resampling(a @ b, 4), atol=1e-10)


@given(seeds, st.sampled_from([0.0, 1.0, 3.0]))
def test_baking_takes_the_covariance_through_the_map(seed, stretch):
    splats, matrix = random_splats(20, 0, seed), affine(seed, stretch)
    expected = matrix[:3, :3] @ covariances(splats) @ matrix[:3, :3].T
    bake(splats, matrix)
    np.testing.assert_allclose(covariances(splats), expected, atol=1e-5 * expected.max())
    np.testing.assert_allclose(np.linalg.norm(splats.rotation, axis=1), 1, atol=1e-6)


@given(seeds)
def test_quaternions_survive_the_trip_through_matrices(seed):
    rotations = np.vstack([random_splats(20, 0, seed).rotation, np.eye(4)])
    back = quaternions.from_matrices(quaternions.to_matrices(rotations))
    np.testing.assert_allclose(np.abs(np.sum(back * rotations, axis=1)), 1, atol=1e-6)


@given(seeds)
def test_turn_and_stretch_multiply_back(seed):
    linear = affine(seed)[:3, :3]
    turn, stretch = turn_and_stretch(linear)
    np.testing.assert_allclose(turn @ stretch * np.linalg.norm(linear, 2), linear, atol=1e-9)


@given(seeds, st.sampled_from([(1, 1, 0), (0, 1, 0), (0, 0, 0), (1, 1e-6, 1e6)]), st.booleans())
def test_flat_splats_and_flat_maps_bake_too(seed, sizes, of_the_map):
    splats, matrix = random_splats(20, 0, seed), affine(seed)
    (matrix[:3, :3] if of_the_map else splats.scale)[:] *= sizes
    expected = matrix[:3, :3] @ covariances(splats) @ matrix[:3, :3].T
    bake(splats, matrix)
    np.testing.assert_allclose(covariances(splats), expected, atol=1e-5 * expected.max() + 1e-30)


@pytest.mark.parametrize("seed", range(8))
def test_normals_keep_their_length_and_their_side_of_a_plane(seed):
    rng, splats = np.random.default_rng(seed), random_splats(40, 1)
    maps, (along, across) = rng.normal(size=(4, 3, 3)), rng.normal(size=(2, 40, 3))
    normals = np.cross(along, across)
    normals[0] = 0
    splats.extras = dict(zip(NORMAL, normals.T.copy(), strict=True))
    reshape(splats[:10], maps[0])
    reshape_windows(splats, np.arange(10, 40).reshape(3, 10), maps, np.arange(1, 4), np.eye(3))
    each = maps.repeat(10, axis=0)
    wanted = np.cross(*(np.einsum("nij,nj->ni", each, side) for side in (along, across)))
    wanted *= (np.sign(np.linalg.det(each)) * np.linalg.norm(normals, axis=1) / np.linalg.norm(wanted, axis=1))[:, None]
    np.testing.assert_allclose(np.transpose([splats.extras[name] for name in NORMAL]), wanted, atol=1e-9)
