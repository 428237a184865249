"""Ray casts, and the tools built on them."""

import numpy as np
import pytest
from mathutils import Euler, Vector

from addon.core.splats import Splats
from support.blender import Matrix, add_splats, api, bpy, import_file, module, select
from support.data import shared
from support.scenes import look_at, orthographic, random_splats, room, sheet

PLACED = Matrix.LocRotScale((1, 2, 3), Euler((1, 0.3, 2)), (2, -1, 1.5))
DOWN = (0, 0, -1)


def sphere_in_haze():
    shell, haze = random_splats(30_000, 0), random_splats(300, 0, seed=1, size=0.1)
    shell.position /= np.linalg.norm(shell.position, axis=1, keepdims=True)
    shell.scale[:], shell.opacity[:] = 0.015, 0.8
    haze.position *= 4
    haze.opacity[:] = 0.08
    return Splats.joined([shell, haze])


def slope():
    return add_splats(sheet((-2, -2, -0.5), np.array([4, 0, 1]), np.array([0, 4, 0])))


def test_rays_land_on_a_transformed_sphere_through_faint_floaters():
    obj = add_splats(sphere_in_haze(), PLACED)
    for point in np.random.default_rng(0).normal(size=(40, 3)):
        point = Vector(point).normalized()
        target, origin = PLACED @ point, PLACED @ (4 * point)
        found, location, normal = api.ray_cast(origin, target - origin)
        assert found == obj and (PLACED.inverted() @ location - point).length < 0.02 * 2
        assert normal.angle(PLACED.to_3x3().inverted().transposed() @ point) < np.radians(10)
        assert normal.length == pytest.approx(1)


def test_misses():
    assert api.ray_cast((0, 0, 5), DOWN) is None
    obj = slope()
    assert api.ray_cast((0, 0, 5), (0, 0, 1)) is None and api.ray_cast((9, 0, 5), DOWN) is None
    obj.hide_set(True)
    assert api.ray_cast((0, 0, 5), DOWN) is None
    with pytest.raises(ValueError, match="direction"):
        api.ray_cast((0, 0, 5), (0, 0, 0))


def test_the_nearest_object_wins_and_crops_let_rays_through():
    lower, upper = slope(), add_splats(room(), Matrix.Translation((0, 0, 1)))
    assert api.ray_cast((0, 0, 9), DOWN)[1].z == pytest.approx(4, abs=0.02)
    api.add_crop(upper, Matrix.LocRotScale((0, 0, 4), None, (9, 9, 1)), invert=True)
    assert api.ray_cast((0, 0, 9), DOWN)[1].z == pytest.approx(1, abs=0.02)
    api.add_crop(upper, Matrix.Translation((0, 0, 1)), invert=True)
    assert api.ray_cast((0, 0, 9), DOWN)[0] == lower


@pytest.mark.parametrize("name", ["plant.ply", "playbot31k.ply"])
def test_rays_land_where_a_real_capture_turns_opaque(name):
    obj = import_file(shared(f"captures/{name}"))
    bpy.context.view_layer.update()
    size, eye = max(obj.dimensions), np.array([0, -3, 3.0])
    centre = np.array(obj.matrix_world)[:3, :3] @ np.median(api.splats(obj).position, axis=0)
    view, pixels = look_at(centre + eye, centre), 801
    camera = view, orthographic((pixels, pixels), height=size), (pixels, pixels)
    solid = np.argwhere(api.render(*camera)[..., 3] > 0.95)
    spots = solid[np.random.default_rng(0).choice(len(solid), 60, replace=False)]
    depth = np.zeros((pixels, pixels))
    for row, column in spots:
        origin = centre + eye + ((column - 400) * view[0, :3] + (400 - row) * view[1, :3]) * size / pixels
        depth[row, column] = (api.ray_cast(origin, -eye)[1] - Vector(origin)).length
    nearer, farther = (api.render(*camera, depth=depth + step * size)[..., 3][*spots.T] for step in (-0.02, 0.02))
    assert np.mean((nearer < 0.5) & (farther > 0.5)) >= 0.9


@pytest.mark.parametrize("height", [3, -2])
@pytest.mark.parametrize("align", [False, True])
def test_dropping_stands_each_object_on_the_ground(height, align):
    slope()
    cubes = []
    for x in (-1, 1):
        bpy.ops.mesh.primitive_cube_add(size=0.5, location=(x, 0, height))
        cubes.append(bpy.context.object)
    select(*cubes)
    bpy.ops.object.splats_drop(align=align)
    for x, cube in zip((-1, 1), cubes, strict=True):
        touching = x if align else x + 0.25  # an upright cube stands on its uphill edge
        np.testing.assert_allclose(cube.matrix_world @ Vector((0, 0, -0.25)), (x, 0, touching / 4), atol=0.01)
        up = Vector((-1, 0, 4)).normalized() if align else (0, 0, 1)
        np.testing.assert_allclose(cube.matrix_world.col[2][:3], up, atol=0.01)


