"""Shows the image Splat Render wherever Blender would show its Render Result."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import bpy
from bpy.app.handlers import persistent

from ..data.extension import session
from ..data.overrides import changed
from . import output


def _splat_render() -> bpy.types.Image | None:
    return bpy.data.images.get((output.IMAGE_NAME, None))


def _editors(screens: Iterable[bpy.types.Screen]) -> list[bpy.types.Area]:
    """Those that show either image."""
    ours = _splat_render()
    areas = (area for screen in screens for area in screen.areas if area.type == "IMAGE_EDITOR")
    return [
        area
        for area in areas
        if (image := area.spaces.active.image) and (image == ours or image.type == "RENDER_RESULT")
    ]


def _put(image: bpy.types.Image | None) -> None:
    for area in _editors(bpy.data.screens) if image else []:
        area.spaces.active.image = image
        area.tag_redraw()


def is_current() -> bool:
    """Whether the last render was ours."""
    image = _splat_render()
    return image is not None and image.session_uid == session().last_render


def show() -> None:
    """In the editors that are open."""
    if image := _splat_render():
        session().last_render = image.session_uid
        if not bpy.app.background:
            output.mark_unchanged(image)
        _put(image)


def hand_back() -> None:
    """Blender knows its render view only by the Render Result in it, and would take over one more editor."""
    _put(next((image for image in bpy.data.images if image.type == "RENDER_RESULT"), None))


@contextmanager
def left_alone() -> Iterator[None]:
    """For all renders of a job but the first. Each would raise the render's window, or stack one more full screen."""
    preferences = bpy.context.preferences
    with changed(preferences, is_dirty=True), changed(preferences.view, render_display_type="NONE"):
        yield


def toggle() -> None:
    hand_back()
    bpy.ops.render.view_show("INVOKE_DEFAULT")
    show()


def open_result(context: bpy.types.Context) -> None:
    if context.window and not bpy.app.background and not _editors([context.window.screen]):
        toggle()
    else:
        show()


@persistent
def _forget(*_: object) -> None:
    """As Blender's Render Result, its pixels are not kept in the .blend."""
    if (image := _splat_render()) and output.is_unsaved(image):
        hand_back()
        bpy.data.images.remove(image)


HANDLERS = {"load_post": _forget}
