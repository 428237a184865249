"""Generated rooms, gardens and towns: Z up, in metres, with the ground at Z = 0 and random colours."""

import numpy as np

from addon.core.baking import bake
from addon.core.quaternions import from_matrices, to_matrices
from addon.core.sh import dc_from_colour
from addon.core.splats import Splats


def surface(random, points, normals, size):
    """Flat splats that face about along the normals."""
    normals = normals + random.normal(0, 0.08, points.shape)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    along = np.cross(normals, random.normal(size=points.shape))
    along /= np.linalg.norm(along, axis=1, keepdims=True)
    splats = Splats.zeros(len(points), 0)
    splats.position[:] = points + random.normal(0, 0.05 * size, points.shape)
    splats.rotation[:] = from_matrices(np.stack([along, np.cross(normals, along), normals], axis=2))
    splats.scale[:] = size * np.exp(random.normal(0, 0.3, points.shape)) * (1, 1, 0.1)
    splats.opacity[:] = random.uniform(0.5, 0.99, len(points))
    splats.sh[:, 0] = dc_from_colour(random.uniform(0.2, 0.7) + random.uniform(-0.1, 0.1, points.shape))
    return splats


def box(random, low, high, size, without=("-z",)):
    sides, extent = [], np.subtract(high, low)
    for axis in range(3):
        for sign, end in (("-", low), ("+", high)):
            if sign + "xyz"[axis] not in without:
                count = int(np.prod(np.delete(extent, axis)) / size**2 * random.uniform(0.6, 1.5)) + 1
                points = random.uniform(low, high, (count, 3))
                points[:, axis] = end[axis]
                sides.append(surface(random, points, np.eye(3)[axis], size))
    return Splats.joined(sides)


def post(random, foot, radius, height, size):
    count = int(6 * radius * height / size**2) + 1
    angles = random.uniform(0, 2 * np.pi, count)
    outward = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(count)])
    return surface(random, foot + radius * outward + np.outer(random.random(count), (0, 0, height)), outward, size)


def ball(random, middle, radius, size, lowest=-1):
    outward = random.normal(size=(int(12 * radius**2 / size**2) + 1, 3))
    outward /= np.linalg.norm(outward, axis=1, keepdims=True)
    outward = outward[outward[:, 2] >= lowest]
    return surface(random, middle + radius * outward, outward, size)


def blue_sky(random, distance):
    dome = ball(random, (0, 0, 0), distance, distance / 10, lowest=0)
    dome.sh[:, 0] = dc_from_colour(np.array([0.5, 0.7, 0.95]))
    return dome


def furnished_room(seed, without=(), count=20_000):
    random = np.random.default_rng(seed)
    half = random.uniform((1.6, 1.6), (5, 5))
    height = random.uniform(2.3, 3.4)
    size = np.sqrt((8 * half.prod() + 4 * height * half.sum()) / count)
    parts = [box(random, (*-half, 0), (*half, height), size, without)]
    for _ in range(random.integers(3, 8)):
        extent = random.uniform((0.2, 0.2, 0.4), (0.7, 0.5, 1.1))
        spot = random.uniform(extent[:2] - half, half - extent[:2])
        parts.append(box(random, (*spot - extent[:2], 0), (*spot + extent[:2], extent[2]), size))
        parts.append(post(random, (*spot, extent[2]), 0.1, 0.3, size))
    return Splats.joined(parts)


def garden(seed, sky=300.0, count=20_000):
    random = np.random.default_rng(seed)
    half = random.uniform(8, 25)
    size = np.sqrt(8 * half**2 / count)
    lawn = box(random, (-half, -half, 0), (half, half, 0), size, ("-z", "-x", "+x", "-y", "+y"))
    lawn.position[:, 2] += 0.05 * np.sin(lawn.position[:, 0]) * np.cos(0.7 * lawn.position[:, 1])
    parts = [lawn]
    for _ in range(random.integers(6, 14)):
        spot, trunk, crown = random.uniform(-half, half, 2), random.uniform(1, 5), random.uniform(1, half / 5)
        parts += [post(random, (*spot, 0), 0.3, trunk, size), ball(random, (*spot, trunk + crown), crown, size)]
    return Splats.joined([*parts, blue_sky(random, sky)] if sky else parts)


def town(seed, count=20_000):
    """As a drone sees it: there is no ground under the houses."""
    random = np.random.default_rng(seed)
    size = np.sqrt(300**2 * 1.6 / count)
    ground = box(random, (-150, -150, 0), (150, 150, 0), size, ("-z", "-x", "+x", "-y", "+y"))
    houses = []
    for spot in random.uniform(-135, 135, (40, 2)):
        half = random.uniform(5, 15, 2)
        houses.append(box(random, (*spot - half, 0), (*spot + half, random.uniform(5, 25)), size))
        ground = ground[(np.abs(ground.position[:, :2] - spot) > half).any(axis=1)]
    return Splats.joined([ground, *houses])


def random_turn(seed):
    return to_matrices(np.random.default_rng(seed).normal(size=(1, 4)))[0]


def turned(splats, turn):
    copy, matrix = splats[np.arange(len(splats))], np.eye(4)
    matrix[:3, :3] = turn
    bake(copy, matrix)
    return copy
