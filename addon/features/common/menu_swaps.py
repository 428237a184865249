"""Points the entries of Blender's menus at our operators, while those apply.

Python can add to a menu but not change an entry, so the menu draws itself on a layout that swaps them.
"""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import wraps
from typing import Any

import bpy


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


def swap_in(menu_name: str, replaced: Mapping[str, type[bpy.types.Operator]], on_close: ExitStack) -> None:
    """`replaced` gives our operator for the name of Blender's."""
    menu = getattr(bpy.types, menu_name)
    # Blender keeps the menu's own function in one list with those that add-ons append.
    draws: list[Callable] = menu._dyn_ui_initialize()
    original = next((each for each in draws if each.__module__ == menu.__module__), None)
    if original is None:
        return

    @wraps(original)  # so that the next swap in this menu finds it
    def draw(self: bpy.types.Menu, context: bpy.types.Context) -> None:
        swaps = {name: ours.bl_idname for name, ours in replaced.items() if ours.poll(context)}
        original(_Overlaid(self, layout=_swapping(self.layout, swaps)) if swaps else self, context)

    draws[draws.index(original)] = draw
    on_close.callback(lambda: draws.__setitem__(draws.index(draw), original))
