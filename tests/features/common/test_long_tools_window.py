"""Long tools, started by hand: progress, Esc, undo and the redo panel."""

import tempfile
import threading
import time
import zipfile
from typing import TYPE_CHECKING

import numpy as np
import pytest

from addon.formats import read
from support.reference import Placed
from support.scenes import UPRIGHT, look_at, random_splats, room, write_ply
from support.window_browser import confirm, start_browser
from support.window_pictures import assert_shows
from tools.install import PACKAGE

if TYPE_CHECKING:
    import bpy

    from support.window_server import extension, server, session


def hold(module, name, from_frame=1):
    """Makes these steps last until `release`, as those of a huge capture would on any machine."""
    owner = extension(module)
    real = server.held = getattr(owner, name)

    def held(*arguments):
        while server.held and bpy.context.scene.frame_current >= from_frame:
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


def test_an_export_dialog_can_be_dismissed(window, ball, tmp_path):
    window.run(lambda: setattr(bpy.context.preferences.view, "filebrowser_display_type", "SCREEN"))
    window.run(lambda: bpy.ops.export_scene.splats("INVOKE_DEFAULT", filepath=str(tmp_path / "new.ply")))
    window.move((400, 300))
    window.key("Escape")
    window.run(lambda: setattr(bpy.context.preferences.view, "filebrowser_display_type", "WINDOW"))
    assert window.run(lambda: bpy.context.area.type) == "VIEW_3D" and not (tmp_path / "new.ply").exists()
    window.check_console()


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


def current_frame():
    return bpy.context.scene.frame_current


def test_escape_keeps_an_animations_finished_files_and_the_scenes_frame(window, ball, tmp_path):
    (folder := tmp_path / "out").mkdir()
    (folder / "a_3.ply").write_bytes(b"old")
    path = str(folder / "a_#.ply")
    window.run(lambda: bpy.context.scene.frame_set(2))
    window.run(lambda: setattr(bpy.context.preferences.view, "filebrowser_display_type", "SCREEN"))
    window.run(hold, "formats.ply.writer", "write", 3)
    window.run(lambda: bpy.ops.export_scene.splats("INVOKE_DEFAULT", filepath=path, animation=True))
    window.move((400, 302))
    window.press("Return")
    window.wait_until(lambda: window.run(current_frame, viewport=None) == 3)
    window.key("Escape")
    window.run(release)
    window.run(lambda: setattr(bpy.context.preferences.view, "filebrowser_display_type", "WINDOW"))
    assert window.run(current_frame) == 2
    assert sorted(each.name for each in folder.iterdir()) == ["a_1.ply", "a_2.ply", "a_3.ply"]
    assert [len(read(folder / f"a_{frame}.ply").splats) for frame in (1, 2)] == [len(ball[0].splats)] * 2
    assert (folder / "a_3.ply").read_bytes() == b"old"


def hold_reading(name, temporary):
    """As `hold`, for the PLY of this name."""
    owner = extension("formats.ply.reader")
    real = server.held = owner.read

    def held(path, progress):
        while server.held and path.name == name:
            (path.parent / "held").touch()
            time.sleep(0.01)
            progress(0.5)
        return real(path, progress)

    def restore():
        owner.read, tempfile.tempdir = real, None

    owner.read, server.restore, tempfile.tempdir = held, restore, temporary


def contents():
    holders = [image.name for image in bpy.data.images if image.source != "VIEWER"]
    return bpy.data.objects.keys(), bpy.data.meshes.keys(), holders, threading.active_count()


