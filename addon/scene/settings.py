"""The way to the extension's preferences."""

import bpy

EXTENSION = __package__.removesuffix(".addon.scene")


def preferences() -> bpy.types.AddonPreferences:
    return bpy.context.preferences.addons[EXTENSION].preferences
