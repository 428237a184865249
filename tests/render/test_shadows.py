"""The shadows that a viewport draws on splats, against analytic ones."""

import numpy as np
import pytest

from addon.core.splats import Splats
from support import shadows
from support.blender import add_splats, api, bpy, module, session, snapshot, started_device, work_done
from support.materials import principled
from support.nodes import instance_on
from support.scenes import floor, look_at, orthographic, perspective, random_splats, sheet

SIZE = 320, 240
CAMERA = look_at((0.5, -3.5, 4), (0, 0, 0)), perspective(SIZE, 40), SIZE
PLATE, HALF = np.array([-0.8, 0.1, 1.2]), 0.4  # too high to darken at contact
UNDER = np.array([-0.8 + 1.2 * np.tan(0.6), 0.1, 0])  # the middle of its shadow from `add_sun`


class Viewport:
    """The steps of the draw handler, but for the depth of the meshes, so that they hide nothing."""

    def __init__(self):
        started_device()
        self.area = next(area for area in bpy.context.window.screen.areas if area.type == "VIEW_3D")
        self.space, self.picture = self.area.spaces.active, None
        self.space.shading.type = "MATERIAL"

    def draw(self, camera=CAMERA, is_hurried=False, raster="AUTO", **lens):
        drawing = session().drawing
        with bpy.context.temp_override(area=self.area, region=self.area.regions[-1]):
            shown, _ = drawing.uploads.of(snapshot(), snapshot().shown_in(self.space))
            groups = drawing.prepared(module("viewport.drawing").groups_of(shown))
            seen = module("render.inputs").Camera(*camera, **lens)
            found = session().viewports.shadows.shown_in(bpy.context, groups, seen)
        frame = module("render.renderer").Frame(groups, seen, None, "AUTO", raster=raster, shadows=found)
        if not self.picture or self.picture.is_coarse or not self.picture.shows(frame):
            self.picture = drawing.renderer.render(frame, spare=self.picture, is_hurried=is_hurried)
        return self.picture.read()

    def kept(self, camera=CAMERA, is_hurried=False, **options):
        """The share of each pixel's colour that the shadows leave."""
        shaded, plain = self.draw(camera, is_hurried, **options), api.render(*camera, **options)
        assert np.array_equal(shaded[..., 3], plain[..., 3])
        return (shaded[..., :3].sum(axis=2) + 1e-6) / (plain[..., :3].sum(axis=2) + 1e-6)

    def at(self, *points, camera=CAMERA, **options):
        x, y, _, w = camera[1] @ camera[0] @ np.column_stack([points, np.ones(len(points))]).T
        rows, columns = ((1 - y / w) / 2 * camera[2][1]).astype(int), ((1 + x / w) / 2 * camera[2][0]).astype(int)
        return self.kept(camera, **options)[rows, columns].tolist()

    def is_untouched(self):
        return np.array_equal(self.draw(), api.render(*CAMERA))


def add_plate(location=PLATE, half=HALF):
    bpy.ops.mesh.primitive_plane_add(size=2 * half, location=location)
    return bpy.context.object


def add_light(kind, energy, **pose):
    bpy.ops.object.light_add(type=kind, **pose)
    bpy.context.object.data.energy = energy
    return bpy.context.object


def add_sun(energy=2.0, angle=0.02, tilt=-0.6):
    sun = add_light("SUN", energy, rotation=(0, tilt, 0))
    sun.data.angle = angle
    return sun


def sun_blocked(sun, camera=CAMERA):
    return shadows.blocked(shadows.on_floor(*camera), shadows.sun_rays(sun.matrix_world, sun.data.angle), PLATE, HALF)


def assert_like(found, expected):
    is_shaded = expected < 0.99
    assert is_shaded.sum() > 500
    assert np.abs(found - expected)[is_shaded | (found < 0.99)].mean() < 0.025
    assert abs((1 - found).sum() / (1 - expected).sum() - 1) < 0.06


DARK, LIT = pytest.approx(shadows.kept(2, 2), abs=0.01), 1.0


