"""Installs the built zip into the running Blender, as a user would."""

import importlib
from pathlib import Path
from types import ModuleType

PACKAGE = "bl_ext.user_default.splat_layout"


def install(archive: Path) -> ModuleType:
    """Returns the extension's `api`. Set BLENDER_USER_RESOURCES first, to spare the user's own profile."""
    import bpy

    bpy.ops.extensions.package_install_files(filepath=str(archive), repo="user_default", enable_on_install=True)
    return importlib.import_module(f"{PACKAGE}.addon.api")
