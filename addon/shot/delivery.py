"""Hands the merged layers to Blender as a render's own, so that its compositor, sequencer and burn-in act on them."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import partial

import bpy
import numpy as np

from ..data.overrides import changed
from . import relay
from .bands import bands_of
from .developing import Developed
from .errors import ShotError
from .survey import Key, key_of

Frame = Mapping[Key, Mapping[str, Mapping[str, Developed]]]  # by shot, view layer and view

_AS_RENDERED = "RenderTime", "Memory", "Note"  # metadata that Blender would take from the delivery


def _hand_over(frame: Frame, engine: bpy.types.RenderEngine, depsgraph: bpy.types.Depsgraph) -> None:
    key, layer = key_of(engine, depsgraph), depsgraph.view_layer.name
    if layer not in frame.get(key, {}):
        raise ShotError(f"Blender asks for frame {key[1]:g} of {key[0]}, which its dry run did not")
    for view, developed in frame[key][layer].items():
        engine.active_view_set(view)
        width, height = developed.size
        for name, (letters, _) in developed.passes.items():
            engine.add_pass(name, len(letters), letters, layer=layer)
        for rows, _ in bands_of(developed.size):
            tile = engine.begin_result(0, height - rows.stop, width, rows.stop - rows.start, layer=layer, view=view)
            for each in tile.layers[0].passes:
                if each.name in developed.passes:
                    each.rect.foreach_set(
                        np.ascontiguousarray(developed.passes[each.name][1](rows)[::-1], np.float32).ravel()
                    )
            engine.end_result(tile)
        for name, value in developed.metadata.items():
            if "." in name or "/" in name or name in _AS_RENDERED:  # the first are the engine's, as Cryptomatte's are
                engine.get_result().stamp_data_add_field(name, value)


def _stamping(render: bpy.types.RenderSettings, time: str | None) -> AbstractContextManager:
    """Blender would burn in the time of the delivery, so the engine's goes into the note, which stands below it."""
    if not (render.use_stamp and time):
        return nullcontext()
    lines = ["RenderTime " * render.use_stamp_labels + time, *[render.stamp_note_text] * render.use_stamp_note]
    return changed(render, use_stamp_render_time=False, use_stamp_note=True, stamp_note_text="\n".join(lines))


def deliver(scene: bpy.types.Scene, relayed: Sequence[bpy.types.Scene], frame: Frame) -> None:
    """The scene's Render Result then holds the finished frame."""
    passes = {
        (key[0], layer): {name: letters for name, (letters, _) in next(iter(views.values())).passes.items()}
        for key, layers in frame.items()
        for layer, views in layers.items()
    }
    with ExitStack() as stack:
        for shot in relayed:
            made = (
                each
                for key in frame
                if key[0] == shot.name_full
                for views in frame[key].values()
                for each in views.values()
            )
            stack.enter_context(_stamping(shot.render, next((each.metadata.get("RenderTime") for each in made), None)))
        relay.render(scene, relayed, partial(_hand_over, frame), passes)