@pytest.fixture
def view():
    add_splats(floor(steps=12))  # far larger than the shadows' edges
    return Viewport()


@pytest.mark.back_end
@pytest.mark.parametrize(
    ("angle", "raster", "projection"),
    [(0.1, "TILES", CAMERA[1]), (0.4, "QUADS", CAMERA[1]), (0.2, "AUTO", orthographic(SIZE, 4))],
    ids=["hard", "soft", "orthographic"],
)
def test_a_suns_shadow_is_the_analytic_one_and_no_other_pixel_changes(view, angle, raster, projection):
    camera, sun = (CAMERA[0], projection, SIZE), add_sun(angle=angle)
    add_plate()
    found = view.kept(camera, raster=raster)
    assert_like(found, shadows.kept(2 * sun_blocked(sun, camera), 2))
    is_far = np.abs(shadows.on_floor(*camera) - UNDER).max(axis=2) > HALF + 0.25 + angle
    assert is_far.mean() > 0.6 and (found[is_far] == 1).all()


@pytest.mark.back_end
def test_a_spot_has_its_radius_its_cone_and_its_falloff(view):
    add_plate()
    spot = add_light("SPOT", 400, location=(-1.5, 0, 4))
    spot.data.shadow_soft_size, spot.data.spot_size, spot.data.spot_blend = 0.3, 0.7, 0.5
    points = shadows.on_floor(*CAMERA)
    towards = np.array(spot.location) - points
    distance, edge = np.linalg.norm(towards, axis=2), np.cos(0.35)
    within = ((towards[..., 2] / distance - edge) / (0.5 * (1 - edge))).clip(0, 1)
    light = 400 / (4 * np.pi * distance**2) * within**2 * (3 - 2 * within)
    blocked = shadows.blocked(points, (towards + 0.3 * each for each in shadows.disc()), PLATE, HALF)
    assert (blocked[light == 0] == 1).any()
    assert_like(view.kept(), shadows.kept(light * blocked, light))


@pytest.mark.back_end
def test_lamps_share_by_their_strength_and_one_that_casts_none_still_lights(view):
    add_plate()
    suns = [add_sun(energy, 0.1, tilt) for energy, tilt in [(5, -0.6), (4, -0.6), (3, 0), (2, 0.3), (1, -1)]]
    suns[1].data.use_shadow = False
    lost = sum(sun.data.energy * sun_blocked(sun) for sun in suns if sun.data.use_shadow)
    assert_like(view.kept(), shadows.kept(lost, 15))


@pytest.mark.back_end
def test_contact_needs_no_lamp_and_fades_with_distance_and_height(view):
    bpy.ops.mesh.primitive_cube_add(size=0.6, location=(0, 0, 0.3))
    beside = view.at(*[(x, 0, 0) for x in (0, 0.35, 0.55, 0.8, 1.3)])
    assert beside == sorted(set(beside)) and beside[0] < 0.4 and beside[1] < 0.75 and beside[-1] == LIT
    bpy.context.object.location.z = 1.2
    assert view.is_untouched()


@pytest.mark.back_end
def test_a_shadow_ends_on_the_first_splats_that_it_meets_and_goes_on_past_their_edge():
    worktop = sheet(np.array([-1.5, -1, 0.9]), np.array([1.5, 0, 0]), np.array([0, 1.1, 0]))
    add_splats(Splats.joined([floor(), worktop]))
    add_sun(), add_plate(PLATE + np.array([0, 0, 0.3]), 0.3)
    slope, view = np.tan(0.6), Viewport()
    low = look_at((4, 0, 2), (0, 0, 0.3)), *CAMERA[1:]
    points = (-0.8 + 0.6 * slope, -0.08, 0.9), (-0.8 + 1.5 * slope, -0.08, 0), (-0.8 + 1.5 * slope, 0.3, 0)
    assert view.at(*points, camera=low) == [DARK, LIT, DARK]


def test_haze_before_the_floor_does_not_move_the_shadow(view):
    sun, _, haze = add_sun(angle=0.1), add_plate(), floor(height=2.5, steps=12)
    haze.opacity[:] = 0.03
    add_splats(haze)
    assert_like(view.kept(), shadows.kept(2 * sun_blocked(sun), 2))


