"""The snapshot follows edits without reading the scene again, and ends up as if it had."""

from random import Random

import numpy as np
import pytest

from support.blender import CAMERA, Matrix, add_splats, api, bpy, module, select, session, snapshot
from support.nodes import instance_on
from support.scenes import random_splats


def is_capture(obj):
    """Or else its nodes take the splats from one, whose crops decide how many."""
    return "radiance:dc" in obj.data.attributes


def walked():
    """Straight from Blender: each visible copy's owner, matrix, count, opacity and number of crops."""
    for one in bpy.context.evaluated_depsgraph_get().object_instances:
        maker, owner = (one.instance_object or one.object), (one.parent or one.object).original
        if one.object.type == "MESH" and "radiance:dc" in one.object.data.attributes and one.show_self:
            crops = [child for obj in {maker.original, owner} for child in obj.children if "Crop" in child.name]
            on = sum(crop.splat_layout.crop != "OFF" for crop in crops if crop.users)
            if owner.visible_get() and owner.visible_camera and maker.visible_camera:
                matrix = np.round(np.array(one.matrix_world, float), 4).tolist()
                count = len(one.object.data.vertices) if is_capture(maker.original) else 0
                yield owner.name, matrix, count, maker.splat_layout.opacity, on


def uploads_in(taken, cache):
    return {each: upload for upload, some in cache.of(taken, taken.shown_in(None))[0].items() for each in some}


def kept(taken):
    uploads = uploads_in(taken, session().drawing.uploads)
    for each in taken.shown_in(None):
        for matrix in each.matrices:
            facts = (
                uploads[each].count if is_capture(each.maker) else 0,
                each.look.appearance.opacity,
                each.crops.shape[1],
            )
            yield each.owner.name, np.round(matrix, 4).tolist(), *facts


def crops_in(taken):
    return sorted((each.owner.name, each.crops.tobytes()) for each in taken.shown_in(None))


def edit(random):
    scene, pick, layer = bpy.context.scene, random.choice, bpy.context.view_layer
    objects, collections = list(bpy.data.objects), list(bpy.data.collections)
    obj, other, collection = pick(objects), pick(objects), pick(collections)
    captures = [each for each in objects if each.type == "MESH" and "radiance:dc" in each.data.attributes]
    capture = pick(captures) if captures else add_splats(random_splats(5, 0))
    place = [random.uniform(-1, 1) for _ in range(3)]

    def toggle(owner, name):
        setattr(owner, name, not getattr(owner, name))

    def instance_collection():
        empty = bpy.data.objects.new("Empty", None)
        index = random.randrange(len(collections))  # only ever an earlier one, so that there is no cycle
        pick([scene.collection, *collections[index + 1 :]]).objects.link(empty)
        empty.instance_type, empty.instance_collection = "COLLECTION", collections[index]

    def relink():
        links = collection.objects
        links.unlink(capture) if capture.name in links else links.link(capture)

    def keyframe(owner, name, values):
        for frame, value in enumerate(values, start=1):
            setattr(owner, name, value)
            owner.keyframe_insert(name, frame=frame)

    def resize():
        capture.data.vertices.add(1)
        capture.data.update()

    def instance_on_vertices():
        bpy.ops.mesh.primitive_plane_add()
        capture.parent, bpy.context.object.instance_type = bpy.context.object, "VERTS"

    def scatter():
        bpy.ops.mesh.primitive_plane_add()
        particles = bpy.context.object.modifiers.new("Particles", "PARTICLE_SYSTEM").particle_system.settings
        particles.type, particles.count, particles.render_type, particles.instance_object = "HAIR", 2, "OBJECT", capture

    def remove():
        bpy.data.objects.remove(obj)
        for each in bpy.data.objects if bpy.app.version < (5, 0) else ():  # or it lists instances of the freed object
            each.update_tag(refresh={"DATA"})

    def switch_crop():
        for crop in (child for child in capture.children if "Crop" in child.name):
            crop.splat_layout.crop = pick(["OFF", "INSIDE", "OUTSIDE"])

    edits = {
        "move": lambda: setattr(obj, "location", place),
        "move capture": lambda: setattr(capture, "location", place),
        "add": lambda: add_splats(random_splats(random.randrange(2, 9), 0)),
        "duplicate": lambda: scene.collection.objects.link(capture.copy()),
        "remove": lambda: len(objects) > 3 and remove(),
        "nodes": lambda: instance_on([place, (0, 0, 1)], capture, random.random() < 0.5),
        "collection": instance_collection,
        "vertices": instance_on_vertices,
        "particles": scatter,
        "instancer": lambda: toggle(obj, "show_instancer_for_viewport"),
        "unparent": lambda: setattr(capture, "parent", None),
        "relink": relink,
        "offset": lambda: setattr(collection, "instance_offset", place),
        "disable": lambda: toggle(obj, "hide_viewport"),
        "disable collection": lambda: toggle(collection, "hide_viewport"),
        "hide collection": lambda: toggle(pick(layer.layer_collection.children), "hide_viewport"),
        "exclude": lambda: toggle(pick(layer.layer_collection.children), "exclude"),
        "hide": lambda: obj.name in layer.objects and obj.hide_set(not obj.hide_get()),
        "camera": lambda: toggle(obj, "visible_camera"),
        "modifier": lambda: [toggle(each, "show_viewport") for each in obj.modifiers if each.name == "Nodes"],
        "opacity": lambda: setattr(capture.splat_layout, "opacity", random.random()),
        "crop": lambda: capture.users and api.add_crop(capture, Matrix.Translation(place)),
        "switch crop": switch_crop,
        "resize": resize,
        "swap data": lambda: other in captures and setattr(capture, "data", other.data),
        "animate": lambda: keyframe(obj, "location", [place, (0, 0, 0), (1, 1, 1)]),
        "animate visibility": lambda: keyframe(obj, "hide_viewport", [False, True, False]),
        "frame": lambda: scene.frame_set(random.randrange(1, 4)),
    }
    edits[name := pick([*edits, "frame", "move"])]()
    return name


