"""A sequence in a real viewport."""

from typing import TYPE_CHECKING

from support import reference
from support.scenes import UPRIGHT, look_at
from support.sequences import write_frames

if TYPE_CHECKING:
    import bpy


def test_the_arrow_keys_step_through_it_and_a_click_selects_it(window, tmp_path):
    frames, path = write_frames(tmp_path), str(tmp_path / "take_8.ply")
    window.clear()
    window.run(lambda: bpy.ops.import_scene.splats(filepath=path, sequence=True, up_axis="-Y"))
    window.set_view(look_at((2.4, -3, 1.2)))
    view = window.view()
    for key, index in (("Right", 1), ("Right", 2), ("Left", 1)):
        window.key(key)
        expected = reference.render([reference.Placed(frames[index], UPRIGHT)], *view[:3])
        assert reference.psnr(window.screenshot(), expected, expected[..., 3] > 0.99) > 35
    window.run(lambda: bpy.ops.object.select_all(action="DESELECT"))
    window.click(window.pixel((0, 0, 0)))
    window.settle()
    assert window.run(lambda: [obj.name for obj in bpy.context.selected_objects]) == ["take"]