def test_a_crowd_of_splats_in_one_bin_gives_the_same_surface(view):
    add_sun(), add_plate()
    specks = random_splats(60_000, 0, size=0.004)
    specks.position[:] = UNDER + specks.position * (0.1, 0.1, 0.01)
    specks.opacity[:] = 0.02
    add_splats(specks)
    assert view.at(UNDER) == [DARK]


def test_a_caster_out_of_view_still_casts(view):
    add_sun(), add_plate()
    assert view.at(UNDER, camera=(look_at(UNDER + np.array([0.3, -0.3, 0.5]), UNDER), *CAMERA[1:])) == [DARK]


def test_a_lens_blurs_the_shadow_with_the_splats(view):
    add_sun(), add_plate()
    edge = UNDER + np.array([HALF + 0.08, 0, 0])
    assert view.at(edge) == [LIT] and view.at(edge, aperture=0.15, focus=2.0)[0] < 0.97


def test_each_object_has_its_own_strength_which_can_be_keyframed():
    left, right = (
        add_splats(sheet(np.array([x, -3, 0]), np.array([3, 0, 0]), np.array([0, 6, 0]), 90)) for x in (-3, 0)
    )
    add_sun(), add_plate()
    for frame, strength in ((1, 0), (11, 1)):
        left.splat_layout.shadows = strength
        left.keyframe_insert("splat_layout.shadows", frame=frame)
    right.splat_layout.shadows, view, dark = 2, Viewport(), shadows.kept(2, 2)
    for frame, expected in ((1, LIT), (6, pytest.approx(dark**0.5, abs=0.01)), (11, DARK)):
        bpy.context.scene.frame_set(frame)
        assert view.at((-0.25, 0.1, 0), (0.3, 0.1, 0)) == [expected, pytest.approx(dark**2, abs=0.01)]


SWITCHES = {
    "ray visibility": lambda plate, sun, view: setattr(plate, "visible_shadow", False),
    "hidden": lambda plate, sun, view: plate.hide_set(True),
    "disabled": lambda plate, sun, view: setattr(plate, "hide_viewport", True),
    "deleted": lambda plate, sun, view: bpy.data.objects.remove(plate),
    "wires": lambda plate, sun, view: setattr(plate, "display_type", "WIRE"),
    "scaled to nothing": lambda plate, sun, view: setattr(plate, "scale", (0, 0, 0)),
    "far away": lambda plate, sun, view: setattr(plate, "location", (1e6, 0, 1)),
    "below": lambda plate, sun, view: setattr(plate.location, "z", -0.3),
    "the lamp's switch": lambda plate, sun, view: setattr(sun.data, "use_shadow", False),
    "the lamp's strength": lambda plate, sun, view: setattr(sun.data, "energy", 0),
    "a hidden lamp": lambda plate, sun, view: sun.hide_set(True),
    "a point lamp": lambda plate, sun, view: setattr(sun.data, "type", "POINT"),
    "strength": lambda plate, sun, view: setattr(bpy.data.objects["Splats"].splat_layout, "shadows", 0),
    "solid": lambda plate, sun, view: setattr(view.space.shading, "type", "SOLID"),
}


@pytest.mark.parametrize("name", SWITCHES)
def test_what_switches_a_shadow_off_leaves_every_bit_as_trained(view, name):
    plate, sun = add_plate(), add_sun()
    assert view.at(UNDER) == [DARK]
    SWITCHES[name](plate, sun, view)
    assert view.is_untouched()


def test_keyframes_move_and_hide_a_caster(view):
    add_sun()
    plate = add_plate()
    for frame, x, is_hidden in ((1, PLATE[0], False), (2, PLATE[0] + 1, False), (3, PLATE[0], True)):
        plate.location.x, plate.hide_viewport = x, is_hidden
        plate.keyframe_insert("location", frame=frame), plate.keyframe_insert("hide_viewport", frame=frame)
    for frame, expected in ((1, [DARK, LIT]), (2, [LIT, DARK]), (3, [LIT, LIT]), (1, [DARK, LIT])):
        bpy.context.scene.frame_set(frame)
        assert view.at(UNDER, UNDER + np.array([1, 0, 0])) == expected


