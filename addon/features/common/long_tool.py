"""The base of the tools that can take seconds: started by hand, they show their progress and stop on Esc."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial

import bpy

from ...core.steps import Steps, finish
from ...data.extension import session
from . import guard

_FIRST_SLICE, _SLICE = 0.25, 0.1  # seconds of work between two looks at the keyboard


def set_status(window: bpy.types.Window, status: str | Callable | None) -> None:
    windows = bpy.context.window_manager.windows[:]
    if window in windows:
        with bpy.context.temp_override(window=window):
            window.workspace.status_text_set(status)
    elif windows:  # the others share a closed one's status, but an override while it closes crashes 4.3
        bpy.app.timers.register(partial(set_status, windows[0], status))


def _progress_bar(label: str, done: float) -> Callable[[bpy.types.Header, bpy.types.Context], None]:
    def draw(header: bpy.types.Header, _context: bpy.types.Context) -> None:
        bar = header.layout.row()
        bar.ui_units_x = 16
        bar.progress(factor=done, text=f"{label}  {done:.0%}")
        header.layout.label(text="Esc: stop")
        header.layout.separator_spacer()

    return draw


class LongTool(bpy.types.Operator):
    """Subclasses give `steps`. A script or the redo panel gets the finished result from the one call."""

    def steps(self, context: bpy.types.Context) -> Steps[set[str]]:
        """Returns the operator's result. Esc closes it at a yield."""
        raise NotImplementedError

    def after_escape(self) -> str:
        return f"{self.bl_label} stopped. Nothing has changed."

    def listen(self, context: bpy.types.Context) -> None:
        """A tool that is modal already must not be added a second time."""
        context.window_manager.modal_handler_add(self)

    def _is_started_by_hand(self, context: bpy.types.Context) -> bool:
        is_repeat = self.options.is_repeat or self.options.is_repeat_last
        return self.options.is_invoke and not is_repeat and context.window is not None and not bpy.app.background

    def execute(self, context: bpy.types.Context) -> set[str]:
        manager = context.window_manager
        with ExitStack() as stack:
            self._steps = stack.enter_context(closing(self.steps(context)))
            if not self._is_started_by_hand(context):
                manager.progress_begin(0, 1)  # on the pointer, which needs no redraw
                stack.callback(manager.progress_end)
                return finish(self._steps, manager.progress_update)
            self._window, self._escapes = context.window, list[bool]()
            stack.callback(set_status, self._window, None)
            if result := self._work(_FIRST_SLICE):
                return result
            stack.callback(manager.event_timer_remove, manager.event_timer_add(0.001, window=self._window))
            self.listen(context)
            stack.callback(guard.dismiss)
            guard.post(context, partial(self._escapes.append, True))
            session().long_tools.append(stop := partial(self.cancel, context))
            stack.callback(session().long_tools.remove, stop)
            self._stack = stack.pop_all()
        return {"RUNNING_MODAL"}

    def _work(self, seconds: float) -> set[str] | None:
        until = time.monotonic() + seconds
        try:
            done = next(self._steps)
            while time.monotonic() < until:
                done = next(self._steps)
        except StopIteration as end:
            return end.value
        set_status(self._window, _progress_bar(self.bl_label, done))
        return None

    def modal(self, _context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        with self._stack:
            if not self._escapes:
                if result := self._work(_SLICE):
                    return result
                self._stack = self._stack.pop_all()
                return {"RUNNING_MODAL"}
        self.report({"WARNING"}, self.after_escape())
        return {"CANCELLED"}

    @property
    def has_begun(self) -> bool:
        return hasattr(self, "_stack")

    def cancel(self, _context: bpy.types.Context) -> None:
        if self.has_begun:  # Blender also calls this for a dialog that is dismissed
            self._stack.close()
