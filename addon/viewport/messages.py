"""Writes messages at the bottom of a viewport, on a dark ground, since a capture may be any colour."""

from collections.abc import Iterator, Sequence

import blf
import bpy
import gpu
from gpu_extras.batch import batch_for_shader

from ..render.device.programs import raster_state

_FONT = 0
_SIZE, _LINE, _BOTTOM, _PADDING, _MARGIN = 12, 18, 48, 5, 60  # pixels; the margin is for the toolbar


def wrapped(text: str, width: float, size: float) -> Iterator[str]:
    blf.size(_FONT, size)
    line, *words = text.split(" ")
    for word in words:
        if line.strip() and blf.dimensions(_FONT, f"{line} {word}")[0] > width:
            yield line
            line = word
        else:
            line += f" {word}"
    yield line


def _darken(left: float, bottom: float, right: float, top: float) -> None:
    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    shader.uniform_float("color", (0, 0, 0, 0.85))
    corners = [(left, bottom), (right, bottom), (left, top), (right, top)]
    with raster_state("ALPHA"):
        batch_for_shader(shader, "TRI_STRIP", {"pos": corners}).draw(shader)


def write(context: bpy.types.Context, messages: Sequence[str]) -> None:
    if not messages:
        return
    scale, middle = context.preferences.system.ui_scale, context.region.width / 2
    lines = [line for text in messages for line in wrapped(text, 2 * (middle - _MARGIN * scale), _SIZE * scale)]
    widths = [blf.dimensions(_FONT, line)[0] for line in lines]
    reach, top = max(widths) / 2 + _PADDING * scale, (_BOTTOM + _LINE * len(lines)) * scale
    _darken(middle - reach, (_BOTTOM - _PADDING - 2) * scale, middle + reach, top)
    blf.color(_FONT, 1.0, 0.75, 0.2, 1.0)
    for row, (line, width) in enumerate(zip(lines, widths, strict=True), start=1):
        blf.position(_FONT, round(middle - width / 2), round(top - _LINE * row * scale), 0)
        blf.draw(_FONT, line)
