"""Cleaning the Shadow Catcher pass, on generated ones."""

import numpy as np
import pytest

from addon.shot.caught_shadows import REACH, before_catcher, shade_of

ROWS, COLUMNS = np.mgrid[:64, :64]
NO_PROPS = np.zeros((64, 64), np.float32)


def coloured(grey):
    return np.dstack([grey] * 3).astype(np.float32)


@pytest.mark.parametrize("is_denoised", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_any_pass_gives_a_shade_from_0_to_1_and_bands_agree_with_the_whole(seed, is_denoised):
    rng = np.random.default_rng(seed)
    shadow, coverage = rng.exponential(0.5, (64, 64, 3)), rng.choice([0, 0, 0.25, 1], (64, 64))
    shadow.flat[rng.integers(shadow.size, size=40)] = [np.nan, np.inf, -3, 1e9] * 10
    whole, band = shade_of(shadow, coverage, is_denoised), slice(28 - REACH, 36 + REACH)
    assert 0 <= whole.min() <= whole.max() <= 1
    np.testing.assert_array_equal(shade_of(shadow[band], coverage[band], is_denoised)[REACH:-REACH], whole[28:36])
    assert shade_of(shadow[:1, :2], coverage[:1, :2], is_denoised).shape == (1, 2, 3)


def test_bounced_light_and_ripple_leave_the_trained_colour():
    rng = np.random.default_rng(0)
    assert (shade_of(coloured(rng.choice([0.99, 1, 1.8, 1e5], (64, 64))), NO_PROPS) == 1).all()


def test_a_clean_pass_keeps_its_edges_its_thin_lines_and_its_colour():
    shadow = coloured(np.where((COLUMNS < 20) | (COLUMNS == 40), 0.2, 1)) ** (1, 1, 0.5)
    np.testing.assert_allclose(shade_of(shadow, NO_PROPS), shadow, atol=1e-4)


@pytest.mark.parametrize("angle", np.radians([10, 22, 35, 70, 120]))
def test_the_slanted_shadow_of_a_wire_is_no_noise(angle):
    across = (COLUMNS - 32) * np.cos(angle) + (ROWS - 32) * np.sin(angle)
    shadow = coloured(1 - 0.7 * np.exp(-2.5 * across**2))
    assert np.abs(shade_of(shadow, NO_PROPS) - shadow)[8:-8, 8:-8].max() < 0.15


def test_fireflies_in_a_shadow_go_and_its_edge_stays():
    is_firefly = np.random.default_rng(1).random((64, 64)) < 0.05
    shade = shade_of(coloured(np.where((COLUMNS < 32) & ~is_firefly, 0.2, 1 + 9 * is_firefly)), NO_PROPS)
    assert shade[2:-2, 2:30].max() < 0.35 and shade[:, 33:].min() > 0.95


@pytest.mark.parametrize(("beside", "rim"), [(1, 0), (0.3, 1)])
def test_a_props_edge_gets_the_shade_beside_it(beside, rim):
    coverage = np.clip((COLUMNS - 30) * 0.75, 0, 1)
    shadow = coloured(np.select([coverage == 0, coverage < 1], [beside, rim], 1))
    np.testing.assert_allclose(shade_of(shadow, coverage)[:, :33], beside, atol=0.01)


def test_the_floor_at_a_props_foot_is_not_spared_but_a_thing_before_both_is():
    is_bare, is_hidden = COLUMNS < 32, ROWS < 20
    front = np.dstack([is_hidden | ~is_bare] * 4).astype(np.float32)
    before = before_catcher(front, is_bare)
    assert (before[:20] == 1).all() and not before[22:, :34].any()


def test_a_shadow_shows_through_a_veil():
    shadow = coloured(np.where(COLUMNS < 32, 0.3, 1))
    np.testing.assert_allclose(shade_of(shadow, NO_PROPS + 0.6), shadow, atol=0.01)
