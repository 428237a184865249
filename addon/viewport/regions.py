"""What each viewport region last showed, and the timers that redraw one that could now show more."""

import weakref
from collections.abc import Iterator
from dataclasses import dataclass, field

import bpy

from .gpu_budget import Budget, Demand, stride_within
from .overlays import Overlays
from .pacing import REST, Pacer
from .scene_depth import SceneDepth

_REFIT_INTERVAL = 0.5  # seconds


@dataclass
class RegionState:
    pacer: Pacer = field(default_factory=Pacer)
    depth: SceneDepth = field(default_factory=SceneDepth)
    messages: list[str] = field(default_factory=list)
    started: float = 0.0  # when Blender began the current redraw
    demand: Demand = field(default_factory=weakref.WeakKeyDictionary)
    stride: int = 1

    def __post_init__(self) -> None:
        self.overlays = Overlays(self.depth)


def viewports() -> list[bpy.types.Area]:
    windows = bpy.context.window_manager.windows
    return [area for window in windows for area in window.screen.areas if area.type == "VIEW_3D"]


def largest_viewport(context: bpy.types.Context) -> bpy.types.Area | None:
    areas = [area for area in context.screen.areas if area.type == "VIEW_3D"] if context.screen else []
    return max(areas, key=lambda area: area.width * area.height, default=None)


class Regions:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._states: dict[int, RegionState] = {}
        self._refine_timer, self._refit_timer = self._refine, self._refit  # Blender knows a timer by its identity

    def state_of(self, region: bpy.types.Region | None) -> RegionState:
        address = region.as_pointer() if region else 0
        if address not in self._states:
            self._states[address] = RegionState()
        return self._states[address]

    def _open_regions(self) -> Iterator[tuple[bpy.types.Region, RegionState]]:
        for area in viewports():
            for region in area.regions:
                if state := self._states.get(region.as_pointer()):
                    yield region, state

    def forget_closed(self) -> None:
        for address in self._states.keys() - {region.as_pointer() for region, _ in self._open_regions()}:
            del self._states[address]

    def demands(self, besides: RegionState | None = None) -> list[Demand]:
        return [state.demand for state in self._states.values() if state is not besides]

    def _refine(self) -> None:
        for region, state in self._open_regions():
            if state.pacer.is_provisional:
                region.tag_redraw()

    def _refit(self) -> float | None:
        """Runs while a view is thinned: memory comes free without any event."""
        self.forget_closed()
        self._budget.forget_refusals_when_due()
        stride = stride_within(self.demands(), self._budget.ceiling)
        showing = [(region, state) for region, state in self._open_regions() if state.demand]
        for region, state in showing:
            if state.stride != stride:
                region.tag_redraw()
        return _REFIT_INTERVAL if any(state.stride > 1 for _, state in showing) else None

    def is_refining(self) -> bool:
        return bpy.app.timers.is_registered(self._refine_timer)

    def follow_up(self, state: RegionState) -> None:
        """Call after each redraw."""
        if state.pacer.is_provisional:
            if self.is_refining():
                bpy.app.timers.unregister(self._refine_timer)
            bpy.app.timers.register(self._refine_timer, first_interval=REST)
        if state.stride > 1 and not bpy.app.timers.is_registered(self._refit_timer):
            bpy.app.timers.register(self._refit_timer, first_interval=_REFIT_INTERVAL)

    def release(self) -> None:
        self._states.clear()
        for timer in filter(bpy.app.timers.is_registered, (self._refine_timer, self._refit_timer)):
            bpy.app.timers.unregister(timer)
