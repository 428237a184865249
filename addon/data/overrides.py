"""Changing Blender's settings for a while."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy

from .animation import keyed_curves


def _curves_on(owner: Any, name: str) -> list[bpy.types.FCurve]:
    data = getattr(owner.id_data, "animation_data", None)
    curves = [*keyed_curves(owner.id_data), *data.drivers] if data else []
    return [curve for curve in curves if curve.data_path.endswith(name) and curve.data_path == owner.path_from_id(name)]


@contextmanager
def changed(owner: Any, **values: Any) -> Iterator[None]:
    with ExitStack() as undo:
        for name, value in values.items():
            for curve in _curves_on(owner, name):  # or the render would put the animated value back
                undo.callback(setattr, curve, "mute", curve.mute)
                curve.mute = True
            before = getattr(owner, name)
            if before != value:
                is_view = hasattr(before, "copy") and not isinstance(before, bpy.types.ID)  # as a vector is
                undo.callback(setattr, owner, name, before.copy() if is_view else before)
                setattr(owner, name, value)
        yield


@contextmanager
def with_engine(scene: bpy.types.Scene, engine: str) -> Iterator[None]:
    try:
        with changed(scene.render, engine=engine):
            yield
    finally:
        # Blender 4.x marks a link from a pass that the other engine lacks as invalid, until the node is next touched.
        for node in getattr(getattr(scene, "node_tree", None), "nodes", ()):
            if node.type == "R_LAYERS":
                node.mute = node.mute


@contextmanager
def scratch(scene: bpy.types.Scene) -> Iterator[bpy.types.Scene]:
    """A copy to save images with. Changing a scene's file format also changes settings that depend on it."""
    copy = scene.copy()
    try:
        copy.animation_data_clear()
        yield copy
    finally:
        bpy.data.scenes.remove(copy)


def set_format(scene: bpy.types.Scene, file_format: str, **settings: Any) -> None:
    image = scene.render.image_settings
    if hasattr(image, "media_type"):
        image.media_type = "MULTI_LAYER_IMAGE" if file_format == "OPEN_EXR_MULTILAYER" else "IMAGE"
    image.file_format = file_format  # type: ignore[assignment]
    for name, value in settings.items():
        setattr(image, name, value)


@contextmanager
def saving_as(scene: bpy.types.Scene, file_format: str, **settings: Any) -> Iterator[None]:
    """For the Render Result, which only the scene that rendered it can save."""
    image = scene.render.image_settings
    # In the order of restoring: each can change those after it.
    names = ("media_type", "file_format", "color_mode", "color_depth", "color_management", *settings)
    places: list[tuple[Any, str]] = [(image, name) for name in names if hasattr(image, name)]
    if image.color_management == "OVERRIDE":
        places.append((image.linear_colorspace_settings, "name"))
    places.append((scene.render, "filepath"))
    video = scene.render.ffmpeg  # Blender 4.2 puts a preset there on the way back to a video format
    if scene.render.is_movie_format:
        places += [(video, prop.identifier) for prop in video.bl_rna.properties if not prop.is_readonly]
    before = [getattr(*place) for place in places]
    try:
        set_format(scene, file_format, **settings)
        yield
    finally:
        for place, value in zip(places, before, strict=True):
            if getattr(*place) != value and (value != "" or place[1] == "filepath"):  # "" is a menu with no choice
                setattr(*place, value)
