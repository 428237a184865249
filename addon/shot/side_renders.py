"""Cheap renders of a copy of the scene, for what its own render cannot tell."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import bpy

from ..data.overrides import scratch
from ..formats.exr import Dump
from . import relay, results


@contextmanager
def bare_copy(scene: bpy.types.Scene) -> Iterator[bpy.types.Scene]:
    """It renders every view layer, and does nothing more to them."""
    with scratch(scene) as copy:
        render, copy.cycles.use_denoising = copy.render, False
        render.use_compositing = render.use_sequencer = render.use_stamp = render.use_freestyle = False
        render.use_single_layer = False
        yield copy


def passes_of(copy: bpy.types.Scene, path: Path) -> dict[str, Dump]:
    """By view."""
    results.render(copy)
    return relay.taken(copy, path)


def on_opaque_film(scene: bpy.types.Scene, path: Path) -> dict[str, Dump]:
    """There only holdouts lower the alpha. The same samples give the same edges, but no light need bounce."""
    with bare_copy(scene) as copy:
        copy.render.film_transparent = copy.eevee.use_raytracing = copy.eevee.use_shadows = False
        copy.cycles.max_bounces = 0
        return passes_of(copy, path)
