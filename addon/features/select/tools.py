"""The tools in the toolbar that select splats."""

from contextlib import ExitStack

from .keys import Key, key
from .toolbar import add_group, tool_of


def _keys(name: str, value: str, can_intersect: bool = True) -> list[Key]:
    """Without a key held, the mode is the header's."""
    operator, held = f"view3d.splats_select_{name}", {"ADD": ["shift"], "SUB": ["ctrl"], "AND": ["shift", "ctrl"]}
    modes = list(held)[: 2 + can_intersect]
    return [
        key(operator, "LEFTMOUSE", value=value),
        *(key(operator, "LEFTMOUSE", *held[mode], value=value, mode=mode) for mode in modes),
    ]


def start(on_close: ExitStack) -> None:
    tools = [
        tool_of(
            "select_box",
            "Box Select Splats",
            "Select the splats that are seen in a box",
            "ops.sculpt.border_mask",
            _keys("box", "CLICK_DRAG"),
            ["mode", "through"],
        ),
        tool_of(
            "select_lasso",
            "Lasso Select Splats",
            "Select the splats that are seen in a lasso",
            "ops.sculpt.lasso_mask",
            _keys("lasso", "CLICK_DRAG"),
            ["mode", "through"],
        ),
        tool_of(
            "select_brush",
            "Brush Select Splats",
            "Select the splats that are seen under a brush",
            "ops.generic.select_paint",
            _keys("brush", "PRESS", can_intersect=False),
            ["mode", "radius", "through"],
        ),
        tool_of(
            "select_piece",
            "Select Piece",
            "Click a thing to select its splats, without what it stands on",
            "ops.sculpt.mask_by_color",
            _keys("piece", "PRESS"),
            ["mode", "lifts_off"],
        ),
    ]
    add_group(tools, on_close, separator=True)
