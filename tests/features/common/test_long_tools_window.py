"""Long tools, started by hand: progress, Esc, undo and the redo panel."""

import time
from typing import TYPE_CHECKING

import numpy as np
import pytest

from support.scenes import room, write_ply

if TYPE_CHECKING:
    import bpy

    from support.window_server import extension, server, session


def hold(module, name):
    """Makes these steps last until `release`, as those of a huge capture would on any machine."""
    owner = extension(module)
    real = server.held = getattr(owner, name)

    def held(*arguments):
        while server.held:
            time.sleep(0.01)
            yield 0.5
        return (yield from real(*arguments))

    setattr(owner, name, held)
    server.restore = lambda: setattr(owner, name, real)


def release():
    server.held = None
    server.restore()


def is_working():
    return session().on_escape is not None


def wait_until_working(window):
    window.wait_until(lambda: window.run(is_working, viewport=None))


def start(window, label):
    window.key("F3")
    window.type(label)
    window.press("Return")
    wait_until_working(window)


def bar_length(window):
    """The blue pixels in a row of the status bar."""
    red, _, blue = window.glance()[-18].T
    return np.count_nonzero(blue > red + 0.2)


def faces():
    return [len(obj.data.polygons) for obj in bpy.data.objects if obj.name.endswith("Surface")]


def test_progress_escape_undo_and_redo(window, tmp_path):
    window.clear()
    window.import_splats(write_ply(tmp_path / "room.ply", room(20)))
    window.run(hold, "features.surface.surface_mesh", "surface_of")
    start(window, "Splats Surface Mesh")
    window.press("Delete")  # it must not reach the capture
    window.wait_until(lambda: bar_length(window) > 100)
    window.key("Escape")
    assert window.run(lambda: (bpy.data.objects.keys(), bpy.context.active_operator.name)) == (
        ["room"],
        "Import Splats",
    )

    start(window, "Splats Surface Mesh")
    window.run(release)
    window.settle()
    (fine,) = window.run(faces)
    window.key("ctrl+z")
    assert not window.run(faces)
    window.key("ctrl+shift+z")
    assert window.run(faces) == [fine]

    window.run(hold, "features.surface.surface_mesh", "surface_of")
    start(window, "Splats Surface Mesh")
    window.run(release)
    window.settle()
    window.run(lambda: setattr(bpy.context.active_operator, "resolution", 16))
    (coarse,) = window.run(lambda: bpy.ops.ed.undo_redo() and faces())  # what the redo panel calls
    assert coarse < fine / 4


@pytest.mark.parametrize(
    ("operator", "module", "name"),
    [
        ("world.splats_light", "viewport.surroundings", "seen_from"),
        ("render.splats_viewport", "shot.viewport_frames", "merged_frame"),
    ],
)
def test_what_draws_many_pictures_stops_and_leaves_none(window, ball, operator, module, name):
    def pictures():
        return bpy.data.images.keys(), bpy.data.worlds.keys()

    before = window.run(pictures)
    window.run(hold, module, name)
    window.run(lambda path: eval(f"bpy.ops.{path}")("INVOKE_DEFAULT"), operator)
    wait_until_working(window)
    window.key("Escape")
    window.run(release)
    assert not window.run(is_working) and window.run(pictures) == before


def test_an_export_from_the_file_browser_stops_and_keeps_the_old_file(window, ball, tmp_path):
    path = tmp_path / "out" / "old.ply"
    path.parent.mkdir()
    path.write_bytes(b"old")
    window.run(lambda: setattr(bpy.context.preferences.view, "filebrowser_display_type", "SCREEN"))
    window.run(hold, "formats.ply.writer", "write")
    for is_stopped in (True, False):
        window.run(lambda: bpy.ops.export_scene.splats("INVOKE_DEFAULT", filepath=str(path), check_existing=False))
        window.move((400, 300 + is_stopped))
        window.press("Return")
        wait_until_working(window)
        window.key("Escape") if is_stopped else window.run(release)
        window.settle()
        assert list(path.parent.iterdir()) == [path] and (path.read_bytes() == b"old") == is_stopped
    window.run(lambda: setattr(bpy.context.preferences.view, "filebrowser_display_type", "WINDOW"))
