"""Points the entries of Blender's View menus at our framing, while that applies.

Python can add to a menu but not change an entry, so the menu draws itself on a layout that swaps them.
"""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import bpy

from .operators import REPLACED

_MENUS = ("VIEW3D_MT_view", "VIEW3D_MT_view_local", "VIEW3D_MT_view_align", "VIEW3D_MT_view_pie")


class _Overlaid:
    """Acts as `inner`, but for the given attributes."""

    def __init__(self, inner: object, **attributes: object) -> None:
        vars(self).update(attributes, _inner=inner)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._inner, name, value)


def _swapping(layout: bpy.types.UILayout, swaps: dict[str, str]) -> _Overlaid:
    return _Overlaid(
        layout,
        operator=lambda name, **options: layout.operator(swaps.get(name) or name, **options),
        menu_pie=lambda: _swapping(layout.menu_pie(), swaps),
    )


def _swap_in(menu: type[bpy.types.Menu], on_close: ExitStack) -> None:
    # Blender keeps the menu's own function in one list with those that add-ons append.
    draws: list[Callable] = menu._dyn_ui_initialize()  # type: ignore[attr-defined]
    original = next((each for each in draws if each.__module__ == menu.__module__), None)
    if original is None:
        return

    def draw(self: bpy.types.Menu, context: bpy.types.Context) -> None:
        swaps = {name: ours.bl_idname for name, ours in REPLACED.items() if ours.poll(context)}
        original(_Overlaid(self, layout=_swapping(self.layout, swaps)) if swaps else self, context)

    draws[draws.index(original)] = draw
    on_close.callback(lambda: draws.__setitem__(draws.index(draw), original))


def start(on_close: ExitStack) -> None:
    for name in _MENUS:
        _swap_in(getattr(bpy.types, name), on_close)
