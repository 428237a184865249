import numpy as np
import pytest

from addon.core.splats import Splats
from addon.core.steps import finish
from addon.features.surface import coverage, discs, skin
from support.scenes import random_splats, room, sheet


def surface_of(splats, resolution):
    return finish(skin.surface_of(splats, resolution))


def sphere(count=20_000):
    splats = random_splats(count, 0)
    splats.position /= np.linalg.norm(splats.position, axis=1, keepdims=True)
    x, y, z = splats.position.T
    splats.rotation[:] = np.column_stack([1 + z, -y, x, 0 * x])
    splats.scale[:], splats.opacity[:] = (0.025, 0.025, 0.001), 0.9
    return splats


def normals(surface):
    a, b, c, d = surface.vertices[surface.quads.T]
    return np.cross(c - a, d - b) / 2


def test_a_sphere_is_met_closely_from_both_sides():
    surface = surface_of(sphere(), 32)
    assert surface.cell == pytest.approx(2 / 32, rel=0.02)
    assert np.abs(np.linalg.norm(surface.vertices, axis=1) - 1).max() < 0.2 * surface.cell
    centres = surface.vertices[surface.quads].mean(axis=1)
    outward, radii = np.sum(normals(surface) * centres, axis=1), np.linalg.norm(centres, axis=1)
    assert outward[outward > 0].sum() == pytest.approx(4 * np.pi, rel=0.02)
    assert outward[outward < 0].sum() == pytest.approx(-4 * np.pi, rel=0.02)
    assert np.median(radii[outward > 0]) > np.percentile(radii[outward < 0], 99)


def test_a_room_lies_within_two_cells():
    surface = surface_of(room(80), 64)
    beyond = np.abs(surface.vertices - (0, 0, 1.5)) - (3, 3, 1.5)
    distance = np.linalg.norm(np.maximum(beyond, 0), axis=1) - np.minimum(beyond.max(axis=1), 0)
    assert distance.max() < 2 * surface.cell and np.median(distance) < 0.1 * surface.cell


def test_floaters_sky_and_broken_splats_change_nothing():
    floor = sheet((-1, -1, 0), np.array([2, 0, 0]), np.array([0, 2, 0]))
    haze, sky, broken = random_splats(3000, 0), random_splats(100, 0, size=20), random_splats(3, 0)
    haze.opacity[:] = 0.06
    sky.position *= 300 / np.linalg.norm(sky.position, axis=1, keepdims=True)
    broken.position[0], broken.scale[1], broken.scale[2] = np.nan, np.inf, 1e30
    alone, cluttered = surface_of(floor, 48), surface_of(Splats.joined([floor, haze, sky, broken]), 48)
    assert np.array_equal(alone.quads, cluttered.quads)
    assert np.allclose(alone.vertices, cluttered.vertices, atol=1e-4)


def test_nothing_to_mesh():
    points = random_splats(50, size=1e-6)
    assert surface_of(points, 32) is None and surface_of(points[:0], 32) is None


@pytest.mark.parametrize("resolution", [0, 257])
def test_a_resolution_out_of_range_is_refused(resolution):
    with pytest.raises(ValueError, match="from 8 to 256"):
        surface_of(random_splats(), resolution)


@pytest.mark.parametrize("too_many", [10**9, 2 * 10**5])
def test_overlapping_splats_are_passed_over_but_a_lone_one_is_not(monkeypatch, too_many):
    crowd = sheet((-1, -1, 0), np.array([2, 0, 0]), np.array([0, 2, 0]), steps=150)
    crowd.scale[:, :2] = 0.03 * np.exp(np.random.default_rng(0).normal(0, 0.5, (len(crowd), 1)))
    shelf = sheet((0, 0, 0.3), np.array([0.1, 0, 0]), np.array([0, 0.1, 0]), steps=1)
    splats, taken, samples = Splats.joined([crowd, shelf]), [], discs.Discs.samples
    monkeypatch.setattr(discs.Discs, "samples", lambda self: taken.append(self.totals.sum()) or samples(self))
    whole, all_samples = surface_of(splats, 128), sum(taken)

    taken.clear()
    for name, value in {"_FAIR_SHARE": 10**5, "_TOO_MANY": too_many, "_DISCS": 1000}.items():
        monkeypatch.setattr(coverage, name, value)
    quick = surface_of(splats, 128)
    assert 2 * 10**5 < sum(taken) < all_samples / 4

    def within_edges(surface):
        """The floor's facing area, and how many vertices the shelf has."""
        is_inner = (np.abs(surface.vertices[surface.quads].mean(axis=1)) < (0.9, 0.9, 0.1)).all(axis=1)
        return np.abs(normals(surface)[is_inner, 2]).sum(), np.count_nonzero(surface.vertices[:, 2] > 0.2)

    assert within_edges(quick) == pytest.approx(within_edges(whole), rel=0.01) and within_edges(whole)[1] > 100
    assert np.abs(quick.vertices[quick.vertices[:, 2] < 0.2, 2]).max() < 0.1 * quick.cell
