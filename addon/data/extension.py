"""The extension's surroundings: its session, its preferences, and Blender's libraries."""

from typing import TYPE_CHECKING

import bpy

if TYPE_CHECKING:
    from ..session import Session
    from ..ui.preferences import Preferences

EXTENSION = __package__.removesuffix(".addon.data")
SESSION = "splat_layout_session"


def session() -> "Session":
    """Blender holds it, for as long as the extension is enabled."""
    return getattr(bpy.types.WindowManager, SESSION)


def preferences() -> "Preferences":
    return bpy.context.preferences.addons[EXTENSION].preferences


def expose_bundled_libraries() -> None:
    """The wheel keeps OpenImageIO and pxr off the path until asked."""
    if hasattr(bpy.utils, "expose_bundled_modules"):
        bpy.utils.expose_bundled_modules()
