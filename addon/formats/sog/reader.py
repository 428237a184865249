"""Reads SOG, versions 1 to 3."""

import re
from itertools import accumulate
from pathlib import Path

import numpy as np

from ...core.capture import Capture, Vector
from ..common.activation import FLAT_THICKNESS
from ..common.draft import Draft
from ..common.progress import Progress, stage
from ..ply.comments import Comments, carried
from .files import Files, Folder, open_bundle
from .image_set import ImageSet
from .levels import level_image_sets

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
    image_sets = level_image_sets(files, level)
    capture = _decode(image_sets, (image_sets[0].meta if image_sets else {}) | files.meta, progress)
    capture.notes.insert(0, f"level of detail {level} of 0 to {int(files.meta['lodLevels']) - 1}")
    return capture


def _decode(image_sets: list[ImageSet], meta: dict, progress: Progress) -> Capture:
    count = sum(image_set.count for image_set in image_sets)
    antialiased = meta.get("model") == "antialiased" or meta.get("antialias") is True
    degree, comments = max((image_set.degree for image_set in image_sets), default=0), _comments(meta)
    draft = Draft(count, degree, Comments(comments).up, antialiased)
    splats, draft.comments, draft.offset = draft.splats, carried(comments), Comments(comments).offset
    ends = accumulate(image_set.count for image_set in image_sets)
    places = [(image_set, slice(end - image_set.count, end)) for image_set, end in zip(image_sets, ends, strict=True)]
    for image_set, rows in places:
        image_set.decode(splats[rows], stage(progress, 0.9 * rows.start / count, 0.9 * rows.stop / count))

    if meta.get("model") == "2dgs":
        splats.scale[:, 2] = FLAT_THICKNESS
        draft.notes.append("flat 2DGS splats")
    if (splats.opacity > 1).any():
        np.minimum(splats.opacity, 1, out=splats.opacity)
        draft.notes.append("opacities above 1 limited to 1")

    def reread_positions(offset: Vector) -> None:
        for image_set, rows in places:
            image_set.positions(splats[rows], offset)

    return draft.finish(reread_positions)


def _comments(meta: dict) -> list[str]:
    """SOG keeps the axes of the PLY that it was made from and, from version 3, that header's comments."""
    comments = meta.get("comments")
    return list(map(str, comments)) if isinstance(comments, list) else []
