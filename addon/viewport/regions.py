"""What each viewport region last showed, and the timers that redraw one that could now show more."""

import weakref
from collections.abc import Iterator
from dataclasses import dataclass, field

import bpy

from .drawing import budget
from .gpu_budget import Demand, stride_within
from .pacing import REST, Pacer

_REFIT_INTERVAL = 0.5  # seconds


@dataclass
class RegionState:
    pacer: Pacer = field(default_factory=Pacer)
    messages: list[str] = field(default_factory=list)
    started: float = 0.0  # when Blender began the current redraw
    demand: Demand = field(default_factory=weakref.WeakKeyDictionary)
    stride: int = 1


_states: dict[int, RegionState] = {}


def viewports() -> list[bpy.types.Area]:
    windows = bpy.context.window_manager.windows
    return [area for window in windows for area in window.screen.areas if area.type == "VIEW_3D"]


def state_of(region: bpy.types.Region) -> RegionState:
    return _states.setdefault(region.as_pointer(), RegionState())


def _open_regions() -> Iterator[tuple[bpy.types.Region, RegionState]]:
    for area in viewports():
        for region in area.regions:
            if state := _states.get(region.as_pointer()):
                yield region, state


def forget_closed() -> None:
    for address in _states.keys() - {region.as_pointer() for region, _ in _open_regions()}:
        del _states[address]


def demands(besides: RegionState | None = None) -> list[Demand]:
    return [state.demand for state in _states.values() if state is not besides]


def _refine() -> None:
    for region, state in _open_regions():
        if state.pacer.is_coarse:
            region.tag_redraw()


def _refit() -> float | None:
    """Runs while a view is thinned: memory comes free without any event."""
    forget_closed()
    budget.forget_refusals_when_due()
    stride = stride_within(demands(), budget.ceiling)
    showing = [(region, state) for region, state in _open_regions() if state.demand]
    for region, state in showing:
        if state.stride != stride:
            region.tag_redraw()
    return _REFIT_INTERVAL if any(state.stride > 1 for _, state in showing) else None


def is_refining() -> bool:
    return bpy.app.timers.is_registered(_refine)


def follow_up(state: RegionState) -> None:
    """Call after each redraw."""
    if state.pacer.is_coarse:
        if is_refining():
            bpy.app.timers.unregister(_refine)
        bpy.app.timers.register(_refine, first_interval=REST)
    if state.stride > 1 and not bpy.app.timers.is_registered(_refit):
        bpy.app.timers.register(_refit, first_interval=_REFIT_INTERVAL)


def release() -> None:
    _states.clear()
    for timer in filter(bpy.app.timers.is_registered, (_refine, _refit)):
        bpy.app.timers.unregister(timer)