class Import:
    """Of a PLY, a bad file, and an archive that is held once it is unpacked."""

    NAMES = ("a.ply", "bad.ply", "b.zip")

    def __init__(self, window, folder):
        self.window, self.folder, self.temporary = window, folder, folder / "temporary"
        self.temporary.mkdir()
        (folder / "bad.ply").write_bytes(b"ply\n")
        with zipfile.ZipFile(folder / "b.zip", "w") as archive:
            archive.write(write_ply(folder / "a.ply", random_splats(size=0.08)), "b.ply")
        window.clear()
        window.push_undo()
        window.run(hold_reading, "b.ply", str(self.temporary))
        self.before = window.run(contents)

    def drop(self, names=NAMES, **options):
        """Calls what Blender calls for a drop."""
        options |= {"directory": str(self.folder), "files": [{"name": name} for name in names]}
        self.window.run(lambda: bpy.ops.import_scene.splats("INVOKE_DEFAULT", True, **options))
        self.wait_until_held()

    def browse(self):
        start_browser(self.window, "splats_browse")
        confirm(self.window, self.folder / "b.zip")
        self.wait_until_held()

    def wait_until_held(self):
        self.window.wait_until(lambda: any(self.temporary.glob("*/held")))

    def assert_left_nothing(self):
        assert self.window.run(contents) == self.before and not any(self.temporary.iterdir())
        self.window.wait_until(lambda: bar_length(self.window) < 50)


@pytest.fixture
def importing(window, tmp_path):
    yield Import(window, tmp_path)
    window.run(release)


@pytest.mark.parametrize("reference", [False, True])
def test_escape_takes_back_the_files_that_an_import_has_read(window, importing, reference):
    importing.drop(reference=reference)
    window.wait_until(lambda: bar_length(window) > 100)
    window.key("Escape")
    importing.assert_left_nothing()


def test_a_long_import_shows_its_files_and_tells_of_the_bad_one_in_one_undo_step(window, importing):
    importing.drop(up_axis="-Y")
    window.run(release)
    window.settle()
    window.key("Escape")  # the pop-up
    said = window.run(lambda: bpy.context.active_operator.properties.reported)
    assert said.count("WARNING Imported") == 3 and "Cannot import bad.ply" in window.read_console()
    window.run(lambda: setattr(bpy.context.space_data, "show_region_hud", False))
    window.set_view(look_at((2.4, -3, 1.2)))
    assert_shows(window, [Placed(random_splats(size=0.08), UPRIGHT)] * 2)
    window.key("ctrl+z")
    importing.assert_left_nothing()


def test_a_long_import_from_the_file_browser_stops_or_can_be_adjusted(window, importing):
    importing.browse()
    window.key("Escape")
    importing.assert_left_nothing()

    importing.browse()
    window.run(release)
    window.settle()
    assert window.run(lambda: any(region.type == "HUD" and region.width > 1 for region in bpy.context.area.regions))
    window.run(lambda: setattr(bpy.context.active_operator, "up_axis", "-X"))
    window.run(lambda: bpy.ops.ed.undo_redo("EXEC_DEFAULT", True))
    (matrix,) = window.run(lambda: [obj.matrix_world for obj in bpy.data.objects])
    assert tuple(np.rint(matrix[2, :3])) == (-1, 0, 0)
    window.key("ctrl+z")
    importing.assert_left_nothing()


def test_loading_a_file_stops_an_import(window, importing, tmp_path):
    path = str(tmp_path / "empty.blend")
    window.run(lambda: bpy.ops.wm.save_as_mainfile(filepath=path, copy=True))
    importing.drop(reference=True)
    window.run(lambda: bpy.ops.wm.open_mainfile(filepath=path), viewport=None)
    window.settle()
    importing.assert_left_nothing()


def test_disabling_the_extension_stops_an_import(window, importing):
    importing.drop(reference=True)
    window.run(lambda: bpy.ops.preferences.addon_disable(module=PACKAGE), viewport=None)
    window.settle()
    importing.assert_left_nothing()


def test_closing_its_window_stops_an_import(window, importing):
    path = str(importing.folder / "b.zip")

    def in_second_window(act):
        second = bpy.context.window_manager.windows[1]
        with bpy.context.temp_override(window=second, area=second.screen.areas[0]):
            act()

    window.run(lambda: bpy.ops.wm.window_new())
    window.settle()
    window.run(in_second_window, lambda: bpy.ops.import_scene.splats("INVOKE_DEFAULT", filepath=path), viewport=None)
    importing.wait_until_held()
    window.run(in_second_window, lambda: bpy.ops.wm.window_close(), viewport=None)
    window.settle()
    importing.assert_left_nothing()
