"""Draws a view layer's splats: the one path behind both the viewport and `api.render`."""

from __future__ import annotations

import math
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from ..core.appearance import CROP, MAX_DRAWN_DEGREE
from ..render.detail import FULL, Detail
from ..render.device.programs import CompileError
from ..render.device.state import Device
from ..render.device.textures import GpuMemoryError
from ..render.inputs import COPY, NO_HIGHLIGHT, Group
from ..render.renderer import Frame, Picture, Renderer
from ..render.routes import Part
from ..render.store.marks import Marks
from ..render.store.upload import Upload
from ..scene.frame_cache import FrameCache
from ..scene.geometry_cache import GeometryCache
from ..scene.mark_cache import MarkCache
from ..scene.placement import Placement
from ..scene.snapshot import Snapshot
from . import gpu_health
from .gpu_budget import Budget, Demand, bytes_needed, stride_within

T = TypeVar("T")

_NOTICE_SECONDS = 30


def groups_of(
    shown: Mapping[Upload, Sequence[Placement]], marks_of: Callable[[Placement], Marks | None] = lambda _: None
) -> list[Group]:
    """Equal splats share an upload, whatever is selected or hidden in each."""
    packed = defaultdict(list)
    for upload, placements in shown.items():
        for each in placements:
            packed[upload, marks_of(each)].append(each.packed)

    def group(upload: Upload, marks: Marks | None) -> Group:
        copies, crops = map(b"".join, zip(*packed[upload, marks], strict=True))
        return Group(upload, np.frombuffer(copies, COPY), np.frombuffer(crops, CROP), marks=marks)

    return [group(*pair) for pair in packed]


def sentences_on(problems: Mapping[str, str]) -> list[str]:
    return [f"Cannot show {name}: {cause}." for name, cause in problems.items()]


def demand_of(groups: Sequence[Group]) -> Demand:
    demand: dict[Upload, int] = defaultdict(int)
    for group in groups:
        demand[group.upload] += len(group.copies)
    return dict(demand)


class Drawing:
    def __init__(self) -> None:
        self.device = Device()
        self.frames = FrameCache(lambda upload: bytes_needed([{upload: 0}]))
        self.uploads = GeometryCache(partial(Upload, self.device), MAX_DRAWN_DEGREE, self.frames)
        self.marks = MarkCache()
        self.renderer, self.budget = Renderer(self.device), Budget()
        self._checked_at: float | None = None

    def marked_groups(
        self, snapshot: Snapshot, shown: Mapping[Upload, Sequence[Placement]], highlight: tuple = NO_HIGHLIGHT
    ) -> list[Group]:
        """Without the hidden splats."""

        def marks_of(placement: Placement) -> Marks | None:
            marks = self.marks.of(snapshot, placement)
            return marks if marks and (marks.has_hidden or highlight != NO_HIGHLIGHT) else None

        return [replace(each, highlight=highlight) if each.marks else each for each in groups_of(shown, marks_of)]

    def groups_as_loaded(self, snapshot: Snapshot, placements: Sequence[Placement]) -> list[Group]:
        """Thinned as the viewports are, or the splats would be uploaded again."""
        groups = self.marked_groups(snapshot, self.uploads.of(snapshot, placements)[0])
        return [replace(group, stride=self.budget.stride) for group in groups]

    def check_gpu(self) -> frozenset[Part]:
        self.device.forget_failures()
        return self._follow(gpu_health.check(self.device))

    def _follow(self, verdict: gpu_health.Verdict) -> frozenset[Part]:
        broken, self.renderer.costs = verdict
        if broken and broken != self.renderer.broken:
            print("Splat Layout:", *gpu_health.sentences(broken))
        self._checked_at, self.renderer.broken = time.monotonic(), broken
        return broken

    def prepare(self, views: Sequence[Demand], stride: int) -> None:
        """Call before drawing any of the views."""
        if self._checked_at is None:
            self._follow(gpu_health.remembered() or gpu_health.check(self.device))
        if stride != self.budget.stride:
            self.renderer.release()  # it would keep buffers of up to twice the size
        self.budget.make_room(views, stride)

    def prepared(self, groups: Sequence[Group], other_views: Sequence[Demand] = ()) -> list[Group]:
        """Thinned as far as they must be to fit beside the other views."""
        views = [demand_of(groups), *other_views]
        self.prepare(views, stride := stride_within(views, self.budget.ceiling))
        return [replace(group, stride=stride) for group in groups]

    def _thinning_notice(self) -> str:
        if self.budget.ceiling < math.inf:
            return f"Showing 1 in {self.budget.stride} splats, until the GPU has more memory free."
        return f"Showing 1 in {self.budget.stride} splats, to fit the GPU memory set in Splat Layout's preferences."

    def notices(self) -> list[str]:
        """What the user should know about a picture made from prepared groups."""
        lines, broken = [self._thinning_notice()] if self.budget.stride > 1 else [], self.renderer.broken
        is_news = self._checked_at is not None and time.monotonic() < self._checked_at + _NOTICE_SECONDS
        if is_news and broken and not broken & {Part.DRAWING, Part.COMPOSITE}:  # those raise
            lines.append(gpu_health.one_line(broken))
        return lines

    def persistently(self, draw: Callable[[], T]) -> T:
        """Tries again with less while the GPU refuses memory, and with simpler passes after one fails to compile."""
        while True:
            try:
                return draw()
            except GpuMemoryError:
                if not self.budget.note_refusal():
                    raise
            except CompileError:
                known = self.renderer.broken
                if self._follow(gpu_health.check(self.device)) == known:
                    raise
            self.renderer.release()

    def picture_of(self, snapshot: Snapshot, empty: Frame, detail: Detail) -> Picture:
        """The frame with the snapshot's splats."""

        def draw() -> Picture:
            frame = replace(empty, groups=self.prepared(groups))
            self.renderer.load(frame, with_levels=detail != FULL)
            return self.renderer.render(frame, detail)

        shown, problems = self.uploads.of(snapshot, snapshot.shown_in(None))
        for sentence in sentences_on(problems):
            print("Splat Layout:", sentence)
        groups = self.marked_groups(snapshot, shown)
        self.budget.forget_refusals()  # a script can wait for the best picture that fits now
        picture = self.persistently(draw)
        if self.budget.stride > 1:
            print("Splat Layout:", self._thinning_notice())
        return picture
