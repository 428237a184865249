"""Check This GPU, as a button for the preferences and as blender -c check_splats."""

import argparse

import bpy

from ...data.extension import session
from ...viewport import gpu_health, messages
from ..common import command
from . import report

_INDENTS = 80  # pixels that the boxes around the report take from the region's width


class CheckGpu(bpy.types.Operator):
    """Run the self-check and a short benchmark, and copy the result for a bug report. Nothing is sent anywhere"""

    bl_idname = "preferences.splats_check_gpu"
    bl_label = "Check This GPU"

    def execute(self, context: bpy.types.Context) -> set[str]:
        if context.window:
            context.window.cursor_set("WAIT")
        lines, is_well = report.make()
        session().gpu_report = lines
        if bpy.app.background:  # which has no clipboard
            print(*lines, sep="\n")
            return {"FINISHED"}
        context.window_manager.clipboard = "\n".join(lines) + "\n"
        session().viewports.redraw()
        verdict = "This GPU passes" if is_well else "This GPU has faults"
        self.report({"INFO" if is_well else "WARNING"}, f"{verdict}. The report is on the clipboard.")
        return {"FINISHED"}


def draw(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    layout.operator(CheckGpu.bl_idname, icon="COPYDOWN")
    if lines := session().gpu_report or gpu_health.sentences(session().drawing.renderer.broken):
        column = layout.box().column(align=True)
        scale, size = context.preferences.system.ui_scale, context.preferences.ui_styles[0].widget.points
        for text in lines:
            for line in messages.wrapped(text, context.region.width - _INDENTS * scale, size * scale):
                column.label(text=line, translate=False)


def _print_report(_options: argparse.Namespace) -> int:
    lines, is_well = report.make()
    print(*lines, sep="\n")
    return 0 if is_well else 1


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("blender -c check_splats", None, "Print a self-check and a benchmark of this GPU.")
    return command.run(parser, _print_report, arguments)


CLASSES = [CheckGpu]
COMMANDS = {"check_splats": main}
