"""The extension's surroundings: its preferences, and Blender's libraries."""

import bpy

EXTENSION = __package__.removesuffix(".addon.data")


def expose_bundled_libraries() -> None:
    """The wheel keeps OpenImageIO and pxr off the path until asked."""
    if hasattr(bpy.utils, "expose_bundled_modules"):
        bpy.utils.expose_bundled_modules()


def preferences() -> bpy.types.AddonPreferences:
    return bpy.context.preferences.addons[EXTENSION].preferences
