"""Check This GPU, as a button for the preferences and as blender -c check_splats."""

import argparse

import bpy

from ...viewport import draw_handlers, drawing, gpu_health, messages
from . import report

COMMAND = "check_splats"
_INDENTS = 80  # pixels that the boxes around the report take from the region's width

_handles: list[object] = []
_last_report: list[str] = []


class CheckGpu(bpy.types.Operator):
    """Run the self-check and a short benchmark, and copy the result for a bug report. Nothing is sent anywhere"""

    bl_idname = "preferences.splats_check_gpu"
    bl_label = "Check This GPU"

    def execute(self, context: bpy.types.Context) -> set[str]:
        if context.window:
            context.window.cursor_set("WAIT")
        _last_report[:], is_well = report.make()
        if bpy.app.background:  # which has no clipboard
            print(*_last_report, sep="\n")
            return {"FINISHED"}
        context.window_manager.clipboard = "\n".join(_last_report) + "\n"
        draw_handlers.redraw()
        verdict = "This GPU passes" if is_well else "This GPU has faults"
        self.report({"INFO" if is_well else "WARNING"}, f"{verdict}. The report is on the clipboard.")
        return {"FINISHED"}


def draw(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    layout.operator(CheckGpu.bl_idname, icon="COPYDOWN")
    if lines := _last_report or gpu_health.sentences(drawing.renderer.broken):
        column = layout.box().column(align=True)
        scale, size = context.preferences.system.ui_scale, context.preferences.ui_styles[0].widget.points
        for text in lines:
            for line in messages.wrapped(text, context.region.width - _INDENTS * scale, size * scale):
                column.label(text=line, translate=False)


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog=f"blender -c {COMMAND}", description="Print a self-check and a short benchmark of this GPU."
    )
    try:
        parser.parse_args(arguments)
    except SystemExit as stop:
        return int(stop.code or 0)
    lines, is_well = report.make()
    print(*lines, sep="\n")
    return 0 if is_well else 1


def register() -> None:
    _handles.append(bpy.utils.register_cli_command(COMMAND, main))


def unregister() -> None:
    bpy.utils.unregister_cli_command(_handles.pop())
    _last_report.clear()


CLASSES = [CheckGpu]
