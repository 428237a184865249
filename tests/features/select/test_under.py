"""Which splats a region takes."""

import numpy as np
import pytest

from addon.core.splats import Splats
from support.blender import Matrix, add_splats, api, bpy, module, select
from support.nodes import Nodes
from support.scenes import look_at, orthographic, perspective, random_splats, sheet

SIZE = (320, 240)
VIEW, LENS = look_at((0.2, -4, 0.1)), perspective(SIZE)
EVERYWHERE = np.ones(SIZE[::-1], bool)
X, Y, Z = np.eye(3)


def wall(y, half=1.0, steps=50, seed=0):
    return sheet(np.array([-half, y, -half]), 2 * half * X, 2 * half * Z, steps, seed)


def fuzzy(y, thickness, size, count=30_000, half=1.0, seed=0):
    random, splats = np.random.default_rng(seed), random_splats(count, 0, seed, size)
    splats.position[:] = random.uniform(-half, half, (count, 3))
    splats.position[:, 1] = random.normal(y, thickness, count)
    return splats


def pixels_of(points, view=VIEW, lens=LENS):
    x, y, _, w = lens @ view @ np.column_stack([points, np.ones(len(points))]).T
    return (1 + x / w) * SIZE[0] / 2, (1 - y / w) * SIZE[1] / 2


def box(left, top, right, bottom):
    region = np.zeros(SIZE[::-1], bool)
    region[top:bottom, left:right] = True
    return region


def within(region, points, view=VIEW, lens=LENS):
    x, y = np.floor(pixels_of(points, view, lens)).astype(int)
    return (x >= 0) & (y >= 0) & (x < SIZE[0]) & (y < SIZE[1]) & region[y % SIZE[1], x % SIZE[0]]


FRONTS = {
    "thin": lambda: wall(0),
    "coarse": lambda: wall(0, steps=14),
    "layers": lambda: Splats.joined([wall(0.03 * layer, seed=layer) for layer in range(8)]),
    "fuzzy": lambda: fuzzy(0, 0.04, 0.015),
    "thick": lambda: fuzzy(0, 0.08, 0.008, 100_000),
    "just opaque": lambda: fuzzy(0, 0.05, 0.012, 12_000),
}


@pytest.mark.parametrize("front", FRONTS)
@pytest.mark.parametrize(
    ("view", "lens"), [(VIEW, LENS), (look_at((3, -2.5, 1)), LENS), (look_at((1, -4, 0)), orthographic(SIZE, 3.07))]
)
def test_it_takes_every_layer_of_the_front_and_not_the_wall_behind(front, view, lens):
    splats = Splats.joined([near := FRONTS[front](), fuzzy(0.8, 0.02, 0.03, 40_000, half=2.5, seed=1)])
    obj, region = add_splats(splats), box(135, 80, 190, 160)
    inside, is_front = within(region, splats.position, view, lens), np.arange(len(splats)) < len(near)
    seen, through = (api.under(obj, view, lens, region, through=each) for each in (False, True))
    assert seen[inside & is_front].mean() >= 0.95 and seen[inside & ~is_front].mean() <= 0.01
    assert np.count_nonzero(through != inside) <= 2 and not (seen & ~through).any()


@pytest.mark.back_end
@pytest.mark.parametrize("raster", ["QUADS", "TILES"])
def test_a_small_thing_is_taken_without_the_wall_that_it_hides(raster, monkeypatch):
    assert not api.self_check()
    drawing = module("data.extension").session().drawing
    monkeypatch.setattr(drawing.renderer, "costs", module("render.costs").Costs(rasters={raster: (0, 0)}))
    before = drawing.device.counts.copy()
    thing = fuzzy(0.7, 0.02, 0.012, 1000, half=0.12)
    splats = Splats.joined([thing, fuzzy(1, 0.02, 0.012, 60_000)])
    seen = api.under(add_splats(splats), VIEW, LENS, EVERYWHERE)
    from_middle = np.abs(splats.position[1000:, ::2] - (-0.01, 0)).max(axis=1)
    assert seen[:1000].mean() >= 0.95 and seen[1000:][from_middle < 0.1].mean() <= 0.01
    assert seen[1000:][from_middle > 0.2].mean() >= 0.95
    assert (drawing.device.counts - before)[raster.lower()] == 3


