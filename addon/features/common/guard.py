"""Watches every window for Esc during a long tool or a render, and keeps all input out meanwhile.

Blender's own render swallows Esc, and forgets one that arrives as it starts or ends. The newest modal
operator gets events first, so a guard is posted after each start.
"""

from collections.abc import Callable

import bpy

from ...data.extension import session


class Guard(bpy.types.Operator):
    """Stop on Esc"""

    bl_idname = "wm.splats_guard"
    bl_label = "Working on Splats"
    bl_options = {"INTERNAL"}

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        self._on_escape = session().on_escape
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, _context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if self._on_escape is None or self._on_escape is not session().on_escape:
            return {"CANCELLED", "PASS_THROUGH"}
        if event.type == "ESC":
            self._on_escape()
        # Blender's render learns of Esc before any operator. Between two renders, it would close the render view.
        return {"PASS_THROUGH"} if event.type.startswith("TIMER") else {"RUNNING_MODAL"}


def post(context: bpy.types.Context, on_escape: Callable[[], None]) -> None:
    """Relieves the guards that were posted with another callable."""
    session().on_escape = on_escape
    for window in context.window_manager.windows:
        with context.temp_override(window=window):
            bpy.ops.wm.splats_guard("INVOKE_DEFAULT")  # type: ignore[attr-defined]


def dismiss() -> None:
    session().on_escape = None


CLASSES = [Guard]
