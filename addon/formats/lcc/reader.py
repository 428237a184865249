"""Reads LCC and LCC2: a JSON file that describes the files beside it."""

from pathlib import Path

import numpy as np

from ...core.capture import Capture
from ..common.errors import SplatFileError
from ..common.progress import Progress
from ..sog.json_values import entry
from . import cells, tiles
from .meta import parse, recognises, vector

__all__ = ["read_level", "recognises"]

_LEVEL_COUNTS = ("totalLevel", "totalLevels", "lod_level")  # in LCC, LCC2 and early LCC2


def read_level(path: Path, progress: Progress, level: int) -> Capture:
    meta = parse(path)
    levels = entry(int, meta, next((key for key in _LEVEL_COUNTS if key in meta), _LEVEL_COUNTS[0]))
    if not 0 <= level < levels:
        known = f"levels of detail 0 to {levels - 1}" if levels > 1 else "only level of detail 0"
        raise SplatFileError(f"it has {known}, not {level}" if levels else "it holds no splats")
    offset, shift, scale = (
        vector(meta, key) if meta.get(key) else np.full(3, usual)
        for key, usual in (("offset", 0.0), ("shift", 0.0), ("scale", 1.0))
    )
    draft = (tiles if "root" in meta else cells).read(path.parent, meta, level, levels, progress)
    draft.up = (0.0, 0.0, 1.0)
    draft.offset = tuple((offset + draft.offset).tolist())  # the survey coordinates of the positions' origin
    if levels > 1:
        draft.notes.insert(0, f"level of detail {level} of 0 to {levels - 1}")
    if shift.any() or (scale != 1).any():  # the description has positions used as they are stored
        draft.notes.append("its shift and scale, which LCC leaves undefined, not applied")
    capture = draft.finish()
    capture.states_up = True
    return capture