def test_modifiers_instances_and_text_cast_and_follow_edits(view):
    add_sun()
    plate, places = add_plate(half=0.2), [UNDER + np.array([0, y, 0]) for y in (0, 0.8, -0.8)]
    array = plate.modifiers.new("Array", "ARRAY")
    for offset, expected in ((2, [DARK, DARK, LIT]), (-2, [DARK, LIT, DARK])):
        array.relative_offset_displace = 0, offset, 0
        assert view.at(*places) == expected
    bpy.data.objects.remove(plate)
    source = add_plate((0, 0, 0), 0.2)
    instancer = instance_on([PLATE], source)
    source.hide_set(True)
    assert view.at(*places) == [DARK, LIT, LIT]
    instancer.location.y = 0.8
    assert view.at(*places) == [LIT, DARK, LIT]
    instancer.visible_shadow = False
    assert view.is_untouched()
    bpy.ops.object.text_add(location=PLATE)
    before = view.kept()
    bpy.context.object.location.y -= 1
    assert before.min() < 0.7 and view.kept()[before < 0.7].min() == LIT


def test_an_instanced_collection_brings_its_lamp_and_follows_its_objects(view):
    collection, (plate, sun) = bpy.data.collections.new("Kit"), (add_plate(), add_sun())
    for obj in (plate, sun):
        obj.users_collection[0].objects.unlink(obj), collection.objects.link(obj)
    bpy.ops.object.collection_instance_add(collection="Kit", location=(0, 1, 0))
    places = UNDER, UNDER + np.array([0, 1, 0])
    assert view.at(*places) == [LIT, DARK]
    plate.location.y -= 1
    assert view.at(*places) == [DARK, LIT]
    sun.data.use_shadow = False
    assert view.is_untouched()


def test_a_see_through_mesh_casts_its_share_and_follows_its_material(view):
    add_sun()
    material, plate = principled({}), add_plate()
    plate.data.materials.append(material), plate.data.materials.append(principled({}))  # which no face has
    alpha = material.node_tree.nodes["Principled BSDF"].inputs["Alpha"]
    for alpha.default_value in (1, 0.3, 0):
        assert view.at(UNDER) == [pytest.approx(shadows.kept(2 * alpha.default_value, 2), abs=0.01)]
    assert view.is_untouched()


def test_a_window_casts_its_frame_and_not_its_pane(view):
    add_sun()
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=3, y_subdivisions=3, size=0.9, location=PLATE)
    mesh = bpy.context.object.data
    mesh.materials.append(None), mesh.materials.append(principled({"Transmission Weight": 1, "Roughness": 0}))
    mesh.polygons[4].material_index = 1
    assert view.at(UNDER, UNDER + np.array([0, -0.3, 0])) == [LIT, DARK]


def test_glass_in_a_crowd_lightens_no_other_shadow(view):
    add_sun(tilt=0)
    places, glass = (
        [(x, y, 0.9) for x in np.linspace(-1.5, 1.5, 6) for y in np.linspace(-1, 1.5, 6)],
        principled({"Alpha": 0.1}),
    )
    for index, place in enumerate(places):
        add_plate(place, 0.15).data.materials.append(glass if index % 2 else None)
    faint = pytest.approx(shadows.kept(0.2, 2), abs=0.01)
    assert view.at(*np.multiply(places, (1, 1, 0))) == [DARK, faint] * 18


def test_the_surface_mesh_casts_none_even_when_it_is_shown(view):
    add_sun()
    steps = module("features.surface.surface_mesh").build(bpy.context, bpy.data.objects["Splats"], 16, show=True)
    surface = module("core.steps").finish(steps)
    surface.visible_shadow, surface.location.z, surface.scale = True, 0.5, (0.2, 0.2, 0.2)
    assert view.is_untouched()


