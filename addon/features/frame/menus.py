"""Points the entries of Blender's View menus at our framing, while that applies."""

from contextlib import ExitStack

from ..common.menu_swaps import swap_in
from .operators import REPLACED

_MENUS = ("VIEW3D_MT_view", "VIEW3D_MT_view_local", "VIEW3D_MT_view_align", "VIEW3D_MT_view_pie")


def start(on_close: ExitStack) -> None:
    for name in _MENUS:
        swap_in(name, REPLACED, on_close)
