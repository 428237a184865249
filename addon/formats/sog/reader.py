"""PlayCanvas's SOG, versions 1 to 3: quantised splats in lossless images, described by a meta.json."""

import re
from itertools import accumulate
from pathlib import Path

import numpy as np

from ...core.capture import Capture, Vector
from ..common.limits import allocate
from ..common.progress import Progress, in_parallel, stage
from ..common.survey import offset_note, survey_offset
from ..common.unusable import check_any, drop_unusable, dropped_note, usable_rows
from ..ply.comments import Comments
from ..ply.reader import FLAT_THICKNESS
from .files import Files, Folder, open_bundle
from .image_set import ImageSet
from .levels import level_units

ZIP_MAGIC = b"PK\x03\x04"
META_OPENING = re.compile(rb'\s*\{.*"(means|lodLevels)"\s*:', re.DOTALL)


def recognises(path: Path, opening: bytes) -> bool:
    return opening.startswith(ZIP_MAGIC) or path.suffix.lower() == ".json" or bool(META_OPENING.match(opening))


def read_level(path: Path, progress: Progress, level: int) -> Capture:
    with path.open("rb") as stream:
        is_bundle = stream.read(len(ZIP_MAGIC)) == ZIP_MAGIC
    if not is_bundle:
        return _read(Folder(path), progress, level)
    with open_bundle(path) as bundle:
        return _read(bundle, progress, level)


def _read(files: Files, progress: Progress, level: int) -> Capture:
    if "lodLevels" not in files.meta:
        return _decode([ImageSet(files, files.meta_name, files.meta)], files.meta, progress)
    units = level_units(files, level)
    capture = _decode(units, (units[0].meta if units else {}) | files.meta, progress)
    capture.notes.insert(0, f"level of detail {level} of 0 to {int(files.meta['lodLevels']) - 1}")
    return capture


def _decode(units: list[ImageSet], meta: dict, progress: Progress) -> Capture:
    count = sum(unit.count for unit in units)
    splats = allocate(count, max((unit.degree for unit in units), default=0))
    ends = accumulate(unit.count for unit in units)
    places = [(unit, slice(end - unit.count, end)) for unit, end in zip(units, ends, strict=True)]
    for unit, rows in places:
        unit.decode(splats[rows], stage(progress, 0.9 * rows.start / count, 0.9 * rows.stop / count))

    notes = []
    if meta.get("model") == "2dgs":
        splats.scale[:, 2] = FLAT_THICKNESS
        notes.append("flat 2DGS splats")
    if (splats.opacity > 1).any():
        np.minimum(splats.opacity, 1, out=splats.opacity)
        notes.append("opacities above 1 limited to 1")
    antialiased = meta.get("model") == "antialiased" or meta.get("antialias") is True
    if antialiased:
        notes.append("trained with antialiasing")

    usable = np.empty(count, bool)
    in_parallel(lambda rows: np.copyto(usable[rows], usable_rows(splats[rows])), count)
    check_any(usable)
    offset = survey_offset(splats.position, usable)
    if any(offset):
        for unit, rows in places:
            unit.positions(splats[rows], offset)
        usable &= np.isfinite(splats.position).all(axis=1)
        notes.append(offset_note(offset))

    kept = drop_unusable(splats, usable)
    if len(kept) < count:
        notes.append(dropped_note(count - len(kept)))
    return Capture(kept, _up(meta), antialiased, offset, notes)


def _up(meta: dict) -> Vector:
    """SOG keeps the axes of the PLY that it was made from and, from version 3, that header's comments."""
    comments = meta.get("comments")
    lines = [str(comment).strip().lower() for comment in comments] if isinstance(comments, list) else []
    return Comments(lines).up
