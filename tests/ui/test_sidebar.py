"""What the sidebar shows for each selection, and why a button is disabled."""

from operator import attrgetter

import numpy as np
import pytest

from support.blender import PACKAGE, add_splats, api, bpy, module, select
from support.scenes import room


def ours(base):
    for each in base.__subclasses__():
        if each.__module__.startswith(PACKAGE) and "bl_rna" in vars(each) and each.is_registered:
            yield each
        yield from ours(each)


def selections():
    """Builds a set step by step, and yields the name of what is selected."""
    yield "no capture"
    capture = add_splats(room())
    yield "capture"
    bpy.ops.object.mode_set(mode="EDIT")
    yield "capture"
    bpy.ops.object.mode_set(mode="OBJECT")
    capture.select_set(False)
    yield "nothing"
    select(api.add_crop(capture, 9 * np.eye(4)))
    yield "crop"
    bpy.ops.object.camera_add()
    yield "prop"
    camera, cameras = bpy.context.object, module("features.cameras.cameras")
    camera.parent, camera.data[cameras.IMAGE_SIZE], camera.data[cameras.PIXEL_ASPECT] = capture, (4, 3), (1, 1)
    yield "camera"
    bpy.ops.mesh.primitive_cube_add()
    bpy.context.object.parent = capture
    yield "prop"
    bpy.context.view_layer.objects.active = None  # as after a box select
    yield "prop"


def test_the_panels_follow_the_selection_in_the_order_of_the_work():
    between = {
        "nothing": ["Light"],
        "capture": [
            "Level and Scale",
            "Crop and Clean",
            "Select and Paint",
            "Edit Splats",
            "Colour Match",
            "Place",
            "Light",
            "Cameras",
        ],
        "crop": ["Crop and Clean"],
        "camera": ["Cameras"],
        "prop": ["Place", "Light"],
    }
    names = module("registration")._MODULES.split()
    classes = [each for name in names for each in getattr(module(name), "CLASSES", [])]
    panels = [each for each in classes if getattr(each, "bl_category", "") == "Splats"]
    for selected in selections():
        bpy.context.view_layer.update()
        shown = [panel.bl_label for panel in panels if panel.poll(bpy.context)]
        assert shown == (["Captures", *between[selected]] if selected in between else ["Import"]), selected


def test_every_disabled_operator_gives_a_reason():
    names, seen = {each.bl_idname for each in ours(bpy.types.Operator) if hasattr(each, "poll")}, set()
    area = next(area for area in bpy.context.screen.areas if area.type == "VIEW_3D")
    for _ in selections():
        bpy.context.view_layer.update()
        for place in ({}, {"area": area, "region": area.regions[-1]}):
            with bpy.context.temp_override(**place):
                for name in (name for name in names if not attrgetter(name)(bpy.ops).poll()):
                    seen.add(name)
                    with pytest.raises(RuntimeError, match=r"poll\(\) [A-Z]\w+ \w+"):  # not Blender's "failed, ..."
                        attrgetter(name)(bpy.ops)()
    assert seen == names and len(names) > 15


def test_a_listed_capture_is_chosen_unless_it_is_hidden():
    first, second = add_splats(room(4)), add_splats(room(4))
    assert bpy.ops.object.splats_choose(session_uid=first.session_uid) == {"FINISHED"}
    second.hide_set(True)
    assert bpy.ops.object.splats_choose(session_uid=second.session_uid) == {"CANCELLED"}
    assert bpy.context.selected_objects == [first] and bpy.context.object == first