def test_a_dropped_capture_does_not_land_on_itself_and_children_ride_along():
    add_splats(sheet((-2, -2, 0), np.array([4, 0, 0]), np.array([0, 4, 0])))
    prop = add_splats(sphere_in_haze()[:30_000], Matrix.Translation((0, 0, 5)))
    bpy.ops.object.empty_add()
    child, bpy.context.object.parent = bpy.context.object, prop
    select(prop, child)
    bpy.ops.object.splats_drop()
    assert prop.location.z == pytest.approx(1, abs=0.03) and child.location.length == 0


def test_lights_and_hidden_children_do_not_hold_a_prop_up():
    slope()
    bpy.ops.mesh.primitive_cube_add(size=0.4, location=(0, 0, 3))
    prop = bpy.context.object
    for add in (bpy.ops.object.light_add, bpy.ops.mesh.primitive_cube_add):
        add(location=(0, 0, -1))
        bpy.context.object.parent = prop
    bpy.context.object.hide_set(True)
    select(prop)
    bpy.ops.object.splats_drop()
    assert prop.location.z == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize("normal", [(0, 0, 0), (0, 1, 1)])
def test_levelling_by_points_refuses_in_a_sentence(normal):
    slope().constraints.new("LIMIT_ROTATION").use_limit_x = True
    with pytest.raises(RuntimeError, match=r"^Error: Level by Three Points failed on Splats: [^\n]+\.\n$"):
        bpy.ops.object.splats_level_points(normal=normal)


@pytest.mark.parametrize(("opacity", "height"), [(0.05, 0.25), (0.002, 3)])
def test_a_see_through_floor_still_holds_a_prop_but_not_an_invisible_one(opacity, height):
    slope().splat_layout.opacity = opacity
    bpy.ops.mesh.primitive_cube_add(size=0.4, location=(0, 0, 3))
    bpy.ops.object.splats_drop()
    assert bpy.context.object.location.z == pytest.approx(height, abs=0.01)


def test_dropping_allows_for_a_constraint_or_says_that_it_holds():
    slope()
    bpy.ops.object.empty_add(location=(0, 0, 2))
    target, props = bpy.context.object, {}
    for kind in ("CHILD_OF", "COPY_LOCATION"):
        bpy.ops.mesh.primitive_cube_add(size=0.4, location=(0, 0, 1))
        props[kind] = bpy.context.object
        constraint = props[kind].constraints.new(kind)
        constraint.target = target
    bpy.context.view_layer.update()
    target.location.z = 3
    select(*props.values())
    bpy.ops.object.splats_drop()
    assert [prop.matrix_world.translation.z for prop in props.values()] == pytest.approx([0.25, 3], abs=0.01)
    assert props["COPY_LOCATION"].location.z == 1


def test_measuring_refuses_a_capture_whose_scale_is_held():
    obj = add_splats(room())
    obj.constraints.new("COPY_SCALE").target = add_splats(room())
    select(obj)
    with pytest.raises(RuntimeError, match="a constraint"):
        bpy.ops.object.splats_measure(start=(1, 3, 0.5), end=(1, 3, 2.5), length=1)
    assert obj.matrix_basis == Matrix()


def test_scaling_to_a_real_length_keeps_the_floor():
    obj = add_splats(room())
    bpy.ops.object.splats_crop_add()  # which becomes the active object
    bpy.ops.object.splats_measure(start=(1, 3, 0.5), end=(1, 3, 2.5), length=1)
    assert obj.scale[:] == pytest.approx((0.5,) * 3) and obj.location.z == 0


@pytest.mark.parametrize(
    ("text", "system", "unit", "scale", "length"),
    [
        ("2.5", "METRIC", "METERS", 1, 2.5),
        ("2,5", "METRIC", "ADAPTIVE", 1, 2.5),
        ("80 cm", "METRIC", "METERS", 1, 0.8),
        ("80", "METRIC", "CENTIMETERS", 0.01, 80),
        ("6'", "IMPERIAL", "INCHES", 1, 1.8288),
        ("6", "IMPERIAL", "FEET", 1, 1.8288),
        ("3", "NONE", None, 5, 3),
    ],
)
def test_typed_lengths(text, system, unit, scale, length):
    units = bpy.context.scene.unit_settings
    units.system, units.scale_length = system, scale
    if unit:
        units.length_unit = unit
    assert module("features.level.click_tools").typed_length(text, units) == pytest.approx(length, rel=1e-5)


@pytest.mark.parametrize("text", ["tall", "0", "-2", "1.2.3", "2 parsecs", "exit()"])
def test_text_that_is_no_length(text):
    with pytest.raises(ValueError):
        module("features.level.click_tools").typed_length(text, bpy.context.scene.unit_settings)
