"""Props rest on their whole footprint."""

import numpy as np
import pytest

from addon.core.splats import Splats
from addon.core.transforms import moved
from support.blender import Matrix, add_splats, api, bpy, import_file, select
from support.data import shared
from support.scenes import floor, orthographic, sheet, specks

RUG = (1.4, 0.9, 0.004)


def add_box(location, size=RUG):
    bpy.ops.mesh.primitive_cube_add(size=1, location=location)
    bpy.context.object.scale = size
    bpy.context.view_layer.update()
    return bpy.context.object


def corners(obj):
    bpy.context.view_layer.update()
    return moved(np.array(obj.bound_box), np.array(obj.matrix_world))


def bottom(obj):
    return corners(obj)[:, 2].min()


def put(tool, spot, align=False):
    if tool == "drop":
        bpy.ops.object.splats_drop(align=align)
    else:
        _, location, normal = api.ray_cast(spot, (0, 0, -1))
        bpy.ops.object.splats_place(location=location, normal=normal, align=align)


def seen_share(rug):
    """From a metre above, along the rug's own normal."""
    bpy.context.view_layer.update()
    location, rotation, size = rug.matrix_world.decompose()
    view = (Matrix.LocRotScale(location, rotation, None) @ Matrix.Translation((0, 0, size.z / 2 + 1))).inverted()
    pixels = round(100 * size.x), round(100 * size.y)
    picture = api.render(view, orthographic(pixels, size.y, near=0.5), pixels, depth=np.ones(pixels[::-1]))
    return 1 - picture[..., 3].mean()


def fuzzy_floor():
    splats = floor(half=1.5, steps=120)
    x, y, _ = splats.position.T
    splats.position[:, 2] = 0.01 * x + 0.004 * np.sin(5 * y) + np.random.default_rng(0).normal(0, 0.003, len(x))
    splats.scale[:, 2] = 0.004
    return splats


@pytest.mark.parametrize("source", ["generated", "kitchen.spz"])
@pytest.mark.parametrize("tool", ["drop", "place"])
@pytest.mark.parametrize("align", [False, True])
def test_a_rug_is_seen_and_does_not_hover(source, tool, align):
    add_splats(fuzzy_floor()) if source == "generated" else import_file(shared(f"captures/{source}"))
    rug = add_box((0, 0.4, 1))
    put(tool, (0, 0.4, 1), align)
    assert seen_share(rug) > 0.9
    rug.location.z -= 0.025
    assert seen_share(rug) < 0.5


@pytest.mark.parametrize("tool", ["drop", "place"])
def test_a_board_rests_on_a_bump_away_from_its_middle_and_its_corners(tool):
    ground = floor(half=1.5, steps=150)
    ground.position[:, 2] = 0.1 * np.exp(-np.sum((ground.position[:, :2] - (0.35, 0.1)) ** 2, axis=1) / 0.05)
    add_splats(ground)
    board = add_box((0, 0, 1), (1.4, 0.9, 0.05))
    put(tool, (0, 0, 1))
    assert bottom(board) == pytest.approx(0.1, abs=0.01)


HINDRANCES = {
    "a large floater": specks([(0, 0, 0.5)], 0.25),
    "a clump": specks(np.random.default_rng(0).normal((0, 0, 0.5), 0.04, (40, 3)), 0.03),
    "specks": specks(np.random.default_rng(0).uniform((-1, -1, 0.1), (1, 1, 0.6), (100, 3)), 0.02),
    "a table above": floor(half=1, height=0.8),
    "a wall": sheet(np.array([0.35, -2, 0]), np.array([0, 4, 0]), np.array([0, 0, 2]), 100),
}


@pytest.mark.parametrize("name", HINDRANCES)
@pytest.mark.parametrize("align", [False, True])
def test_a_rug_is_not_hung_up(name, align):
    add_splats(Splats.joined([floor(), HINDRANCES[name]]))
    rug = add_box((0, 0, 0.7))
    put("drop", None, align)
    np.testing.assert_allclose(corners(rug)[:, 2], 0, atol=0.015)


