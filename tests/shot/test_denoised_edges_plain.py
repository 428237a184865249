"""Alpha at the edge of a denoised mesh, on generated ones."""

import numpy as np
import pytest

from addon.shot.denoised_edges import calmed

COLUMNS = np.mgrid[:64, :64][1]


def rendered(width, colour, samples):
    """An edge, its true alpha, and a white world behind it."""
    true = np.clip((32.5 - COLUMNS) / width + 0.5, 0, 1).astype(np.float32)
    alpha = np.floor(true * samples + np.random.default_rng(0).random(true.shape)).astype(np.float32) / samples
    return np.dstack([colour * true] * 3 + [alpha]), np.dstack([1 - alpha] * 4), true


@pytest.mark.parametrize(("width", "colour"), [(2, 0.8), (20, 0.8), (20, 0)])
def test_most_of_the_noise_goes_and_the_world_fills_the_rest(width, colour):
    meshes, world, true = rendered(width, colour, 6)
    before = np.std(meshes[..., 3] - true)
    calmed(meshes, world, 6)
    assert np.std(meshes[..., 3] - true) < 0.5 * before
    np.testing.assert_allclose(world + meshes[..., 3:], 1, atol=0.002)


def test_a_clean_edge_of_a_black_mesh_stays_sharp():
    meshes, world, true = rendered(2, 0, 1024)
    calmed(meshes, world, 1024)
    assert np.abs(meshes[..., 3] - true).max() < 0.004
