"""Where the overlay passes look, and their geometry."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from support.blender import bpy, module
from support.scenes import look_at, orthographic, perspective

SIZE = (400, 300)
seeds, projections = st.integers(0, 2**32 - 1), st.sampled_from([perspective(SIZE), orthographic(SIZE)])


def random_camera(random, projection):
    return module("render.inputs").Camera(look_at(random.normal(0, 3, 3)), projection, SIZE)


def seen(points, camera):
    """The pixels and depth buffer values of those in view."""
    clip = np.column_stack([points, np.ones(len(points))]) @ (camera.projection @ camera.view).T
    clip = clip[(np.abs(clip[:, :3]) < clip[:, 3:]).all(axis=1)]
    return (clip[:, :3] / clip[:, 3:] + 1) / 2 * (*SIZE, 1)


@given(seeds, projections)
def test_a_strokes_mark_and_the_rectangle_read_for_it_hold_all_of_it(seed, projection):
    random, marking = np.random.default_rng(seed), module("viewport.overlay_marks")
    camera, places = random_camera(random, projection), module("viewport.overlay_places").Places()
    starts = random.normal(0, 3, (6, 3))
    ends = starts + random.normal(0, 1, (6, 3)) * random.choice([0, 0.1, 8], (6, 1))  # some pass behind the eye
    places.add_strokes(starts, ends, width=1)
    screen = module("render.passes.occluders").Rectangle(0, 0, *SIZE)
    parts = marking.gathered(marking.marks_of(places, camera, 0), 3, screen)
    for pixel in seen(np.linspace(starts, ends, 30).reshape(-1, 3), camera)[:, :2]:
        is_held = False
        for rectangle, marks in parts:
            offsets, sides = pixel - marks[:, :1, :2], marks[:, 1:3, :2] - marks[:, :1, :2]
            shares = (offsets * sides).sum(axis=2) / (sides**2).sum(axis=2)
            is_read = np.all((rectangle[:2] <= pixel) & (pixel <= rectangle[2:]))
            is_held |= is_read and ((shares > 0) & (shares < 1)).all(axis=1).any()
        assert is_held


@given(seeds, projections)
def test_the_floors_plane_gives_the_depth_of_its_points(seed, projection):
    random = np.random.default_rng(seed)
    camera = random_camera(random, projection)
    x, y, depth = seen(np.vstack([random.normal(0, 2, (50, 3)) * (1, 1, 0), (0, 0, 0)]), camera).T
    a, b, c = module("render.passes.overlays")._floor_plane(camera, sink=0)
    assert np.allclose(a * (x - 0.5) + b * (y - 0.5) + c, depth, rtol=0, atol=1e-7)


def places_and_look():
    area = next(area for area in bpy.context.window.screen.areas if area.type == "VIEW_3D")
    area.spaces.active.overlay.show_cursor = area.spaces.active.overlay.show_object_origins = False
    with bpy.context.temp_override(area=area, region=area.regions[-1]):
        places = module("viewport.overlay_places").OverlayPlaces().current(bpy.context, 0, is_moving=False)
        return places, module("viewport.overlay_look").look_of(bpy.context)


def test_a_plain_scene_has_no_places_and_a_rig_has_those_of_its_bones_and_their_paths():
    bpy.ops.mesh.primitive_cube_add()
    bpy.ops.object.armature_add(location=(3, 0, 0))
    places, look = places_and_look()
    assert not (places.strokes or places.labels or places.shapes or places.is_anywhere or places.has_outlines)
    assert np.shape(look.palette) == (9, 3)

    rig, bone = bpy.context.object, bpy.context.object.pose.bones[0]
    rig.show_in_front = rig.data.show_names = True
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.select_all(action="SELECT")
    bone.keyframe_insert("location")
    bpy.ops.pose.paths_calculate(range="SCENE", bake_location="TAILS")
    places, _ = places_and_look()
    assert len(places.shapes) == 1 and np.allclose(np.concatenate(places.strokes)[:, :6], (3, 0, 1) * 2)
    assert bpy.app.version < (5, 0) or np.allclose(places.labels[-1][:, :3], (3, 0, 0.5))

    bpy.ops.object.mode_set(mode="EDIT")
    assert places_and_look()[0].is_anywhere
