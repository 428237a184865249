"""What .splat and .ksplat share: fixed rows with linear scales and RGBA bytes, and nothing said about them."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from ...core.capture import Capture
from ...core.sh import dc_from_colour
from ...core.splats import Splats, blocks
from .activation import activate_scale, normalise_rotation
from .fixed_rows import visit_fixed
from .progress import Progress
from .survey import offset_note, survey_offset
from .unusable import check_any, drop_unusable, dropped_note, usable_rows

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


def finished(splats: Splats) -> Capture:
    usable = np.empty(len(splats), bool)
    for rows in blocks(len(splats)):
        usable[rows] = usable_rows(splats[rows])
    check_any(usable)
    offset, notes = survey_offset(splats.position, usable), []
    if any(offset):
        for rows in blocks(len(splats)):
            splats.position[rows] -= np.array(offset)
            usable[rows] &= np.isfinite(splats.position[rows]).all(axis=1)
        notes.append(offset_note(offset))
    kept = drop_unusable(splats, usable)
    if len(kept) < len(splats):
        notes.append(dropped_note(len(splats) - len(kept)))
    return Capture(kept, offset=offset, notes=notes)
