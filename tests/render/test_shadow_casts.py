"""Where a shadow can fall, for any mesh and lamp."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from addon.core.transforms import box_corners, moved
from support.blender import module

bodies, casts, lamps = (module(f"render.shadows.{name}") for name in ("bodies", "casts", "lamps"))
BOUNDS = np.array([[-5.0] * 3, [5.0] * 3])
SHAPE = module("render.triangles").Triangles(box_corners(BOUNDS / 10), np.array([(0, 1, 2)]))
seeds = st.integers(0, 10**6)


def random_bodies(random, count):
    matrices = np.tile(np.eye(4), (count, 1, 1))
    matrices[:, :3, :3] = np.linalg.qr(random.normal(size=(count, 3, 3)))[0] * 4 ** random.uniform(-4, 0, (count, 1, 3))
    matrices[:, :3, 3] = random.uniform(-4, 4, (count, 3))
    meshes = bodies.Meshes([SHAPE], np.zeros(count, int), matrices, np.ones(count))
    return matrices, bodies.bodies_of(meshes, np.full(3, 10.0), BOUNDS)


@given(seeds, st.integers(1, 400))
def test_each_mesh_is_in_one_of_few_bodies(seed, count):
    matrices, found = random_bodies(np.random.default_rng(seed), count)
    assert len(found) <= 24
    assert sorted(one.tobytes() for body in found for one in body.matrices) == sorted(map(np.ndarray.tobytes, matrices))


@given(seeds, st.booleans())
def test_a_map_holds_its_body_and_every_point_of_the_capture_behind_it(seed, is_sun):
    random = np.random.default_rng(seed)
    (body,), (heading, side, _) = random_bodies(random, 1)[1], np.linalg.qr(random.normal(size=(3, 3)))[0]
    place = body.ball[0] - heading * random.uniform(1.1, 30) * body.ball[1]
    cast = casts.shadow_of(body, lamps.Lamp(is_sun, tuple(place), tuple(heading), tuple(side), 1, 0.1), BOUNDS)
    rays = heading if is_sun else (body.corners - place) / np.linalg.norm(body.corners - place, axis=1, keepdims=True)
    behind = (body.corners + np.linspace(0, 18, 50)[:, None, None] * rays).reshape(-1, 3)
    viewed = moved(np.concatenate([body.corners, behind[np.abs(behind).max(axis=1) < 5]]), cast.view)
    clip = np.column_stack([viewed, np.ones(len(viewed))]) @ cast.camera.projection.T
    assert (np.abs(clip[:, :3]) <= clip[:, 3:]).all()
