"""Drives a file browser that is a window of its own."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import bpy


def browser():
    places = ((each, area) for each in bpy.context.window_manager.windows for area in each.screen.areas)
    found = [{"window": each, "area": area} for each, area in places if area.type == "FILE_BROWSER"]
    return found[0] if found and found[0]["area"].spaces.active.params else None


def is_open():
    return bool(browser())


def count_windows():
    return len(bpy.context.window_manager.windows)


def start_browser(window, operator):
    """Returns the folder in which the browser opens."""
    window.run(lambda: getattr(bpy.ops.import_scene, operator)("INVOKE_DEFAULT"))
    window.wait_until(lambda: window.run(is_open, viewport=None))
    assert window.run(count_windows) == 2
    return Path(window.run(lambda: browser()["area"].spaces.active.params.directory.decode()))


def confirm(window, path):
    def execute():
        with bpy.context.temp_override(**browser()):
            params = bpy.context.space_data.params
            params.directory, params.filename = str(path.parent).encode(), path.name
            bpy.ops.file.execute()

    window.run(execute, viewport=None)
    window.wait_until(lambda: window.run(count_windows) == 1)
