"""Prefix sums on the GPU, over a table whose rows are four independent counts."""

from typing import Any

from .programs import Program
from .scratch import Scratch
from .textures import Texture

_LEVELS = 3  # for any length, so that Python's share of the work stays the same
_LEVEL = Program(
    "sort/scan",
    group_size=64,
    constants={"count": "INT", "fan_out": "INT"},
    samplers={"terms": "FLOAT_2D"},
    images={"partial_sums": "RGBA32F", "run_sums": "RGBA32F"},
)

# What a pass must declare to read shaders/sort/total.glsl, and scanned.glsl.
TOTAL = {"sums_total": "FLOAT_2D"}
CONSTANTS = {"fan_out": "INT"}
SAMPLERS = {f"sums_{level}": "FLOAT_2D" for level in range(_LEVELS)} | TOTAL


def total(scratch: Scratch) -> Texture:
    """The four sums of the last scan."""
    return scratch.table(f"run sums {_LEVELS - 1}", 1, "RGBA32F")


def scan(scratch: Scratch, terms: Texture, count: int) -> dict[str, Any]:
    """Sums the first `count` rows, at least one, and returns the values for CONSTANTS and SAMPLERS."""
    fan_out, sums = int(count ** (1 / _LEVELS)) + 1, []
    for level in range(_LEVELS):
        runs = -(-count // fan_out)
        sums.append(scratch.table(f"partial sums {level}", count, "RGBA32F", terms.length))
        run_sums = scratch.table(f"run sums {level}", runs, "RGBA32F", 2 * runs - 1)
        _LEVEL.dispatch(
            scratch.device, runs, count=count, fan_out=fan_out, terms=terms, partial_sums=sums[-1], run_sums=run_sums
        )
        terms, count = run_sums, runs
    return dict(zip(SAMPLERS, [*sums, terms], strict=True), fan_out=fan_out)