def test_a_floor_at_a_slant_and_a_wall_behind_haze_are_seen():
    floor, haze = sheet(np.array([-2, -2, -0.5]), 4 * X, 4 * Y, 80), wall(-1.5, steps=10)
    haze.opacity[:] = 0.03
    splats = Splats.joined([floor, haze, wall(2)])
    is_open = within(EVERYWHERE, splats.position) & (splats.position[:, 2] > -0.51)
    assert api.under(add_splats(splats), VIEW, LENS, EVERYWHERE)[is_open].mean() > 0.97


@pytest.mark.back_end
@pytest.mark.parametrize("cover", ["mesh", "capture"])
def test_other_objects_hide_splats_unless_it_sees_through(cover):
    obj = add_splats(splats := wall(0))
    if cover == "mesh":
        bpy.ops.mesh.primitive_cube_add(size=2, location=(1.2, -1.5, 0))
    else:
        add_splats(wall(-0.5, 1.5), Matrix.Translation((1.8, 0, 0)))
    x, seen = splats.position[:, 0], api.under(obj, VIEW, LENS, EVERYWHERE)
    assert seen[x < 0].all() and not seen[x > 0.5].any()
    assert api.under(obj, VIEW, LENS, EVERYWHERE, through=True).all()
    bpy.context.object.hide_set(True)
    assert api.under(obj, VIEW, LENS, EVERYWHERE).all()


@pytest.mark.parametrize("way", ["crop", "hide"])
def test_what_is_cropped_or_hidden_is_not_taken_and_hides_nothing(way):
    splats = Splats.joined([wall(0), wall(1)])
    obj, is_front = add_splats(splats), splats.position[:, 1] < 0.5
    if way == "crop":
        api.add_crop(obj, Matrix.Diagonal((5, 0.5, 5, 1)), invert=True)
    else:
        module("data.selection").hide(obj, is_front)
    for through in (False, True):
        assert np.array_equal(api.under(obj, VIEW, LENS, EVERYWHERE, through=through), ~is_front)
    assert api.ray_cast((0, -4, 0), Y)[1].y == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("way", ["transform", "mirror", "instance", "points"])
def test_it_takes_the_stored_rows_of_what_is_shown(way):
    splats = wall(0, 0.4)
    splats.position[:, 0] -= 0.8
    obj, shown = add_splats(splats), splats.position * (-1, 1, 1)
    if way == "transform":
        obj.scale.x = -1
    elif way == "mirror":
        obj.modifiers.new("Mirror", "MIRROR")
    elif way == "instance":
        (held := bpy.data.collections.new("Held")).objects.link(obj)
        bpy.ops.object.collection_instance_add(collection=held.name)
        bpy.context.object.scale.x = -1
    else:
        nodes, obj.scale.x = Nodes(select(obj)), -1
        nodes.output(nodes.add("GeometryNodeMeshToPoints", {"Mesh": nodes.geometry}).outputs[0])
    region = box(200, 0, 320, 120)
    assert 0 < (expected := within(region, shown)).mean() < 1
    assert np.array_equal(api.under(obj, VIEW, LENS, region), expected)


def test_what_it_cannot_answer_is_refused():
    obj = add_splats(wall(0))
    assert not api.under(obj, VIEW, LENS, ~EVERYWHERE).any()
    for region in (np.ones((4, 4)), EVERYWHERE[0], EVERYWHERE[:0]):
        with pytest.raises(ValueError, match="region must"):
            api.under(obj, VIEW, LENS, region)
    nodes = Nodes(obj)
    nodes.output(nodes.add("GeometryNodeObjectInfo", {"Object": add_splats(wall(1))}).outputs["Geometry"])
    with pytest.raises(ValueError, match="apply those first"):
        api.under(obj, VIEW, LENS, EVERYWHERE)
