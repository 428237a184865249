"""Draws the splats many times over the lens and the shutter.

The engine blurs the meshes but gives one depth for a pixel, so each sample is cut by our own depth of the meshes.
"""

from collections.abc import Generator
from dataclasses import replace
from typing import NamedTuple

import bpy
import numpy as np

from ..data.extension import session
from ..render.passes.exposure import Exposure, Solids
from ..render.routes import Part, works
from ..render.triangles import Triangles
from ..scene.props import Kind, Prop
from ..viewport.live_shadows import seen_through
from .bands import read_texture
from .samples import row_duration, samples_of
from .splat_layer import SplatLayer, depth_of
from .takes import Take


class Exposed(NamedTuple):
    """Pictures in halves, as a `SplatLayer` gives them."""

    behind: np.ndarray  # the mean of the samples that show no mesh
    front: np.ndarray | None  # the sum of those that show one, where the take is blurred and has meshes
    shares: np.ndarray  # the meshes' in the pixel; then, of the rest, what holdouts leave and what passes there


def _shares(band: np.ndarray, _rows: slice) -> np.ndarray:
    mesh, rest, unheld, passed = band.transpose(2, 0, 1)
    return np.dstack([mesh, unheld / np.maximum(rest, 1e-12), passed / np.maximum(unheld, 1e-12)])


def exposed(
    take: Take, view: str, scene: bpy.types.Scene, layer: SplatLayer, blocker: Triangles | None
) -> Generator[None, None, Exposed | None]:
    """None where one sharp picture will do. `layer` is that of the shutter's middle. It yields after each sample."""
    drawing = session().drawing
    drawing.prepare([], drawing.budget.stride)  # which checks the GPU
    if not (take.is_blurred or take.has_holdouts) or not layer.groups:
        return None
    if not works(Part.EXPOSURE, drawing.renderer.broken):
        return None
    exposure = Exposure(
        drawing.device, layer.camera.size, layer.ceiling, row_duration(scene) if take.moments[1:] else 1
    )
    blockers, has_front = [Prop(blocker, np.eye(4)[None], Kind.HOLDOUT, ())] if blocker else [], False
    layer = replace(layer)
    for sample in samples_of(take, view, scene):
        moment = take.at(sample.time)
        layer.groups, layer.camera = moment.groups, sample.seen_by(moment.cameras[view])
        layer.shadows = seen_through(moment.shadows, layer.camera)
        holdouts, meshes = ([prop for prop in moment.props if (prop.kind == Kind.HOLDOUT) == is_it] for is_it in (1, 0))
        solids = Solids(*(depth_of(props, sample.jittered(layer.camera)) for props in (meshes, holdouts, blockers)))
        exposure.add(layer.picture(solids.holdouts).texture, solids, sample.times, is_front=False)
        if solids.meshes and take.is_blurred:
            exposure.add(layer.picture(solids.meshes).texture, solids, sample.times, is_front=True)
            has_front = True
        yield
    rest = read_texture(exposure.shares, layer.border, lambda band, _: band[..., 1:2], np.float32)
    return Exposed(
        read_texture(exposure.behind, layer.border, lambda band, rows: band / np.maximum(rest[rows], 1e-12)),
        read_texture(exposure.front, layer.border, lambda band, _: band) if has_front else None,
        read_texture(exposure.shares, layer.border, _shares),
    )
