"""The tile rasteriser: bins slices of the sorted splats on the GPU, and blends each tile from near to far."""

from typing import Any

import numpy as np

from ...core.splats import blocks
from ..detail import Detail
from ..device import scan, words
from ..device.programs import Program
from ..device.scratch import Scratch
from ..device.sorting import Keys, radix_sort
from ..device.textures import Texture, table_of
from ..inputs import Camera
from . import canvas, order, project, tickets, walls
from .canvas import Canvas
from .occluders import Rectangle
from .order import Order
from .tickets import BIN
from .walls import Walls

_TILE = 4  # pixels a side
_SIDE = BIN // _TILE
_BOX_BITS = 12
_ENTRIES = 64  # that one thread lists
_BLOCK = 128  # entries, whose bits fill one texel
STRETCH = 16384  # entries; llvmpipe silently ends a shader's loops after 65535 turns in all
_STRETCH_COLUMNS = 16
_HANDS = 13  # into which the jobs are dealt
_MOST_SLICES = 64
SURFACE_FORMAT = DEPTH_FORMAT = "RGBA32F"

_DEFINES = {"TILE": _TILE, "BOX_BITS": _BOX_BITS, "BLOCK": _BLOCK} | tickets.DEFINES
_SORTED = {"entries": "FLOAT_2D"} | scan.TOTAL
_LIST = Program(
    "tiles/list",
    group_size=64,
    defines=_DEFINES | canvas.DEFINES | {"ENTRIES": _ENTRIES},
    constants=walls.CONSTANTS
    | {"size": "VEC2", "fringe": "FLOAT", "count": "INT", "needs_depths": "INT"}
    | canvas.CONSTANTS,
    samplers=order.SAMPLERS | canvas.SAMPLERS | {"starts": "FLOAT_2D"},
    images={"entries": "RG32F"},
)
_INDEX = Program("tiles/index", group_size=64, defines=_DEFINES, samplers=_SORTED, images={"line_bits": "RGBA32UI"})
_STARTS = Program(
    "tiles/starts",
    group_size=64,
    defines=_DEFINES,
    constants={"bins": "INT"},
    samplers=_SORTED,
    images={"bin_starts": "R32F"},
)


def _blend(walled: bool, surface: bool = False, depth: bool = False) -> Program:
    return Program(
        "tiles/blend",
        group_size=_SIDE**2,
        defines=_DEFINES
        | {"WALLED": int(walled), "SURFACE": int(surface), "DEPTH": int(depth)}
        | {"STRETCH": STRETCH, "STRETCH_COLUMNS": _STRETCH_COLUMNS, "HANDS": _HANDS},
        constants=walls.CONSTANTS
        | {"bin_box": "VEC4", "size": "VEC2", "opaque": "FLOAT", "fringe": "FLOAT"}
        | dict.fromkeys(["hand_size", "has_front", "is_stretch", *["is_perspective"] * surface], "INT"),
        samplers=(order.SAMPLERS | walls.SAMPLERS if walled else project.SAMPLERS)
        | _SORTED
        | dict.fromkeys(["bin_starts", "front", "stretches"], "FLOAT_2D")
        | {"line_bits": "UINT_2D"},
        images={"picture": SURFACE_FORMAT if surface else DEPTH_FORMAT if depth else "RGBA16F"},
    )


_BLEND, _SURFACE = {walled: _blend(walled) for walled in (False, True)}, _blend(walled=True, surface=True)
_DEPTH = _blend(walled=True, depth=True)


