"""Keeps a moving view within the frame budget, and brings the full picture once it rests."""

import time
import weakref
from collections.abc import Callable
from dataclasses import replace

import bpy

from ..data.extension import preferences
from ..render.detail import FULL, Governor
from ..render.device.read_back import wait_for_gpu
from ..render.passes.occluders import Occluders
from ..render.renderer import Frame, Picture, Renderer
from ..render.store.upload import Upload

REST = 0.15  # seconds without a change, after which a view counts as resting
_DRIVEN_RESTS = 10  # a pause in a drag or in playback is soon over, and the picture would flicker


class Pacer:
    """One viewport region's picture."""

    def __init__(self) -> None:
        self.picture: Picture | None = None
        self._governor = Governor()
        self._changed_at = -REST
        self._revision: object = None
        self._uploads: weakref.WeakKeyDictionary[Upload, object] = weakref.WeakKeyDictionary()  # as last drawn
        self.has_partial_depth = False  # only where the scene's bounds say that it matters
        self._is_settling = False  # nothing is new but that the whole depth replaces a part

    @property
    def is_coarse(self) -> bool:
        return self.picture is not None and self.picture.is_coarse

    @property
    def is_provisional(self) -> bool:
        return self.picture is not None and (self.is_coarse or self.has_partial_depth)

    def _is_resting(self, is_driven: bool, now: float) -> bool:
        return now - self._changed_at >= REST * (_DRIVEN_RESTS if is_driven else 1)

    def with_depth(
        self, frame: Frame, read: Callable[[bool], Occluders | None], revision: object, is_driven: bool, started: float
    ) -> Frame:
        """Call before `update`. `read` is told whether the view moves, and `revision` changes with the scene."""
        picture, was_partial = self.picture, self.has_partial_depth
        is_resting = self._is_resting(is_driven, started)
        is_same = picture is not None and (picture.signature, self._revision) == (frame.signature, revision)
        if picture and is_same and was_partial and not is_resting:
            return replace(frame, occluders=picture.occluders)
        self._revision, self._is_settling = revision, is_same and was_partial
        self.has_partial_depth = not is_same and (is_driven or not is_resting)
        if picture and picture.occluders and self._is_settling:
            picture.occluders = picture.occluders.trimmed()  # as the whole depth is, so that the two can be equal
        return replace(frame, occluders=read(self.has_partial_depth))

    def update(
        self,
        renderer: Renderer,
        frame: Frame,
        is_driven: bool,
        started: float,
        walls_for: Callable[[Occluders | None], Occluders | None] = lambda depth: depth,
    ) -> Picture:
        """`is_driven`: something such as a drag or playback is about to change the frame again.

        `started` is when Blender began this redraw, since on a slow GPU that alone outlasts REST.
        A new picture is drawn against what `walls_for` makes of the frame's depth.
        """
        is_resting = self._is_resting(is_driven, started)
        is_shown = self.picture is not None and self.picture.shows(frame)
        if self.picture and is_shown and not (self.is_coarse and is_resting):
            if self.has_partial_depth:
                self.picture.occluders = frame.occluders  # the next read overwrites the older ones
            return self.picture
        is_same = is_shown or self._is_settling
        budget = preferences().frame_budget / 1000
        is_moving = not is_same and (is_driven or not is_resting)
        detail = self._governor.while_moving(budget) if is_moving else FULL
        # Splats that change in every frame would never repay their levels, unless they come again, as a sequence's do.
        lasting = [group for group in frame.groups if self._uploads.get(group.upload) is group.upload.identity]
        self._uploads.update({group.upload: group.upload.identity for group in frame.groups})
        renderer.load(frame)
        renderer.load(replace(frame, groups=lasting), with_levels=detail != FULL)
        before = time.perf_counter()
        drawn = replace(frame, occluders=walls_for(frame.occluders))
        self.picture = renderer.render(drawn, detail, self.picture, is_hurried=is_moving)
        self.picture.occluders = frame.occluders
        if not is_moving:  # a moving view can't afford a second wait, and goes by its cost
            wait_for_gpu(renderer.device)
            self._governor.calibrate(self.picture.cost, time.perf_counter() - before)
        if not is_same:
            self._changed_at = time.perf_counter()
        self._governor.record(detail, self.picture.cost, budget)
        return self.picture


def is_driven(context: bpy.types.Context) -> bool:
    modal = (operator.bl_idname for operator in context.window.modal_operators)
    return context.screen.is_animation_playing or any(name.startswith(("VIEW3D_", "TRANSFORM_")) for name in modal)
