"""What .splat and .ksplat share: fixed rows with linear scales and RGBA bytes, and nothing said about them."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from ...core.sh import dc_from_colour
from ...core.splats import Splats
from .activation import activate_scale, normalise_rotation
from .fixed_rows import visit_fixed
from .progress import Progress

# Fills in what the two formats store differently. Takes the index of the first row, the rows, and their splats.
Decoder = Callable[[int, np.ndarray, Splats], None]


def read_rows(path: Path, start: int, types: np.dtype, decode: Decoder, splats: Splats, progress: Progress) -> None:
    def store(rows: slice, values: np.ndarray) -> None:
        part = splats[rows]
        part.scale[:] = np.abs(values["scale"])
        part.sh[:, 0] = dc_from_colour(values["colour"] / 255)
        part.opacity[:] = values["opacity"] / 255
        decode(rows.start, values, part)
        activate_scale(part.scale, is_log=False)
        normalise_rotation(part.rotation)

    visit_fixed(path, start, types, len(splats), store, progress)