@pytest.mark.parametrize(("tool", "x", "height"), [("drop", 0.55, 0.8), ("drop", 1.1, 0), ("place", 0.45, 0.8)])
def test_a_box_stays_on_a_table_that_carries_enough_of_it(tool, x, height):
    add_splats(Splats.joined([floor(), floor(half=0.5, height=0.8)]))
    box = add_box((x, 0, 2), (1.4, 0.9, 0.3))
    put(tool, (x, 0, 2))
    assert bottom(box) == pytest.approx(height, abs=0.01)


def test_legs_straddle_a_bump():
    ground = floor(half=1.5, steps=150)
    ground.position[:, 2] = 0.2 * np.exp(-np.sum(ground.position[:, :2] ** 2, axis=1) / 0.05)
    add_splats(ground)
    legs = [add_box((x, y, 1), (0.02, 0.02, 0.5)) for x in (-0.5, 0.5) for y in (-0.5, 0.5)]
    select(*legs, add_box((0, 0, 1.25), (1.1, 1.1, 0.02)))
    bpy.ops.object.join()
    put("drop", None)
    assert bottom(bpy.context.object) == pytest.approx(0, abs=0.01)


def add_slope():
    add_splats(floor(), Matrix.Rotation(-np.arctan(0.25), 4, "Y"))


@pytest.mark.parametrize("align", [False, True])
def test_a_half_buried_rug_comes_out_and_a_second_drop_changes_nothing(align):
    add_slope()
    rug = add_box((0, 0, 0))
    put("drop", None, align)
    first = corners(rug)
    gaps = first[:, 2] - first[:, 0] / 4
    assert gaps.min() == pytest.approx(0, abs=0.01) and (gaps.max() < 0.015) == align
    put("drop", None, align)
    np.testing.assert_allclose(corners(rug), first, atol=0.003)


@pytest.mark.parametrize("tool", ["drop", "place"])
@pytest.mark.parametrize("align", [False, True])
def test_a_prop_on_a_rail_moves_along_its_free_axes(tool, align):
    add_slope()
    bpy.ops.object.empty_add(location=(1, 0, 0))
    rail, box = bpy.context.object, add_box((0, 0, 2), (0.4, 0.4, 0.4))
    constraint = box.constraints.new("COPY_LOCATION")
    constraint.target, constraint.use_y, constraint.use_z = rail, False, False
    bpy.context.view_layer.update()
    put(tool, (-1, 1, 2), align)
    x, _, z = corners(box).T
    assert (z - x / 4).min() == pytest.approx(0, abs=0.01)
    assert box.matrix_world.translation[:2] == pytest.approx((1, 1 if tool == "place" else 0), abs=0.01)


def test_a_point_in_the_air_is_taken_as_it_is():
    add_splats(floor())
    box = add_box((0, 0, 2), (0.4, 0.4, 0.4))
    bpy.ops.object.splats_place(location=(1, 1, 0.3))
    assert box.location[:] == pytest.approx((1, 1, 0.5))


@pytest.mark.parametrize("kind", ["text", "instance", "empty"])
def test_props_that_are_not_meshes(kind):
    add_splats(floor())
    if kind == "instance":
        box, collection = add_box((0, 0, 0), (1, 1, 1)), bpy.data.collections.new("Box")
        box.users_collection[0].objects.unlink(box)
        collection.objects.link(box)
        bpy.ops.object.collection_instance_add(collection="Box", location=(0, 0, 2))
    else:
        getattr(bpy.ops.object, f"{kind}_add")(location=(0, 0, 2))
    put("drop", None, align=True)
    assert bpy.context.object.location.z == pytest.approx(0.5 if kind == "instance" else 0, abs=0.01)
