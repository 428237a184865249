"""The options that the tools share."""

from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, EnumProperty, IntProperty

from ...data import selection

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


def apply_mode(obj: bpy.types.Object, mask: np.ndarray, how: str) -> None:
    before = selection.selection_of(obj)
    selection.select(obj, {"SET": mask, "ADD": before | mask, "SUB": before & ~mask, "AND": before & mask}[how])
