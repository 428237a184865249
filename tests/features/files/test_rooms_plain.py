import numpy as np
import pytest

from addon import formats
from addon.core.transforms import upright
from addon.features.files.rooms import viewpoint
from support.data import shared

SIDES = {"-x": (0, 0), "+x": (0, 1), "-y": (1, 0), "+y": (1, 1), "floor": (2, 0), "top": (2, 1)}
SEEDS = range(20)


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


@pytest.mark.parametrize("without", [[], ["top"]])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_room_with_four_walls_is_seen_from_inside(seed, without):
    random = np.random.default_rng(seed)
    points, size = furnished(random, without)
    eye, target = seen(random, points)
    assert (np.abs(eye[:2]) < 0.4 * size[:2]).all() and 1 < eye[2] < size[2] - 0.3
    assert np.linalg.norm(eye - target) > 0.8


@pytest.mark.parametrize("seed", SEEDS)
def test_a_room_is_seen_through_its_missing_wall_or_from_inside(seed):
    random = np.random.default_rng(seed)
    points, size = furnished(random, ["+y", "top"])
    eye, target = seen(random, points)
    back = eye - target
    is_inside = (np.abs(eye[:2]) < 0.4 * size[:2]).all()  # where the missing wall is a narrow end
    assert is_inside or (back[1] > 0 and abs(back[0] / back[1]) < 0.8 * size[0] / size[1])


OBJECTS = {
    "cloud": lambda random: random.normal(size=(15000, 3)),
    "ball": sphere,
    "bowl": lambda random: (points := sphere(random))[points[:, 2] < 0],
    "carton": lambda random: box(random, (0.6, 0.4, 0.3)),
    "pillar": lambda random: box(random, (1, 1, 4)),
    "house": lambda random: box(random, (8, 6, 4), ["floor"]),
    "house on a lawn": lambda random: np.concatenate([box(random, (8, 6, 4), ["floor"]), box(random, (25, 25, 0))]),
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


def test_the_kitchen_is_seen_from_its_open_side_however_it_is_turned():
    points = upright_points("kitchen.spz")
    for angle in np.radians(range(0, 360, 10)):
        eye, target = np.array(viewpoint(points @ turn(angle).T)) @ turn(angle)
        assert (eye - target)[1] > 0.85 * np.linalg.norm(eye - target)


@pytest.mark.parametrize("name", ["plant.ply", "playbot31k.ply", "academic_tarot_cards.splat"])
def test_captured_objects_are_not_rooms_at_any_size(name):
    points = upright_points(name)
    assert [viewpoint(size * points) for size in (1, 10)] == [None, None]
