"""Which renders show splats, and what Blender's own says about those."""

import pytest

from support import shots
from support.blender import bpy, module, session
from support.plain_render import HAS_NATIVE_SPLATS


@pytest.fixture
def scene(tmp_path):
    shots.set_up(tmp_path)
    scene = bpy.context.scene
    scene.render.resolution_percentage, scene.frame_end, scene.cycles.samples = 20, 2, 1
    return scene


def shown(scene):
    return module("shot.shown_scenes").shown_with_splats(scene, module("data.inventory").Inventory())


def notes(capfd):
    return [line for line in capfd.readouterr().out.splitlines() if "blender -c render_splats" in line]


def test_instances_and_background_sets_count(scene):
    other, collection = bpy.data.scenes.new("Other"), bpy.data.collections.new("Set")
    assert shown(scene) == [scene] and not shown(other)
    other.background_set = scene
    assert shown(other) == [other]
    collection.objects.link(bpy.data.objects["Splats"])
    other.background_set, empty = None, bpy.data.objects.new("Empty", None)
    empty.instance_type, empty.instance_collection = "COLLECTION", collection
    other.collection.objects.link(empty)
    assert shown(other) == [other]


def test_strips_show_their_scenes_in_place_of_the_camera(scene):
    edit, reel = bpy.data.scenes.new("Edit"), bpy.data.scenes.new("Reel")
    strip = shots.strips_of(edit).new_scene("Shot", scene, 1, 1)
    strip.move_to_meta(shots.strips_of(edit).new_meta("Meta", 2, 1))
    shots.strips_of(reel).new_scene("Edit", edit, 1, 1).scene_input = "SEQUENCER"
    shots.strips_of(edit).new_scene("Circle", reel, 3, 1).scene_input = "SEQUENCER"
    assert shown(edit) == shown(reel) == [scene]
    strip.mute = True
    shots.strips_of(scene).new_scene("Empty", edit, 1, 1)
    assert not shown(reel) and not shown(scene)
    scene.render.use_sequencer = False
    assert shown(scene) == [scene]


def test_the_compositor_shows_other_scenes(scene):
    other = bpy.data.scenes.new("Other")
    if bpy.app.version < (5, 0):
        other.use_nodes = True
    else:
        other.compositing_node_group = bpy.data.node_groups.new("Compositor", "CompositorNodeTree")
    (tree,) = module("shot.shown_scenes").compositor_trees(other)
    tree.nodes.new("CompositorNodeRLayers").scene = scene
    assert shown(other) == [scene]
    other.render.use_compositing = False
    assert not shown(other)


@pytest.mark.parametrize("engine", ["BLENDER_WORKBENCH", "CYCLES"])
def test_blenders_own_render_says_once_what_it_lacks(scene, capfd, engine):
    scene.render.engine = engine
    session().f12.follow_all()
    bpy.ops.render.render(animation=True)
    bpy.ops.render.render()
    (note,) = notes(capfd)
    assert ("grainier" if HAS_NATIVE_SPLATS and engine == "CYCLES" else "leaves the splats out") in note


def test_our_renders_and_hidden_splats_get_no_note(scene, capfd):
    shots.as_video(scene)
    assert bpy.ops.render.splats(animation=True) == {"FINISHED"}
    bpy.data.objects["Splats"].hide_render = True
    bpy.ops.render.render()
    assert not notes(capfd)


def test_a_still_that_is_not_written_touches_no_folder(scene, tmp_path):
    scene.render.filepath = str(tmp_path / "new" / "shot")
    assert bpy.ops.render.splats(write_still=False) == {"FINISHED"}
    assert tuple(bpy.data.images["Splat Render"].size) == (32, 24) and not (tmp_path / "new").exists()


def test_a_range_in_place_of_the_scenes(scene, tmp_path):
    bpy.ops.render.splats(animation=True, frame_start=2)
    assert [path.name for path in tmp_path.glob("*.png")] == ["shot0002.png"]