@pytest.mark.parametrize("seed", range(16))
def test_random_edits(seed):
    random, done = Random(seed), []
    for name in "ABC":
        bpy.context.scene.collection.children.link(bpy.data.collections.new(name))
    bpy.ops.mesh.primitive_cube_add()
    for _ in range(100):
        done.append(edit(random))
        if random.random() < 0.8:
            assert sorted(kept(snapshot())) == sorted(walked()), done[-5:]
            inventory = module("data.inventory").Inventory().current()
            fresh = module("scene.snapshot").Snapshot(inventory, bpy.context.evaluated_depsgraph_get())
            assert crops_in(snapshot()) == crops_in(fresh), done[-5:]
            cache = session().drawing.uploads
            assert {*uploads_in(snapshot(), cache).values()} == {*uploads_in(fresh, cache.fork()).values()}, done[-5:]


@pytest.fixture
def walks(monkeypatch):
    """A list that grows each time that the instances are listed."""
    runs, kind = [], module("scene.snapshot").Snapshot
    real = kind._batches
    monkeypatch.setattr(kind, "_batches", lambda self: runs.append(1) or real(self))
    return runs


def add_cube():
    bpy.ops.mesh.primitive_cube_add()
    return bpy.context.object


@pytest.mark.parametrize("instanced", ["cubes", "splats"])
def test_a_change_beside_instances_leaves_them_and_other_captures_alone(walks, instanced):
    capture, bystander, cube = add_splats(random_splats(9)), add_splats(random_splats(8)), add_cube()
    instance_on([(0, 0, 0), (1, 0, 0)], add_cube() if instanced == "cubes" else add_splats(random_splats(7)))
    for change in (
        lambda: setattr(cube, "location", (1, 2, 3)),
        lambda: setattr(capture, "location", (1, 2, 3)),
        lambda: setattr(capture.splat_layout, "size", 2),
        lambda: select(cube),
        add_cube,
    ):
        api.render(*CAMERA)
        before = {each for each in snapshot().placements if each.owner != capture}
        walks.clear()
        change()
        api.render(*CAMERA)
        assert not walks
        assert any(each.owner == bystander for each in before)
        assert change == add_cube or before <= set(snapshot().placements)


@pytest.mark.parametrize("event", ["depsgraph_update_post", "frame_change_post"])
@pytest.mark.parametrize("change", ["move", "move parent", "remove", "add", "swap data", "resize"])
def test_an_edit_by_another_scripts_handler(event, change):
    cube, spare = add_cube(), add_splats(random_splats(3))
    capture = add_splats(random_splats(9))
    capture.parent = add_cube()
    edits = {
        "move": lambda: setattr(capture, "location", (1, 2, 3)),
        "move parent": lambda: setattr(capture.parent, "location", (1, 2, 3)),
        "remove": lambda: bpy.data.objects.remove(capture),
        "add": lambda: bpy.context.scene.collection.objects.link(capture.copy()),
        "swap data": lambda: setattr(capture, "data", spare.data),
        "resize": lambda: (capture.data.vertices.add(1), capture.data.update()),
    }
    before, pending = sorted(kept(snapshot())), [edits[change]]
    getattr(bpy.app.handlers, event).append(handler := lambda *_: pending and pending.pop()())
    try:
        bpy.context.scene.frame_set(2) if event == "frame_change_post" else setattr(cube, "location", (1, 0, 0))
        assert before != sorted(kept(snapshot())) == sorted(walked())
    finally:
        getattr(bpy.app.handlers, event).remove(handler)
