"""The maths of Align."""

import numpy as np
import pytest

from addon.core.steps import finish
from addon.core.transforms import moved
from addon.features.align import similarity
from addon.features.align.clouds import Scan
from addon.features.align.fitting import NoFitError, fit
from addon.formats import read
from support import places
from support.data import shared
from support.overlaps import painted, painted_room, parts_of
from support.scenes import floor

STILL = np.eye(4)


def aligned(parts):
    start = similarity.through(*parts.clicks) @ parts.astray
    assert parts.error(start) > 0.01
    found = finish(fit(Scan(parts.first, start), Scan(parts.second, STILL), parts.clicks[1]))
    return found, parts.error(found.motion @ start)


@pytest.mark.parametrize("seed", range(20))
def test_three_points_give_the_similarity_and_never_its_mirror(seed):
    random = np.random.default_rng(seed)
    points = random.normal(size=(3, 3))
    truth = similarity.about(np.zeros(3), places.random_turn(seed) * 10 ** random.uniform(-3, 3), random.normal(size=3))
    np.testing.assert_allclose(similarity.through(points, moved(points, truth)), truth, atol=1e-7)


@pytest.mark.parametrize(
    "make",
    [
        painted_room,
        lambda: places.town(1, count=60_000),
        lambda: painted(places.garden(2, count=60_000), wavelength=5),
        lambda: read(shared("captures/kitchen.spz")).splats,
        lambda: read(shared("captures/plant.ply")).splats,
        lambda: read(shared("captures/academic_tarot_cards.splat")).splats,
    ],
    ids=["room", "town", "garden", "kitchen", "plant", "cards"],
)
def test_parts_with_no_splat_in_common_come_within_half_a_percent(make):
    parts = parts_of(make())
    found, error = aligned(parts)
    assert error < 0.005
    assert 0 < found.error < 0.005 * parts.size and 0.2 < found.overlap < 0.6


def test_few_large_splats_fit_many_small_ones():
    parts = parts_of(painted_room(1), overlap=0.5)
    coarse = parts.first[::4]
    coarse.scale *= 2
    assert aligned(parts._replace(first=coarse))[1] < 0.005


def test_a_detail_fits_into_a_large_scan_with_unusable_rows():
    parts = parts_of(painted(places.town(3, count=400_000), wavelength=12), overlap=0.99, noise=0)
    detail = parts.first[np.linalg.norm(parts.first.position, axis=1) < 40]
    parts.second.position[::50], parts.second.scale[1::50], parts.second.sh[2::50] = np.nan, np.inf, np.nan
    start = similarity.small_motion(np.zeros(3), np.array([2, -1, 1, 0.02, 0, 0.05, 0.05]))
    found = finish(fit(Scan(detail, start), Scan(parts.second, STILL)))
    assert parts._replace(first=detail, size=80).error(found.motion @ start) < 0.005 and found.overlap > 0.9


def halves_slid_together():
    room = painted_room(2)
    shift = similarity.about(np.zeros(3), np.eye(3), np.array([1.5, 0, 0]))
    return Scan(room[room.position[:, 0] < -0.3], shift), Scan(room[room.position[:, 0] > 0.3], STILL)


@pytest.mark.parametrize(
    "make",
    [
        lambda: (Scan(floor(), STILL), Scan(floor(4, steps=70), STILL)),
        lambda: (Scan(floor(), STILL), Scan(floor(height=50), STILL)),
        lambda: (Scan(painted_room(3), STILL), Scan(painted_room(8), STILL)),
        lambda: (Scan(places.town(1), STILL), Scan(places.town(2), STILL)),
        lambda: (Scan(floor()[:1], STILL), Scan(floor(), STILL)),
        halves_slid_together,
    ],
    ids=["two floors", "far apart", "two rooms", "two towns", "one splat", "floor and walls only"],
)
def test_what_shows_different_things_does_not_fit(make):
    with pytest.raises(NoFitError):
        finish(fit(*make()))
