"""Watches every window for Esc during a render with splats, and keeps all input out meanwhile.

Blender's own render swallows Esc, and forgets one that arrives as it starts or ends. The newest modal
operator gets events first, so a guard is posted after each start.
"""

from collections.abc import Callable

import bpy

from ..data.extension import session


class RenderGuard(bpy.types.Operator):
    """Stop the render on Esc"""

    bl_idname = "render.splats_guard"
    bl_label = "Rendering with Splats"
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
            bpy.ops.render.splats_guard("INVOKE_DEFAULT")  # type: ignore[attr-defined]


def dismiss() -> None:
    session().on_escape = None


CLASSES = [RenderGuard]