def test_hundreds_of_props_share_few_maps_and_all_cast(view):
    add_sun(tilt=0)
    places = np.array([(x, y, 0.6) for x in np.linspace(-1.5, 1.5, 15) for y in np.linspace(-1, 1.8, 15)])
    source = add_plate((0, 0, 0), 0.07)
    instance_on(places, source), source.hide_set(True)
    before, camera = work_done(), (*CAMERA[:2], (960, 720))
    assert max(view.at(*places * (1, 1, 0), camera=camera)) < 0.6
    assert (work_done() - before)["shadow maps"] <= 2 * 24


@pytest.mark.parametrize("kind", ["ground", "level with the floor", "room", "walls"])
def test_a_set_darkens_nothing_and_keeps_no_light_from_the_props(view, kind):
    add_sun()
    if kind == "room":
        bpy.ops.mesh.primitive_cube_add(size=12)
    elif kind == "walls":
        add_plate((0, 0, 3), 3.1)
        wall = add_plate((-3.1, 0, 1.5), 3.1)
        wall.rotation_euler.y, wall.scale.x = np.pi / 2, 0.5
    else:
        add_plate((0, 0, -0.1 if kind == "ground" else 0.01), 50)
    assert view.is_untouched()
    add_plate()
    assert view.at(UNDER) == [DARK]


def test_scattered_parts_of_one_mesh_are_no_set(view):
    add_sun()
    plate = add_plate()
    for offset in np.eye(3)[:2]:
        plate.modifiers.new("Array", "ARRAY").relative_offset_displace = 8 * offset
    assert view.at(UNDER)[0] < 0.55


def test_a_spot_among_its_casters_casts(view):
    add_light("SPOT", 100, location=(0, 0, 1)).data.spot_size = 2.8
    plate = add_plate((0.3, 0, 0.6), 0.1)
    plate.modifiers.new("Array", "ARRAY").relative_offset_displace = -6, 0, 0
    shaded, lit = view.at((0.75, 0, 0), (0, 0, 0))
    assert shaded < 0.6 and lit > 0.99


@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_the_scenes_unit_does_not_matter(view, scale):
    add_sun(angle=0.2)
    bpy.ops.mesh.primitive_monkey_add(size=1, location=(0, 0, 0.5))
    before = view.kept()
    for obj in bpy.data.objects:
        obj.location, obj.scale = obj.location * scale, obj.scale * scale
    camera = look_at(scale * np.array([0.5, -3.5, 4])), perspective(SIZE, 40, 0.01 * scale, 1000 * scale), SIZE
    assert before.min() < 0.5 and np.abs(view.kept(camera) - before).mean() < 1e-3


def test_sliding_a_prop_draws_only_its_own_shadows_again(view):
    add_sun()
    plate, _ = add_plate(), add_plate((1, 1, 0.5))
    for _ in range(4):
        plate.location.x -= 0.2
        before = work_done()
        view.draw()
    work = work_done() - before
    assert (work["surfaces"], work["shadow maps"], work["choose"], work["project"]) == (0, 0, 0, 1)
    assert work["casts"] <= 2 < len(view.picture.shading.shadows.rectangles)
    assert np.abs(view.draw() - Viewport().draw()).max() < 0.002
    plate.data.materials.append(bpy.data.materials.new("Paint")), view.draw()
    plate.data.materials[0].diffuse_color = 1, 0, 0, 1
    before = work_done()
    view.draw()
    assert work_done() - before == {"wait": 1}  # for reading the picture


def test_a_hurried_picture_is_finished_later(view):
    add_sun()
    for y in (-1, 0, 1):
        add_plate(PLATE + np.array([0, y, 0]))
    assert view.at(UNDER, is_hurried=True) == [DARK] and view.picture.is_coarse
    assert view.at(UNDER) == [DARK] and not view.picture.is_coarse


def test_a_scene_without_meshes_does_no_more_work(view):
    add_sun()
    view.draw()
    moved = look_at((1, -3, 4)), *CAMERA[1:]
    before = work_done()
    api.render(*moved)
    plain, before = work_done() - before, work_done()
    session().drawing.renderer.forget_order(), view.draw(moved)
    assert work_done() - before == plain
