"""Keeps a moving view within the frame budget, and brings the full picture once it rests."""

import time

import bpy

from ..data.extension import preferences
from ..render.detail import FULL, Governor
from ..render.device.read_back import wait_for_gpu
from ..render.renderer import Frame, Picture, Renderer

REST = 0.15  # seconds without a change, after which a view counts as resting


class Pacer:
    """One viewport region's picture."""

    def __init__(self) -> None:
        self.picture: Picture | None = None
        self._governor = Governor()
        self._changed_at = -REST

    @property
    def is_coarse(self) -> bool:
        return self.picture is not None and self.picture.detail != FULL

    def update(self, renderer: Renderer, frame: Frame, is_driven: bool, started: float) -> Picture:
        """`is_driven`: something such as a drag or playback is about to change the frame again.

        `started` is when Blender began this redraw, since on a slow GPU that alone outlasts REST.
        """
        is_resting = started - self._changed_at >= REST
        is_same = self.picture is not None and self.picture.shows(frame)
        if self.picture and is_same and not (self.is_coarse and is_resting):
            return self.picture
        budget = preferences().frame_budget / 1000
        is_moving = not is_same and (is_driven or not is_resting)
        detail = self._governor.while_moving(budget) if is_moving else FULL
        before = time.perf_counter()
        self.picture = renderer.render(frame, detail, self.picture)
        wait_for_gpu(renderer.device)
        if not is_same:
            self._changed_at = time.perf_counter()
        self._governor.record(detail, time.perf_counter() - before, budget)
        return self.picture


def is_driven(context: bpy.types.Context) -> bool:
    modal = (operator.bl_idname for operator in context.window.modal_operators)
    return context.screen.is_animation_playing or any(name.startswith(("VIEW3D_", "TRANSFORM_")) for name in modal)
