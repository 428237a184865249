"""Lifting a thing without the surfaces around it, and which captures count as props."""

import numpy as np
import pytest

from addon.core.splats import Splats
from support.blender import Matrix, add_splats, api, bpy, import_file, select
from support.data import shared
from support.scenes import floor, look_at, perspective, room, sheet, specks

X, Y, Z = np.eye(3)
ANGLE, HEIGHT = (grid.ravel() for grid in np.meshgrid(np.arange(40) * np.pi / 20, np.linspace(0.02, 0.4, 25)))
JAR = specks(np.column_stack([0.15 * np.cos(ANGLE), 0.15 * np.sin(ANGLE), HEIGHT]), 0.01)
CORNER = Splats.joined([JAR, floor(1.5, steps=80), sheet(np.array([-1.5, 0.22, 0]), 3 * X, 2 * Z, 80)])
CORNER.position[len(JAR) :] += np.random.default_rng(0).normal(0, 0.003, (len(CORNER) - len(JAR), 3))
IS_BOXED = (np.abs(CORNER.position - 0.2 * Z) < 0.3).all(axis=1)
ops = bpy.ops.object


def extracted(mask, colour=1, **options):
    """The rows that went."""
    splats = CORNER[np.arange(len(CORNER))]
    splats.sh[:], splats.extras = 1, {"row": np.arange(len(CORNER), dtype=np.int32)}
    splats.sh[: len(JAR)] = colour
    api.select(obj := add_splats(splats), mask)
    ops.splats_extract(**options)
    rows = api.splats(bpy.context.object).extras["row"]
    assert len(rows) + len(api.splats(obj)) == len(CORNER) and not api.selection(obj).any()
    return rows


@pytest.mark.parametrize("colour", [1, -1])
def test_a_jar_leaves_the_table_and_the_wall_behind_whatever_its_colour(colour):
    rows = extracted(IS_BOXED, colour, trim=True)
    assert np.count_nonzero(rows < len(JAR)) > 0.95 * len(JAR) and np.count_nonzero(rows >= len(JAR)) < 10


def test_a_script_gets_the_selection_and_a_patch_of_a_surface_stays_whole():
    assert np.array_equal(extracted(IS_BOXED), np.flatnonzero(IS_BOXED))
    for mask in (np.linalg.norm(CORNER.position + 0.8 * Y, axis=1) < 0.2, np.ones(len(CORNER), bool)):
        assert np.array_equal(extracted(mask, trim=True), np.flatnonzero(mask))


def test_a_refusal_keeps_the_selection():
    api.select(obj := add_splats(CORNER), IS_BOXED)
    obj.modifiers.new("Array", "ARRAY")
    with pytest.raises(RuntimeError, match="apply those first"):
        ops.splats_extract(trim=True)
    assert np.array_equal(api.selection(obj), IS_BOXED)


def test_the_kitchens_blue_jar_comes_without_the_tiles():
    obj, region = import_file(shared("captures/kitchen.spz")), np.zeros((200, 200), bool)
    region[45:160, 50:150] = True
    api.select(
        obj, api.under(obj, look_at((-0.5, 0.2, 1.25), (-1.55, 0.31, 0.87)), perspective((200, 200), 17), region)
    )

    def tiles_and_jar(each, mask=slice(None)):
        x, (red, _, blue) = api.splats(each).position[mask, 0] + each.location.x, api.splats(each).sh[mask, 0].T
        return np.count_nonzero((x < -1.62) & (blue < red + 0.3)), np.count_nonzero(x > -1.6)

    tiles, jar = tiles_and_jar(obj, api.selection(obj))
    ops.splats_extract(trim=True)
    taken_tiles, taken_jar = tiles_and_jar(bpy.context.object)
    assert tiles > 20 and taken_tiles == 0 and taken_jar > 0.8 * jar


def test_only_a_much_smaller_capture_is_placed_as_a_prop():
    place, prop = add_splats(room(10)), add_splats(room(30), Matrix.Scale(0.1, 4))
    bpy.context.view_layer.update()
    for selected, expected in (([prop], True), ([place], False), ([place, prop], False)):
        select(*selected)
        assert ops.splats_place_prop.poll() == expected
    place.hide_set(True)
    select(prop)
    assert not ops.splats_place_prop.poll()
