"""The options that the tools share."""

from contextlib import suppress
from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, EnumProperty, IntProperty

from ...data import attributes, datablock, selection
from ..common.two_captures import shown_captures

_MODES = [
    ("SET", "Set", "Set a new selection", "SELECT_SET", 0),
    ("ADD", "Extend", "Extend the selection", "SELECT_EXTEND", 1),
    ("SUB", "Subtract", "Subtract from the selection", "SELECT_SUBTRACT", 2),
    ("AND", "Intersect", "Keep only what is selected already", "SELECT_INTERSECT", 3),
]


def mode(can_intersect: bool = True) -> Any:
    return EnumProperty(name="Mode", items=_MODES[: 3 + can_intersect], options={"SKIP_SAVE"})


def through() -> Any:
    description = "Take the splats behind what is seen too, as with X-ray"
    return BoolProperty(name="Through", description=description, options={"SKIP_SAVE"})


def radius() -> Any:
    return IntProperty(name="Radius", default=25, min=3, max=500, subtype="PIXEL", options={"SKIP_SAVE"})


def has_selection(obj: bpy.types.Object) -> bool:
    """Quick enough for every button of every redraw."""
    is_marked = datablock.is_splat_object(obj) and attributes.named(obj.data, selection.SELECTED)
    return bool(is_marked and datablock.stored_column(obj, selection.SELECTED).any())


def counted(obj: bpy.types.Object) -> str:
    return f"Selected {np.count_nonzero(selection.selection_of(obj)):,} of {len(obj.data.vertices):,} splats."


def deselect_others(obj: bpy.types.Object) -> None:
    for other in shown_captures(bpy.context):
        with suppress(datablock.SplatDataError):  # a linked one cannot change
            if other.data != obj.data and has_selection(other):
                selection.select(other, np.zeros(len(other.data.vertices), bool))


def apply_mode(obj: bpy.types.Object, mask: np.ndarray, how: str) -> str:
    """Returns what to report."""
    before = selection.selection_of(obj)
    selection.select(obj, {"SET": mask, "ADD": before | mask, "SUB": before & ~mask, "AND": before & mask}[how])
    if how == "SET":
        deselect_others(obj)
    return counted(obj)
