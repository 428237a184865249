"""Encodes finished frames with Blender's sequencer."""

from collections.abc import Sequence
from pathlib import Path

import bpy

from .overrides import scratch


def encode(scene: bpy.types.Scene, frames: Sequence[Path], first: int, path: Path) -> None:
    """With the scene's own codec settings and sound. `first` is the first frame's number."""
    with scratch(scene) as copy:
        editor = copy.sequence_editor_create()
        strips = editor.strips if hasattr(editor, "strips") else editor.sequences
        for strip in strips:
            strip.mute = strip.mute or strip.type != "SOUND"
        channel = max((strip.channel for strip in strips), default=0) + 1
        pictures = strips.new_image("Frames", str(frames[0]), channel, first)
        for frame in frames[1:]:
            pictures.elements.append(frame.name)

        probe = bpy.data.images.load(str(frames[0]))
        render = copy.render
        render.resolution_x, render.resolution_y = probe.size
        bpy.data.images.remove(probe)
        render.resolution_percentage, render.dither_intensity = 100, 0
        render.use_border = render.use_stamp = render.use_compositing = render.use_file_extension = False
        render.use_sequencer, render.filepath = True, str(path)
        copy.frame_start, copy.frame_end, copy.frame_step = first, first + len(frames) - 1, 1
        # The frames are display values already.
        render.image_settings.color_management = "FOLLOW_SCENE"
        copy.display_settings.display_device = copy.sequencer_colorspace_settings.name = "sRGB"
        view = copy.view_settings
        view.view_transform, view.look, view.exposure, view.gamma, view.use_curve_mapping = (
            "Standard",
            "None",
            0,
            1,
            False,
        )
        if hasattr(view, "use_white_balance"):
            view.use_white_balance = False
        bpy.ops.render.render(animation=True, scene=copy.name)
