"""A capture's crops come along when it is duplicated, instanced, linked, appended or overridden."""

import pytest

from support.blender import CAMERA, Matrix, add_splats, api, assert_same_picture, assert_shows, bpy, import_file, select
from support.nodes import Nodes, instance_on
from support.scenes import random_splats

SPLATS = random_splats(600)
KEPT = SPLATS[(abs(SPLATS.position - (0.2, 0, 0)) <= 0.4).all(axis=1)]
HERE, ASIDE = Matrix(), Matrix.Translation((-0.5, 0.2, 0)) @ Matrix.Rotation(1, 4, "Z")


@pytest.fixture
def capture():
    obj = add_splats(SPLATS)
    api.add_crop(obj, Matrix.Translation((0.2, 0, 0)) @ Matrix.Scale(0.4, 4))
    return obj


def by_script(obj):
    bpy.context.scene.collection.objects.link(copy := obj.copy())
    select(copy)


def with_its_crop(obj):
    select(*obj.children, obj)
    bpy.ops.object.duplicate()


@pytest.mark.parametrize(
    "duplicate",
    [
        lambda obj: bpy.ops.object.duplicate(),
        lambda obj: bpy.ops.object.duplicate(linked=True),
        by_script,
        with_its_crop,
    ],
    ids=["alone", "linked", "by script", "with its crop"],
)
def test_a_duplicate_has_crops_of_its_own(capture, duplicate):
    duplicate(capture)
    copy = bpy.context.object
    copy.matrix_world = ASIDE
    assert_shows((KEPT, HERE), (KEPT, ASIDE))
    assert len(bpy.context.scene.objects) == 4
    copy.children[0].splat_layout.crop = "OFF"
    assert_shows((KEPT, HERE), (SPLATS, ASIDE))


@pytest.mark.parametrize("reopen", [False, True])
@pytest.mark.parametrize("drop", [bpy.ops.object.delete, bpy.ops.object.parent_clear], ids=["deleted", "unparented"])
def test_a_crop_that_has_gone_stays_gone(capture, drop, reopen, tmp_path):
    path, name = str(tmp_path / "a.blend"), capture.children[0].name
    if reopen:
        bpy.ops.wm.save_as_mainfile(filepath=path)
        bpy.ops.wm.open_mainfile(filepath=path)
    select(bpy.data.objects[name])
    drop()
    assert_shows((SPLATS, HERE))
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.open_mainfile(filepath=path)
    assert_shows((SPLATS, HERE))


def test_a_crop_given_to_another_capture_leaves_the_first(capture):
    capture.children[0].parent = add_splats(SPLATS, ASIDE)
    assert_shows((SPLATS, HERE), (KEPT, ASIDE))


@pytest.fixture
def library(capture, tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    return tmp_path / "library.blend"


def load(library, link):
    with bpy.data.libraries.load(str(library), link=link) as (_, target):
        target.objects = ["Splats"]
    bpy.context.scene.collection.objects.link(target.objects[0])
    return target.objects[0]


@pytest.mark.parametrize("by_operator", [False, True])
@pytest.mark.parametrize("link", [False, True])
def test_linking_and_appending(library, link, by_operator):
    if by_operator:
        (bpy.ops.wm.link if link else bpy.ops.wm.append)(directory=f"{library}/Object/", filename="Splats")
    else:
        load(library, link)
    assert_shows((KEPT, HERE))
    assert link or len(bpy.context.scene.objects) == 2


def test_an_override_keeps_the_crops_and_its_own_settings(library, tmp_path):
    obj = load(library, link=True).override_create(remap_local_usages=True)
    assert_shows((KEPT, HERE))
    settings = {"display": "SPLATS", "size": 1.5, "opacity": 0.5, "bands": 1, "exposure": -1, "tint": (1, 0.5, 0.5)}
    for name, value in settings.items():
        assert obj.splat_layout.is_property_overridable_library(name)
        setattr(obj.splat_layout, name, value)
    before = api.render(*CAMERA)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert bpy.context.scene.objects["Splats"].splat_layout.size == 1.5
    assert_same_picture(api.render(*CAMERA), before)


def test_an_instance_of_a_collection_without_the_crop(capture):
    collection, instancer = bpy.data.collections.new("Prop"), bpy.data.objects.new("Instancer", None)
    collection.objects.link(capture)
    instancer.instance_type, instancer.instance_collection, instancer.matrix_world = "COLLECTION", collection, ASIDE
    bpy.context.scene.collection.objects.link(instancer)
    assert_shows((KEPT, HERE), (KEPT, ASIDE))


@pytest.mark.parametrize("realize", [False, True])
@pytest.mark.parametrize("as_instance", [False, True])
def test_geometry_nodes_take_the_crops_and_the_colour_match_along(capture, as_instance, realize):
    capture.splat_layout.exposure, capture.location.z = -1, 0.3
    before = api.render(*CAMERA)
    capture.hide_set(True)
    instance_on([(0, 0, 0.3)], capture, as_instance, realize)
    assert_same_picture(api.render(*CAMERA), before)
    capture.splat_layout.exposure = 0
    assert_shows((KEPT, Matrix.Translation((0, 0, 0.3))))
    capture.children[0].scale = 9, 9, 9
    assert_shows((SPLATS, Matrix.Translation((0, 0, 0.3))))


def test_realizing_two_captures_keeps_the_look_of_each(capture, tmp_path):
    other = add_splats(random_splats(3000, 1, seed=1, size=0.01), ASIDE)
    other.data.splat_layout.antialiased, other.splat_layout.saturation = True, 0.2
    before, collection = api.render(*CAMERA), bpy.data.collections.new("Props")
    for obj in (capture, other):
        collection.objects.link(obj)
        obj.hide_set(True)
    bpy.ops.mesh.primitive_plane_add()
    nodes = Nodes(bpy.context.object)
    info = nodes.add("GeometryNodeCollectionInfo", {"Collection": collection})
    nodes.output(nodes.add("GeometryNodeRealizeInstances", {0: info.outputs[0]}).outputs[0])
    assert_same_picture(api.render(*CAMERA), before)
    bpy.ops.export_scene.splats(filepath=str(tmp_path / "a.ply"))
    bpy.ops.object.modifier_apply(modifier=nodes.modifier.name)
    assert_same_picture(api.render(*CAMERA), before)
    bpy.context.object.hide_set(True)
    assert len(import_file(tmp_path / "a.ply").data.vertices) == len(KEPT) + 3000
    assert_same_picture(api.render(*CAMERA), before)


def test_a_background_scene_shows_its_captures(capture):
    first, bpy.context.window.scene = bpy.context.scene, bpy.data.scenes.new("Shot")
    bpy.context.scene.background_set = first
    assert_shows((KEPT, HERE))


@pytest.mark.parametrize("options", [{}, {"use_base_parent": True}, {"use_hierarchy": True}], ids=str)
def test_make_instances_real(capture, options):
    collection, instancer = bpy.data.collections.new("Prop"), bpy.data.objects.new("Instancer", None)
    for obj in (capture, *capture.children):
        collection.objects.link(obj)
    instancer.instance_type, instancer.instance_collection, instancer.matrix_world = "COLLECTION", collection, ASIDE
    bpy.context.scene.collection.objects.link(instancer)
    select(instancer)
    bpy.ops.object.duplicates_make_real(**options)
    assert_shows((KEPT, HERE), (KEPT, ASIDE))
