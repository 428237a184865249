"""Moving, copying and hiding."""

from dataclasses import replace

import numpy as np
import pytest

from support.blender import CAMERA, Matrix, add_splats, api, assert_shows, bpy, select, work_done
from support.nodes import Nodes, instance_on
from support.scenes import random_splats

HERE = np.eye(4)
SPLATS = random_splats(200)


def empty(location=(0, 0, 0)):
    bpy.ops.object.empty_add(location=location)
    return bpy.context.object


def in_own_collection(obj, linked=True):
    collection = bpy.data.collections.new("Set")
    obj.users_collection[0].objects.unlink(obj)
    collection.objects.link(obj)
    if linked:
        bpy.context.scene.collection.children.link(collection)
    return collection


@pytest.mark.parametrize("scale", [(1, 1, 1), (1.5, 0.5, 1), (-1, 1, 1), (-1.2, -0.7, -1)])
def test_move_rotate_and_scale_upload_nothing(scale):
    obj = add_splats(SPLATS)
    api.render(*CAMERA)
    before = work_done()
    obj.location, obj.rotation_euler, obj.scale = (0.3, 0.2, -0.1), (0.4, 1, 2), scale
    assert_shows((SPLATS, obj.matrix_basis))
    assert not (work_done() - before)["upload"]


def test_an_object_scaled_to_nothing_or_flat_stays_finite():
    obj = add_splats(SPLATS)
    for obj.scale in [(1, 1, 0), (0, 0, 0)]:
        assert np.isfinite(api.render(*CAMERA)).all()


def test_parents_and_constraints():
    obj = add_splats(SPLATS, Matrix.Rotation(1, 4, "X"))
    obj.parent, target = empty(), empty()
    obj.constraints.new("COPY_LOCATION").target = target
    api.render(*CAMERA)
    obj.parent.scale, target.location = (1.4, 0.6, 1), (0.5, 0, 0)
    assert_shows((SPLATS, target.matrix_basis @ obj.parent.matrix_basis @ obj.matrix_basis))


def test_keyframed_placement_and_display():
    obj = add_splats(SPLATS)
    for frame, (obj.location.x, obj.splat_layout.opacity, obj.splat_layout.size) in {
        1: (0, 1, 1),
        3: (1, 0.5, 2),
    }.items():
        for path in ("location", "splat_layout.opacity", "splat_layout.size"):
            obj.keyframe_insert(path, frame=frame)
    api.render(*CAMERA)
    before = work_done()
    for frame, x, opacity, size in [(1, 0, 1, 1), (2, 0.5, 0.75, 1.5), (3, 1, 0.5, 2)]:
        bpy.context.scene.frame_set(frame)
        shown = replace(SPLATS, opacity=SPLATS.opacity * opacity, scale=SPLATS.scale * size)
        assert_shows((shown, Matrix.Translation((x, 0, 0))))
    assert not (work_done() - before)["upload"]


@pytest.mark.parametrize("linked", [True, False])
def test_duplicates_are_sorted_together_and_share_an_upload(linked):
    before = work_done()
    add_splats(SPLATS)
    bpy.ops.object.duplicate(linked=linked)
    copy = bpy.context.object
    copy.location, copy.rotation_euler = (0.2, 0.1, 0), (1, 2, 3)
    assert_shows((SPLATS, HERE), (SPLATS, copy.matrix_basis))
    assert (work_done() - before)["upload"] == 1


def test_collection_instances():
    obj = add_splats(SPLATS, Matrix.Rotation(1, 4, "X"))
    collection = in_own_collection(obj, linked=False)
    first, second = empty((0.4, 0, 0)), empty((-0.3, 0.2, 0))
    for instancer in (first, second):
        instancer.instance_type, instancer.instance_collection = "COLLECTION", collection
    assert_shows(*((SPLATS, instancer.matrix_basis @ obj.matrix_basis) for instancer in (first, second)))
    second.hide_set(True)
    assert_shows((SPLATS, first.matrix_basis @ obj.matrix_basis))


@pytest.mark.parametrize("as_instance", [True, False])
def test_a_thousand_geometry_nodes_instances_take_one_upload_and_one_projection(as_instance):
    splats = random_splats(4, size=0.03)
    source = add_splats(splats)
    source.hide_set(True)
    points = np.random.default_rng(0).uniform(-0.8, 0.8, (1000, 3)).astype(np.float32)
    instance_on(points.tolist(), source, as_instance)
    before = work_done()
    assert_shows(*((splats, Matrix.Translation(point)) for point in points), sort="NUMPY", raster="QUADS")
    work = work_done() - before
    assert work["upload"] == work["dispatch"] == 1


