"""Reads LCC and LCC2: a JSON file that describes the files beside it."""

from pathlib import Path

import numpy as np

from ...core.capture import Capture
from ..common.json_values import entry
from ..common.limits import check_level
from ..common.progress import Progress
from . import cells, tiles
from .meta import read_meta, recognises, vector

__all__ = ["read_level", "recognises"]

_LEVEL_COUNTS = ("totalLevel", "totalLevels", "lod_level")  # in LCC, LCC2 and early LCC2


def read_level(path: Path, progress: Progress, level: int) -> Capture:
    meta = read_meta(path)
    levels = entry(int, meta, next((key for key in _LEVEL_COUNTS if key in meta), _LEVEL_COUNTS[0]))
    check_level(level, levels)
    offset, shift, scale = (
        vector(meta, key) if meta.get(key) else np.full(3, usual)
        for key, usual in (("offset", 0.0), ("shift", 0.0), ("scale", 1.0))
    )
    draft = (tiles if "root" in meta else cells).read(path.parent, meta, level, levels, progress)
    draft.up, draft.states_up = (0.0, 0.0, 1.0), True
    draft.offset = tuple((offset + draft.offset).tolist())  # the survey coordinates of the positions' origin
    if levels > 1:
        draft.notes.insert(0, f"level of detail {level} of 0 to {levels - 1}")
    if shift.any() or (scale != 1).any():  # the description has positions used as they are stored
        draft.notes.append("its shift and scale, which LCC leaves undefined, not applied")
    return draft.finish()
