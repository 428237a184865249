"""What is projected, and what is uploaded, follows what is seen and what has changed."""

from dataclasses import replace

import numpy as np
import pytest

from support.blender import CAMERA, SIZE, Matrix, add_splats, api, assert_same_picture, module, session, work_of
from support.scenes import look_at, orthographic, perspective, random_splats, room

pytestmark = pytest.mark.back_end

INSIDE = look_at((0.3, 0.2, 1.5), (2, 3, 1)), perspective(SIZE, fov=60), SIZE


def test_a_room_projects_little_more_than_reaches_the_screen():
    splats = room(steps=150)
    add_splats(splats[np.random.default_rng(0).permutation(len(splats))])
    work = work_of(*INSIDE)
    assert work["projected splats"] <= 1.3 * work["seen splats"] < 0.3 * len(splats)


@pytest.mark.parametrize("invert", [False, True])
@pytest.mark.parametrize("shape", ["BOX", "SPHERE"])
def test_cropped_splats_are_not_projected(shape, invert):
    api.add_crop(add_splats(random_splats(200_000, 0, size=0.002)), Matrix.Scale(0.6, 4), shape=shape, invert=invert)
    work = work_of(*CAMERA)
    assert work["projected splats"] - work["seen splats"] < 0.4 * (200_000 - work["seen splats"])


def test_what_is_out_of_view_costs_no_pass():
    add_splats(random_splats(), Matrix.Translation((50, -60, 30)))
    api.self_check()
    assert not work_of(*CAMERA)["dispatch"]


@pytest.mark.parametrize("seed", range(24))
def test_culling_drops_no_splat_that_shows(seed, monkeypatch):
    random, splats = np.random.default_rng(seed), random_splats(6000, 0, seed, size=0.01)
    splats.scale[::50] *= 20
    matrix = np.eye(4)
    matrix[:3] += random.normal(0, 0.5, (3, 4))
    obj = add_splats(splats, matrix)
    obj.splat_layout.size, obj.splat_layout.display = (
        random.choice([0.3, 1, 4]),
        ["SPLATS", "POINTS", "RINGS"][seed % 3],
    )
    for shape in ["BOX", "SPHERE"][: seed % 5]:
        api.add_crop(
            obj, Matrix.Translation(random.normal(0, 0.3, 3)), shape=shape, invert=shape == "BOX" and seed > 11
        )
    projection = (
        orthographic(SIZE, 0.7, -0.4, 0.9) if seed % 4 == 0 else perspective(SIZE, random.uniform(10, 100), far=2)
    )
    camera = look_at(random.normal(0, 0.5, 3), matrix[:3, 3]), projection, SIZE
    lens = {"aperture": 0.05 * (seed % 2), "focus": random.uniform(0.1, 2)}
    culled = work_of(*camera, **lens)["seen splats"]

    culling = module("render.passes.culling").Culling
    real = culling.of
    monkeypatch.setattr(culling, "of", lambda *each: real(*each)._replace(is_seen=np.ones(len(each[1]), bool)))
    session().drawing.renderer.forget_order()
    whole = work_of(*camera, **lens)
    assert whole["projected splats"] >= len(splats) and whole["seen splats"] == culled


def recoloured(splats, rows):
    return replace(splats, sh=np.where(rows[:, None, None], 1, splats.sh).astype(np.float32))


def moved(splats, rows):
    return replace(splats, position=splats.position + np.float32([0, 0, 0.5]) * rows[:, None])


@pytest.mark.parametrize(
    "edit",
    [recoloured, moved, lambda splats, rows: splats[~rows], lambda splats, rows: splats.joined([splats, splats[rows]])],
    ids=["recoloured", "moved", "deleted", "added"],
)
def test_an_edit_uploads_only_what_it_touched(edit):
    splats = random_splats(300_000, size=0.003)
    obj = add_splats(splats)
    api.render(*CAMERA, moving=True)
    for middle in [(0.4, -0.5, 0.3), (0, -0.6, 0)]:
        splats = edit(splats, np.linalg.norm(splats.position - middle, axis=1) < 0.15)
        module("data.datablock").write(obj.data, splats)
        assert 0 < work_of(*CAMERA)["uploaded splats"] < 0.12 * len(splats)
    patched = [api.render(*CAMERA, moving=moving) for moving in (False, True)]
    session().drawing.uploads.clear()
    assert work_of(*CAMERA)["uploaded splats"] == len(splats)
    assert_same_picture(patched[0], api.render(*CAMERA), at_least=70)
    assert_same_picture(patched[1], patched[0], at_least=32)
