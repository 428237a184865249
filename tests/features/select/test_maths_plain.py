"""Outlines, neighbours, pieces and colours."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.core.sh import dc_from_colour
from addon.core.splats import Splats
from addon.core.steps import finish
from addon.features.select import likeness, neighbours, outlines, pieces
from support.scenes import floor, random_splats, sheet

X, Y, Z = np.eye(3)
PIXELS = st.tuples(st.integers(-10, 50), st.integers(-10, 40))


@given(st.lists(PIXELS, min_size=1, max_size=8))
def test_an_outline_holds_the_pixels_that_it_winds_around(points):
    corners = np.array(points) + np.array([0.2137, 0.7319])
    centres = np.add.outer(1j * np.arange(30), np.arange(40))[..., None] + 0.5 + 0.5j
    spokes = corners @ (1, 1j) - centres
    turns = np.angle(np.roll(spokes, -1, axis=2) / spokes).sum(axis=2) / (2 * np.pi)
    assert np.array_equal(outlines.filled(corners, (40, 30)), np.abs(turns) > 0.5)


@given(PIXELS, PIXELS, PIXELS)
def test_the_distance_to_a_move_is_that_to_its_nearest_point(pixel, start, end):
    nearest = np.linalg.norm(np.linspace(start, end, 2000) - pixel, axis=1).min()
    assert outlines.distances_to_line(np.array([pixel]).T, start, end)[0] == pytest.approx(nearest, abs=0.03)


@given(st.lists(st.tuples(st.integers(0, 19), st.integers(0, 19)), max_size=25))
def test_roots_are_the_lowest_node_that_links_lead_to(links):
    pairs, reached = np.array(links, int).reshape(-1, 2).T, np.eye(20)
    reached[*pairs] = reached[*pairs[::-1]] = 1
    assert np.array_equal(neighbours.roots_of(pairs, 20), (np.linalg.matrix_power(reached, 20) > 0).argmax(axis=1))


@pytest.mark.parametrize("size", [1, 0.01])
def test_growing_and_shrinking_go_one_ring_in_every_direction(size):
    splats = Splats.joined([floor(steps=80), floor(height=1)])
    splats.scale *= size
    radii = np.linalg.norm(splats.position * (1, 1, 100), axis=1)
    grown, shrunk = (finish(neighbours.stepped(splats, radii < 1, grows)) for grows in (True, False))
    assert grown[radii < 1.05].all() and not grown[radii > 1.7].any()
    assert shrunk[radii < 0.3].all() and not shrunk[radii > 0.95].any()


def jar(count=1500):
    splats, random = random_splats(count, 0, size=0.012), np.random.default_rng(0)
    turns = np.exp(2j * np.pi * random.random(count))
    splats.position[:] = np.column_stack([0.15 * turns.real, 0.15 * turns.imag, random.uniform(0, 0.4, count)])
    return splats


def test_a_piece_ends_at_the_table_and_the_wall_only_if_asked():
    splats = Splats.joined([jar(), floor(1.5, steps=120), sheet(np.array([-1.5, 0.17, 0]), 3 * X, 2 * Z, 120)])
    seed = np.linalg.norm(splats.position - (0, -0.15, 0.2), axis=1).argmin()
    piece = finish(pieces.piece_of(splats, seed, lifts_off=True))
    assert piece[:1500].mean() > 0.9 and np.count_nonzero(piece[1500:]) < 15
    assert finish(pieces.piece_of(splats, seed, lifts_off=False)).mean() > 0.99


@pytest.mark.parametrize("count", [1, 5, 2000])
@pytest.mark.parametrize("lifts_off", [False, True])
def test_a_floater_is_a_piece(count, lifts_off):
    floater = random_splats(count, 0, size=0.04)
    floater.position[:] = 0.1 * floater.position + Z
    piece = finish(pieces.piece_of(Splats.joined([floater, floor(steps=100)]), 0, lifts_off))
    assert piece[:count].mean() > 0.99 and not piece[count:].any()
    assert finish(pieces.piece_of(floater, 0, lifts_off)).mean() > 0.99


def test_like_colours_follow_the_samples_but_not_their_strays():
    splats, kinds = random_splats(3000, 0), np.arange(3000) % 3
    splats.sh[:, 0] = dc_from_colour(0.2 + 0.6 * np.eye(3)[kinds] + 0.02 * splats.sh[:, 0])
    samples = (np.arange(3000) < 300) & (kinds < 2)
    samples[2] = True
    assert np.array_equal(likeness.of_like_colour(splats, samples, 0.1), (kinds < 2) | samples)


@pytest.mark.parametrize("seed", range(3))
def test_shrinking_keeps_all_that_was_selected_before_growing(seed):
    splats = random_splats(40_000, 0, seed, size=0.01)
    splats.position[:] = splats.position**3
    mask = np.linalg.norm(splats.position - (0.2, 0.1, 0), axis=1) < 0.15
    grown = finish(neighbours.stepped(splats, mask, grows=True))
    shrunk = finish(neighbours.stepped(splats, grown, grows=False))
    assert shrunk[mask].all() and shrunk.sum() < grown.sum()


@pytest.mark.parametrize("present", [(-5,), (-6, -5, -4, -3), (-6, -4, -3), (-7, -3)])
def test_splats_touch_in_adjoining_cells_of_the_finer_ones_grid(present):
    random = np.random.default_rng(0)
    positions, octaves = random.uniform(-0.3, 0.3, (400, 3)).astype(np.float32), random.choice(present, 400)
    sides = 2.0 ** np.minimum.outer(octaves, octaves)[..., None]
    touch = (np.abs(positions // sides - positions[:, None] // sides) <= 1).all(axis=2)
    touch &= np.abs(octaves - octaves[:, None]) < 3
    graph = finish(neighbours.Neighbours.in_grids(positions, octaves, np.zeros(3, np.float32)))
    roots = neighbours.roots_of(np.array(np.nonzero(touch)), 400)
    for row in range(400):
        assert np.array_equal(graph.touching(np.arange(400) == row), touch[row])
        assert np.array_equal(graph.piece_of(row), roots == roots[row])