@pytest.mark.parametrize("way", ["modifier input", "collection info", "nested group"])
def test_nodes_that_reach_a_capture_indirectly(way):
    source = add_splats(SPLATS)
    collection = in_own_collection(source)
    instancer = instance_on([(0.3, 0, 0)], None)
    modifier = instancer.modifiers[0]
    tree = modifier.node_group
    info, on_points = tree.nodes["Object Info"], tree.nodes["Instance on Points"]
    api.render(*CAMERA)
    if way == "modifier input":
        socket = tree.interface.new_socket("Source", socket_type="NodeSocketObject")
        tree.links.new(tree.nodes["Group Input"].outputs["Source"], info.inputs["Object"])
        assert_shows((SPLATS, HERE))
        if hasattr(modifier, "properties"):
            getattr(modifier.properties.inputs, socket.identifier).value = source
        else:
            modifier[socket.identifier] = source
            instancer.update_tag()
    elif way == "collection info":
        info = tree.nodes.new("GeometryNodeCollectionInfo")
        info.inputs["Collection"].default_value = collection
        tree.links.new(info.outputs[0], on_points.inputs["Instance"])
    else:
        info.inputs["Object"].default_value = source
        instancer.modifiers.clear()
        outer = Nodes(instancer)
        outer.output(outer.add("GeometryNodeGroup", {0: outer.geometry}, node_tree=tree).outputs[0])
    assert_shows((SPLATS, HERE), (SPLATS, Matrix.Translation((0.3, 0, 0))))


def test_an_instancer_displays_as_bounds_only_while_it_holds_nothing_but_splats():
    instancer = instance_on([(0, 0, 0)], add_splats(SPLATS), as_instance=False)
    bpy.context.view_layer.update()
    assert instancer.display_type == "BOUNDS"
    bpy.ops.mesh.primitive_cube_add()
    instancer.modifiers[0].node_group.nodes["Object Info"].inputs["Object"].default_value = bpy.context.object
    bpy.context.view_layer.update()
    assert instancer.display_type == "TEXTURED"


SWITCHES = {
    "eye": lambda obj, layer, off: obj.hide_set(off),
    "viewport": lambda obj, layer, off: setattr(obj, "hide_viewport", off),
    "collection eye": lambda obj, layer, off: setattr(layer, "hide_viewport", off),
    "collection viewport": lambda obj, layer, off: setattr(layer.collection, "hide_viewport", off),
    "exclude": lambda obj, layer, off: setattr(layer, "exclude", off),
}


@pytest.mark.parametrize("switch", SWITCHES)
def test_hiding_and_showing_again(switch):
    obj = add_splats(SPLATS)
    layer = bpy.context.view_layer.layer_collection.children[in_own_collection(obj).name]
    api.render(*CAMERA)
    before = work_done()
    SWITCHES[switch](obj, layer, True)
    assert_shows()
    SWITCHES[switch](obj, layer, False)
    assert_shows((SPLATS, HERE))
    assert not (work_done() - before)["upload"]


@pytest.mark.parametrize("switch", SWITCHES)
def test_an_edit_made_while_hidden_shows(switch):
    obj = add_splats(SPLATS)
    layer = bpy.context.view_layer.layer_collection.children[in_own_collection(obj).name]
    api.render(*CAMERA)
    SWITCHES[switch](obj, layer, True)
    bpy.context.view_layer.update()
    obj.data.attributes["opacity"].data.foreach_set("value", SPLATS.opacity / 3)
    obj.data.update()
    bpy.context.view_layer.update()
    SWITCHES[switch](obj, layer, False)
    assert_shows((replace(SPLATS, opacity=SPLATS.opacity / 3), HERE))


def test_view_layers_and_scenes_show_their_own_splats():
    in_own_collection(select(add_splats(SPLATS)))
    without = bpy.context.scene.view_layers.new("Without")
    without.layer_collection.children["Set"].exclude = True
    assert_shows((SPLATS, HERE))
    with bpy.context.temp_override(view_layer=without):
        assert_shows()
    other, others = bpy.data.scenes.new("Other"), random_splats(100, seed=1)
    with bpy.context.temp_override(scene=other, view_layer=other.view_layers[0], collection=other.collection):
        add_splats(others)
        assert_shows((others, HERE))
    assert_shows((SPLATS, HERE))
