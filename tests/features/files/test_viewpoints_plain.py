import numpy as np
import pytest

from addon import formats
from addon.core.transforms import bulk_box, upright
from addon.features.files.viewpoints import viewpoint
from support import places
from support.data import shared

SIDES = {"-x": (0, 0), "+x": (0, 1), "-y": (1, 0), "+y": (1, 1), "floor": (2, 0), "top": (2, 1)}
SEEDS = range(10)


def box(random, size, without=(), count=3000):
    """Points on a box's sides, some sides denser than others, about the Z axis and from Z = 0."""
    sides = []
    for axis, end in (side for name, side in SIDES.items() if name not in without):
        sides.append(random.random((int(count * random.uniform(0.5, 2)), 3)))
        sides[-1][:, axis] = end
    return (np.concatenate(sides) - (0.5, 0.5, 0)) * size


def furnished(random, without=()):
    size = random.uniform((3, 3, 2.3), (9, 9, 3))
    table = box(random, (1.2, 0.8, 0.7), ["floor"], 200)
    cupboard = box(random, (0.5, 1, 2), ["floor"], 200) + np.array([0.25 - size[0] / 2, 0, 0])
    return np.concatenate([box(random, size, without), table, cupboard]), size


def sphere(random):
    points = random.normal(size=(15000, 3))
    return 3 * points / np.linalg.norm(points, axis=1, keepdims=True)


def turn(angle):
    return np.array([[np.cos(angle), -np.sin(angle), 0], [np.sin(angle), np.cos(angle), 0], [0, 0, 1]])


def seen(random, points):
    """The viewpoint of a noisy scan with strays that is turned, tilted and moved, in the points' own space."""
    rotation = upright((*random.normal(0, 0.02, 2), 1)) @ turn(random.uniform(0, 2 * np.pi))
    shift, size = random.normal(0, 20, 3), np.ptp(points, axis=0).max()
    scan = np.concatenate([points + random.normal(0, 0.003 * size, points.shape), random.normal(0, 5 * size, (60, 3))])
    found = viewpoint(scan @ rotation.T + shift)
    return found and (np.array(found) - shift) @ rotation


@pytest.mark.parametrize("without", [[], ["top"], ["+y", "top"]])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_room_is_seen_from_inside_at_eye_height(seed, without):
    random = np.random.default_rng(seed)
    points, size = furnished(random, without)
    eye, target = seen(random, points)
    assert (np.abs(eye[:2]) < 0.48 * size[:2]).all() and 1.4 < eye[2] < 1.7
    assert np.linalg.norm(eye - target) > 0.8 and (np.abs(target[:2]) < 0.8 * size[:2]).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_a_near_wall_blocks_the_view_of_the_detail_that_is_behind_it(seed):
    random = np.random.default_rng(seed)
    partition = random.uniform((-3, -6, 0), (-3, 6, 3), (2500, 3))
    shelves = random.uniform((4, -6, 0), (6, 6, 2.2), (12_000, 3))
    corridor = random.uniform((-4.2, -6, 0), (-3, 6, 0), (4000, 3))
    eye, target = viewpoint(np.concatenate([box(random, (12, 12, 3), count=2000), partition, shelves, corridor]))
    assert (eye[0] > -3) == (target[0] > -3)


@pytest.mark.parametrize("sky", [0, 3000])
@pytest.mark.parametrize("seed", range(4))
def test_a_garden_is_seen_from_its_lawn(seed, sky):
    points = places.garden(seed, sky).position
    eye, target = viewpoint(points)
    assert (np.abs(eye[:2]) < np.quantile(np.abs(points[:, :2]), 0.9)).all()
    assert eye[2] == pytest.approx(1.6, abs=0.15) and target[2] <= eye[2]


@pytest.mark.parametrize("seed", range(4))
def test_a_house_on_a_lawn_is_seen_from_the_lawn(seed):
    random = np.random.default_rng(seed)
    eye, _ = seen(random, np.concatenate([box(random, (8, 6, 4), ["floor"]), box(random, (30, 30, 0), count=9000)]))
    assert (np.abs(eye[:2]) > (4, 3)).any()


def test_a_hillside_is_seen_from_its_own_ground():
    points = np.random.default_rng(0).uniform(-30, 30, (20_000, 3))
    points[:, 2] = 0.1 * points[:, 0] + np.sin(points[:, 1] / 6)
    x, y, z = viewpoint(points).eye
    assert z - 0.1 * x - np.sin(y / 6) == pytest.approx(1.6, abs=0.15)


def test_a_room_that_is_not_in_metres_gets_an_eye_height_in_proportion():
    points = 0.1 * places.furnished_room(1).position
    assert 0.5 < viewpoint(points).eye[2] / points[:, 2].max() < 0.7


def test_a_town_from_the_air_is_seen_whole():
    assert viewpoint(places.town(0).position) is None


OBJECTS = {
    "cloud": lambda random: random.normal(size=(15000, 3)),
    "ball": sphere,
    "bowl": lambda random: (points := sphere(random))[points[:, 2] < 0],
    "carton": lambda random: box(random, (0.6, 0.4, 0.3)),
    "pillar": lambda random: box(random, (1, 1, 4)),
    "house": lambda random: box(random, (8, 6, 4), ["floor"]),
    "ground": lambda random: box(random, (10, 10, 0)),
}


@pytest.mark.parametrize("name", OBJECTS)
def test_an_object_is_not_a_room(name):
    for random in map(np.random.default_rng, SEEDS):
        assert seen(random, OBJECTS[name](random)) is None


@pytest.mark.parametrize("points", [np.zeros((1, 3)), np.ones((50, 3)), np.eye(3), np.outer(range(9), (1, 1, 0))])
def test_a_few_points_are_not_a_room(points):
    assert viewpoint(points) is None


def upright_points(name):
    capture = formats.read(shared(f"captures/{name}"))
    return capture.splats.position @ upright(capture.up).T


def test_the_kitchen_is_seen_from_its_floor_towards_its_cupboards_however_it_is_turned():
    points = upright_points("kitchen.spz")
    for angle in np.radians(range(0, 360, 30)):
        eye, target = np.array(viewpoint(points @ turn(angle).T)) @ turn(angle)
        assert (bulk_box(points)[0] < eye).all() and (eye < bulk_box(points)[1]).all()
        assert 1.4 < eye[2] - bulk_box(points)[0, 2] < 1.7 and target[1] < eye[1]


@pytest.mark.parametrize("name", ["plant.ply", "playbot31k.ply", "academic_tarot_cards.splat"])
def test_captured_objects_are_not_rooms_at_any_size(name):
    points = upright_points(name)
    assert [viewpoint(size * points) for size in (1, 10)] == [None, None]
