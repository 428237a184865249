"""Plays finished frames in Blender's sequencer, which alone can encode them as a video or pack two eyes into one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import bpy

from ..data import images
from ..data.overrides import scratch
from .results import view_paths


@contextmanager
def playing(scene: bpy.types.Scene, frames: Sequence[Path], first: int) -> Iterator[bpy.types.Scene]:
    """A copy of the scene that renders their display values unchanged, from the frame `first` on, with its sound."""
    with scratch(scene) as copy:
        editor = copy.sequence_editor_create()
        strips = editor.strips if hasattr(editor, "strips") else editor.sequences  # type: ignore[attr-defined]
        # From the first view's file, the strip finds the others.
        files = [frame if frame.exists() else next(iter(view_paths(scene, frame).values())) for frame in frames]
        pictures = strips.new_image(
            "Frames", str(files[0]), max((each.channel for each in strips), default=0) + 1, first
        )
        pictures.use_multiview = files[0] != frames[0]
        pictures.blend_type = "REPLACE"  # so the strips below give only their sound
        for file in files[1:]:
            pictures.elements.append(file.name)

        render, view = copy.render, copy.view_settings
        with images.opened(files[0]) as probe:
            render.resolution_x, render.resolution_y = probe.size
        render.resolution_percentage, render.dither_intensity, render.use_sequencer = 100, 0, True
        render.use_border = render.use_stamp = render.use_compositing = False
        copy.frame_start, copy.frame_end, copy.frame_step = first, first + len(frames) - 1, 1
        render.image_settings.color_management = "FOLLOW_SCENE"
        copy.display_settings.display_device = copy.sequencer_colorspace_settings.name = "sRGB"
        view.view_transform, view.look, view.exposure, view.gamma = "Standard", "None", 0, 1
        view.use_curve_mapping = False
        if hasattr(view, "use_white_balance"):
            view.use_white_balance = False
        yield copy
