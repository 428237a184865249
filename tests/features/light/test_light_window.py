"""Light from Scan in a viewport, with undo."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import bpy


def lit():
    return bpy.context.scene.world.name, [max(each.pixels) > 0 for each in bpy.data.images if "Scan" in each.name]


def test_it_turns_on_the_scene_world_and_can_be_undone(window, ball):
    window.push_undo()
    before = window.run(lit)
    for _ in range(2):
        window.run(lambda: bpy.ops.world.splats_light("INVOKE_DEFAULT", True, resolution=32))
    assert window.run(lambda: bpy.context.space_data.shading.use_scene_world)
    after = window.run(lit)
    assert after == ("World with Scan Light", [True, True])
    for key, wanted in [("ctrl+z", after), ("ctrl+z", before), ("ctrl+shift+z", after)]:
        window.key(key)
        assert window.run(lit) == wanted
