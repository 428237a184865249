"""Clicking the same three points on two captures."""

from collections.abc import Collection

import bpy
import numpy as np

from ...scene import picking
from ...scene.snapshot import snapshot_of
from ..common.click_tool import ClickTool, draw_markers
from .similarity import is_triangle
from .stage import Stage

_COLOURS = {"red": (1.0, 0.15, 0.1), "green": (0.2, 1.0, 0.2), "blue": (0.2, 0.5, 1.0)}


class PairClicks(ClickTool):
    """Subclasses call `begin`, and give `clicked_all` and the property `refine`."""

    stage: Stage | None = None

    def clicked_all(self, context: bpy.types.Context, points: np.ndarray) -> set[str]:
        """`points` is (2, 3, 3): those on each capture."""
        raise NotImplementedError

    def begin(self, context: bpy.types.Context, captures: tuple[bpy.types.Object, bpy.types.Object]) -> None:
        self._hits: list[list[picking.Hit]] = [[], []]
        self.stage = Stage(context, captures)

    @property
    def _side(self) -> int:
        return self.stage.side if self.stage else 0

    def _show(self, side: int) -> None:
        assert self.stage
        self.stage.show(side)
        self.hit = None

    def hint(self, _context: bpy.types.Context) -> str:
        assert self.stage
        name, done = self.stage.captures[self._side].name, len(self._hits[self._side])
        if done == 3:
            task = f"{name} has its three points"
        else:
            which = "the same" if done < len(self._hits[1 - self._side]) else "a"
            task = f"Click {which} point on {name}: {done + 1} of 3, {list(_COLOURS)[done]}"
        refine = "on" if self.properties.refine else "off"
        return f"{task}   |   Tab: other capture   |   Backspace: take back   |   R: refine ({refine})"

    def ignored(self) -> Collection[bpy.types.Object]:
        assert self.stage
        return {each.owner for each in snapshot_of(bpy.context).placements} - {self.stage.captures[self._side]}

    def click(self, context: bpy.types.Context, hit: picking.Hit) -> set[str] | None:
        assert self.stage
        own, other = self._hits[self._side], self._hits[1 - self._side]
        if len(own) == 3 or any(np.array_equal(hit.location, each.location) for each in own):
            return None
        if len(own) == 2 and not is_triangle(np.array([each.location for each in (*own, hit)])):
            self.report({"WARNING"}, "The three points lie on one line. Click the third farther to the side.")
            return None
        own.append(hit)
        if len(own) + len(other) < 6:
            self._show(self._side if len(own) < len(other) else int(len(self._hits[1]) < len(self._hits[0])))
            return None
        self.stage.close(keeps_view=True)
        self.stage = None
        return self.clicked_all(context, np.array([[each.location for each in hits] for hits in self._hits]))

    def key(self, _context: bpy.types.Context, event: bpy.types.Event) -> None:
        if event.type == "TAB":
            self._show(1 - self._side)
        elif event.type == "R":
            self.properties.refine = not self.properties.refine
        elif event.type == "BACK_SPACE" and any(self._hits):
            self._show(int(len(self._hits[1]) >= len(self._hits[0])))
            self._hits[self._side].pop()

    def undo_hover(self) -> None:
        if self.stage:
            self.stage.close(keeps_view=False)
            self.stage = None

    def draw_marks(self) -> None:
        for hit, colour in zip([*self._hits[self._side], self.hit], _COLOURS.values(), strict=False):
            draw_markers([hit] if hit else [], colour)
