"""Builds the scene that `./dev view` shows. Runs inside Blender, with a window or without."""

from pathlib import Path
from types import ModuleType

import bpy

from tools.install import install


def _add_statue() -> None:
    bpy.ops.mesh.primitive_cube_add(size=0.6, location=(1.15, 0.0, 0.2), rotation=(0, 0, 0.5))
    bpy.ops.mesh.primitive_monkey_add(size=0.6, location=(1.15, 0.0, 0.72), rotation=(-0.2, 0, 0.5))


def build_scene(archive: str, file: str, with_statue: bool) -> ModuleType:
    """Leaves the splats active, and returns the extension's `api`."""
    bpy.context.preferences.view.show_splash = False
    api = install(Path(archive))
    if bpy.app.background:  # in a window, the import hides the cube
        bpy.data.objects.remove(bpy.data.objects["Cube"])
    if with_statue:
        _add_statue()
    bpy.ops.import_scene.splats(filepath=file)  # type: ignore[attr-defined]
    bpy.ops.ed.undo_push(message="Open splats")
    return api
