"""Which way is up, in generated places that are turned at random."""

from contextlib import suppress

import numpy as np
import pytest

from addon import formats
from addon.core.splats import Splats
from addon.core.transforms import upright
from addon.features.level.orientation import UndecidedError, ground_of, sample_of, standing_axis
from support import places
from support.data import shared
from support.places import random_turn, turned
from support.scenes import floor, random_splats, room, specks

UP, USUAL = np.array([0.0, 0, 1]), np.array([0.0, -1, 0])
AXES = [sign * axis for axis in np.eye(3) for sign in (1, -1)]
PLACES = {
    "room": places.furnished_room,
    "room without a ceiling": lambda seed: places.furnished_room(seed, ("+z", "-y")),
    "garden": places.garden,
    "garden without a sky": lambda seed: places.garden(seed, sky=0),
    "town": places.town,
}


def statue():
    """The sides of its plinth are its only planes."""
    random = np.random.default_rng(0)
    plinth = places.box(random, (-0.7, -0.5, 0), (0.7, 0.5, 1.4), 0.03)
    return Splats.joined([plinth, *(places.ball(random, (0, 0, height), 0.4, 0.02) for height in (1.8, 2.4, 3))])


NO_PLACES = {
    "cloud": random_splats(3000),
    "statue": statue(),
    "picture": floor(),
    "carton": places.box(np.random.default_rng(0), (0, 0, 0), (0.6, 0.4, 0.2), 0.01, without=()),
}


@pytest.mark.parametrize("seed", range(100, 104))
@pytest.mark.parametrize("name", PLACES)
def test_the_ground_is_found_from_any_side_at_any_size(name, seed):
    turn, size = random_turn(seed), 10.0 ** (seed - 102)
    ground, _ = ground_of(sample_of(turned(PLACES[name](seed), size * turn)), USUAL)
    assert ground.normal @ turn @ UP > np.cos(np.radians(1))
    assert abs(ground.point @ turn @ UP) < 0.1 * size


@pytest.mark.parametrize("name", PLACES)
def test_a_place_tells_which_axis_it_stands_on(name):
    """Where a room's floor and ceiling look alike, the axis gets its more common sign."""
    for seed, axis in enumerate(AXES):
        heading = np.array([[np.cos(seed), -np.sin(seed), 0], [np.sin(seed), np.cos(seed), 0], [0, 0, 1]])
        splats = turned(PLACES[name](seed + 200), upright(axis).T @ heading)
        found = standing_axis(sample_of(splats), USUAL) @ axis
        assert found == 1 or (found == -1 and name == "room" and axis @ (1, -1, 1) < 0)


@pytest.mark.parametrize("name", NO_PLACES)
def test_an_object_never_overrules_the_usual_axis(name):
    for axis in AXES:
        found = standing_axis(sample_of(turned(NO_PLACES[name], upright(axis).T)), USUAL)
        assert found is None or found @ USUAL == 1


def test_a_bare_room_is_stood_up_with_doubt_and_never_turned_over():
    found = ground_of(turned(room(), upright((1, 0, 0))), UP * 0)
    assert abs(found.ground.normal[0]) > 0.999 and not found.is_top_sure
    for way_up in (np.eye(3), upright((0, 0, -1))):
        assert ground_of(turned(room(), way_up), USUAL).ground.normal[2] > 0.999


def facade(sky):
    random = np.random.default_rng(0)
    parts = [places.box(random, (-10, 0, 0), (10, 0, 12), 0.15), places.box(random, (-10, -4, 0), (10, 0, 0), 0.15)]
    sills = [(x, z) for x in range(-8, 9, 4) for z in (1, 4.5, 8)]
    parts += [places.box(random, (x - 0.7, -0.3, z), (x + 0.7, 0, z + 0.12), 0.1) for x, z in sills]
    return Splats.joined([*parts, places.blue_sky(random, 400)] if sky else parts)


@pytest.mark.parametrize("sky", [False, True])
def test_an_upright_facade_is_never_laid_on_its_back(sky):
    found = standing_axis(sample_of(turned(facade(sky), upright(USUAL).T)), USUAL)
    assert found is None or found @ USUAL == 1
    with suppress(UndecidedError):
        assert ground_of(sample_of(facade(sky)), UP).ground.normal[2] > 0.999


@pytest.mark.parametrize("seed", range(3))
def test_hills_are_levelled_under_their_sky(seed):
    random = np.random.default_rng(seed)
    x, y = random.uniform(-40, 40, (2, 15_000))
    points = np.column_stack([x, y, 4 * np.sin(x / 5) * np.cos(y / 6)])
    normals = np.column_stack([-0.8 * np.cos(x / 5) * np.cos(y / 6), 0.67 * np.sin(x / 5) * np.sin(y / 6), 1 + 0 * x])
    land = Splats.joined([places.surface(random, points, normals, 0.6), places.blue_sky(random, 3000)])
    ground, _ = ground_of(turned(land, random_turn(seed)), USUAL)
    assert ground.normal @ random_turn(seed) @ UP > np.cos(np.radians(2))


@pytest.mark.parametrize("axis", AXES)
def test_a_wall_of_the_kitchen_is_never_taken_for_its_floor(axis):
    splats = sample_of(formats.read(shared("captures/kitchen.spz")).splats)
    turn = upright(axis).T @ upright((0, 1, 0))
    with suppress(UndecidedError):
        assert ground_of(turned(splats, turn), UP).ground.normal @ axis > 0.999
    found = standing_axis(turned(splats, turn), USUAL)
    assert found is None or found @ axis == 1


def test_a_thing_on_a_thin_floor_is_turned_over():
    thing = random_splats(1000, 0, size=0.1)
    thing.position[:, 2] += 1.5
    found = ground_of(turned(Splats.joined([floor(), thing]), upright((0.2, 0.1, -1))), UP)
    assert found.ground.normal[2] < -0.9


def test_a_lone_wall_is_not_laid_down():
    with pytest.raises(UndecidedError, match="which side"):
        ground_of(turned(floor(), upright((1, 0, 0))), UP)


def test_a_bare_cube_has_no_telling_floor():
    cube = places.box(np.random.default_rng(3), (0, 0, 0), (3, 3, 3), 0.06, without=())
    cube.sh[:] = 0
    with pytest.raises(UndecidedError):
        ground_of(turned(cube, upright((1, 1, 1))), UP)


@pytest.mark.parametrize("points", [np.ones((1, 3)), np.ones((500, 3)), np.outer(range(500), (1, 2, 3))])
def test_points_without_a_surface_tell_nothing(points):
    assert standing_axis(specks(points), USUAL) is None
    with pytest.raises(UndecidedError):
        ground_of(specks(points), USUAL)
