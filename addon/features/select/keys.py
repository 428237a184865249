"""The keys that act on splats, as in Edit Mode, while any of the splat tools is active."""

Key = tuple[str, dict, dict | None]  # as a tool's `bl_keymap` lists it


def key(operator: str, button: str, *held: str, value: str = "PRESS", **properties: object) -> Key:
    event = {"type": button, "value": value} | dict.fromkeys(held, True)
    return operator, event, {"properties": list(properties.items())} if properties else None


SHARED_KEYS = [
    key("object.splats_select_all", "A", action="SELECT"),
    key("object.splats_select_all", "A", "alt", action="DESELECT"),
    key("object.splats_select_all", "A", value="DOUBLE_CLICK", action="DESELECT"),
    key("object.splats_select_all", "I", "ctrl", action="INVERT"),
    key("object.splats_select_more", "NUMPAD_PLUS", "ctrl"),
    key("object.splats_select_less", "NUMPAD_MINUS", "ctrl"),
    key("object.splats_select_colour", "G", "shift"),
    key("view3d.splats_select_piece", "L", mode="ADD"),
    key("view3d.splats_select_piece", "L", "shift", mode="SUB"),
    key("object.splats_hide", "H"),
    key("object.splats_hide", "H", "shift", unselected=True),
    key("object.splats_reveal", "H", "alt"),
    key("object.splats_translate", "G"),
    key("object.splats_rotate", "R"),
    key("object.splats_resize", "S"),
    key("object.splats_duplicate", "D", "shift"),
    key("object.splats_extract", "P", trim=True),
    *(key(f"object.splats_{name}", button) for button in ("X", "DEL") for name in ("delete", "spare")),
]