def _longest_slice(splats: Order, size: tuple[int, int]) -> int:
    """In entries. Their tables then add little to the splats' own, or to the picture's."""
    return max(splats.count // 4, size[0] * size[1] * 3 // 4, STRETCH)


def can_draw(splats: Order, size: tuple[int, int]) -> bool:
    """Not thousands of splats that each fill the picture: every hidden one would still be listed in every bin."""
    return splats.weight <= _MOST_SLICES * max(_longest_slice(splats, size), 1_000_000)


def _bins_of(pixels: Rectangle) -> Rectangle:
    return Rectangle(pixels.left // BIN, pixels.bottom // BIN, -(-pixels.right // BIN), -(-pixels.top // BIN))


def _binned(scratch: Scratch, splats: Order, part: slice, most: int, bins: int, values: dict) -> dict[str, Texture]:
    device, count = scratch.device, part.stop - part.start
    firsts = np.arange(part.start, part.stop, _ENTRIES)
    runs = np.searchsorted(splats.weights, firsts, side="right") - 1
    starts = table_of(
        device, words.from_indices(np.column_stack([order.RUN * runs, firsts - splats.weights[runs]])), True
    )
    entries = scratch.table("entries", count, "RG32F", most)
    spare = splats.spare if splats.spare.length >= count else scratch.table("spare entries", count, "RG32F", most)
    _LIST.dispatch(device, len(firsts), count=count, starts=starts, entries=entries, **values)
    keys = Keys(words.GAP, words.GAP + (bins << _BOX_BITS) - 1, _BOX_BITS)
    found = {"entries": radix_sort(scratch, entries, spare, count, keys)[0], "sums_total": scan.total(scratch)}

    lines = [-(-length // _BLOCK) * (2 * _SIDE + 1) for length in (count, most)]
    line_bits = scratch.table("line bits", lines[0], "RGBA32UI", lines[1])
    _INDEX.dispatch(device, -(-count // _BLOCK), line_bits=line_bits, **found)
    bin_starts = scratch.table("bin starts", bins + 1, "R32F")
    _STARTS.dispatch(device, bins + 1, bins=bins, bin_starts=bin_starts, **found)
    return found | {"line_bits": line_bits, "bin_starts": bin_starts}


def draw(scratch: Scratch, target: Canvas, splats: Order, solid: Walls, detail: Detail, counts: bool = False) -> None:
    """If it `counts`, red is the number of fragments blended, and green of those in front of an opaque pixel."""
    every_bin, walled_bins = _bins_of(Rectangle(0, 0, *target.size)), _bins_of(solid.rectangle)
    boxes = {False: every_bin} if walled_bins != every_bin else {}
    boxes |= {True: walled_bins} if solid.rectangle.area else {}
    programs = {_BLEND[walled].counting(counts): box for walled, box in boxes.items()}
    _draw(scratch, target, splats, solid, detail, programs, {})


def draw_depths(scratch: Scratch, target: Canvas, splats: Order, solid: Walls, detail: Detail) -> None:
    """Each splat's view depth in place of its colour."""
    _draw(scratch, target, splats, solid, detail, {_DEPTH: _bins_of(Rectangle(0, 0, *target.size))}, {})


def draw_surface(
    scratch: Scratch, target: Canvas, splats: Order, starts: Walls, detail: Detail, window: Rectangle, camera: Camera
) -> None:
    """Of what lies beyond `starts`, and only within the window. See shaders/shadows/surface.glsl."""
    own = starts.uniforms() | {"is_perspective": int(camera.is_perspective)}
    nothing = Walls.of(scratch.device, None, camera, target.size)
    _draw(scratch, target, splats, nothing, detail, {_SURFACE: _bins_of(window)}, own)


def _draw(
    scratch: Scratch,
    target: Canvas,
    splats: Order,
    solid: Walls,
    detail: Detail,
    programs: dict[Program, Rectangle],
    own: dict[str, Any],
) -> None:
    """Each program blends its own bins, and gets the values in `own` too."""
    bins, most = _bins_of(Rectangle(0, 0, *target.size)).area, _longest_slice(splats, target.size)
    blank, needs_depths = scratch.blank(target.format), _SURFACE in programs or _DEPTH in programs

    def blend(values: dict[str, Any], stretches: int = 0) -> None:
        for program, box in programs.items():
            hand_size = -(-(stretches or box.area) // _HANDS)
            jobs = {"hand_size": hand_size, "bin_box": (*box.origin, *box.size), "is_stretch": int(stretches > 0)}
            program.dispatch(scratch.device, hand_size * _HANDS * _SIDE**2, **jobs, **values | own)

    shared = splats.textures | solid.uniforms() | {"size": target.size, "needs_depths": int(needs_depths)}
    shared |= {"fringe": detail.fringe, "opaque": detail.opaque}
    for part in blocks(splats.weight, -(-splats.weight // -(-splats.weight // most))):
        values = shared | _binned(scratch, splats, part, most, bins, shared | target.horizons(solid, detail.opaque))
        values |= {"front": target.front if target.has_front else blank, "has_front": int(target.has_front)}
        stretches, jobs = blank, -(-(part.stop - part.start) // STRETCH)
        if jobs > 2:
            rows = -(-most // (STRETCH * _STRETCH_COLUMNS))
            stretches = target.other(f"stretches {rows}", target.format, (BIN * _STRETCH_COLUMNS, BIN * rows))
            blend(values | {"stretches": blank, "picture": stretches}, jobs)
        blend(values | {"stretches": stretches, "picture": target.next_target()})
        target.finish_slice()
