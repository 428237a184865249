"""A view layer's splats as the stand-ins' own cameras see them. Pictures and depths have their bottom row first."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from ...data.extension import preferences, session
from ...render.depth_search import bracket, depth_at, whole_span
from ...render.detail import FULL, Detail
from ...render.inputs import Camera, Group
from ...render.passes.occluders import Occluders
from ...render.renderer import Frame, Renderer
from ...render.routes import Part, works
from ...viewport.drawing import demand_of
from ...viewport.live_shadows import Plan, seen_through
from ..pixels import mean_in_light

T = TypeVar("T")

_WORTH_MERGING = 200_000  # splats


class _Thorough(Detail):
    """A tile is finished by the mean of its 16 pixels, which would leave one of them up to 3% open."""

    opaque = FULL.opaque / 16


# Merged splats stand in for those under a pixel, which in a small picture are most.
ROUGH = Detail(0.6, may_shrink=False)
THOROUGH, _SEARCHED = _Thorough(0), _Thorough(ROUGH.coarseness, may_shrink=False)


@dataclass(eq=False)
class Scan:
    groups: Sequence[Group]
    shadows: Plan | None = None
    over_shutter: Sequence["Scan"] = ()  # where the splats move meanwhile

    def unshadowed(self) -> "Scan":
        return Scan(self.groups, None, [each.unshadowed() for each in self.over_shutter])

    def unshaded(self) -> "Scan":
        """For opacity alone."""
        groups = [replace(group, copies=group.copies.copy()) for group in self.groups]
        for group in groups:
            group.copies["bands"] = 0
        return Scan(groups)

    def thin_when_small(self) -> "Scan":
        """A splat is at least a pixel wide, so a small picture would otherwise close a sieve."""
        scan = self.unshaded()
        for group in scan.groups:
            group.copies["antialiased"] = 1
        return scan

    def _drawn(self, camera: Camera, detail: Detail, draw: Callable[[Renderer, Frame], T]) -> T:
        drawing, frame = session().drawing, Frame(self.groups, camera, None, preferences().sort)

        def attempt() -> T:
            drawing.prepare([demand_of(self.groups)], stride=1)
            drawing.renderer.load(frame, with_levels=detail.tolerance > 0 and frame.count > _WORTH_MERGING)
            return draw(drawing.renderer, frame)

        return drawing.persistently(attempt)

    def picture(self, camera: Camera, before: np.ndarray | None = None, detail: Detail = FULL) -> np.ndarray:
        """Premultiplied, of the splats that are nearer than the depths `before`."""
        if self.over_shutter:
            return mean_in_light(each.picture(camera, before, detail) for each in self.over_shutter)
        walls = None if before is None else Occluders(before.astype(np.float32), from_depth_buffer=False).trimmed()

        def draw(renderer: Renderer, frame: Frame) -> np.ndarray:
            shadows = seen_through(self.shadows, camera) if works(Part.SHADOWS, renderer.broken) else None
            return renderer.render(replace(frame, occluders=walls, shadows=shadows), detail).read()[::-1]

        return self._drawn(camera, detail, draw)

    def depth(
        self, camera: Camera, opacity: float | np.ndarray, pixels: float, span: np.ndarray | None = None
    ) -> np.ndarray:
        """Where they have passed that opacity by at most so many `pixels`' width. Infinite where they do not."""
        levels, precision = whole_span(camera) if span is None else span, pixels * camera.pixel_width
        _, far = self.unshaded()._drawn(
            camera, _SEARCHED, lambda renderer, frame: bracket(renderer, frame, _SEARCHED, levels, precision, opacity)
        )
        return np.where(far < levels[1], depth_at(camera, far), np.inf)
