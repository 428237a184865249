"""Reads SOG, versions 1 to 3."""

import re
from itertools import accumulate
from pathlib import Path

import numpy as np

from ...core.capture import Capture, Vector
from ..common.archives import Archive
from ..common.progress import Progress, stage
from ..ply.comments import Comments, carried
from .files import Bundle, Files, Folder
from .image_set import ImageSet
from .levels import level_image_sets, unnamed_environments

META_OPENING = re.compile(rb'(\xef\xbb\xbf)?\s*\{.*"(means|lodLevels)"\s*:', re.DOTALL)


def recognises(path: Path, opening: bytes) -> bool:
    return path.suffix.lower() == ".json" or bool(META_OPENING.match(opening))


def shows_splats(opening: bytes) -> bool | None:
    return True if META_OPENING.match(opening) else None


def read_level(path: Path, progress: Progress, level: int) -> Capture:
    return _read(Folder(path), progress, level)


def read_bundle(archive: Archive, name: str, progress: Progress, level: int) -> Capture:
    """Takes out only the images of that level, each within the size that it can need."""
    return _read(Bundle(archive, name), progress, level)


def _read(files: Files, progress: Progress, level: int) -> Capture:
    if "lodLevels" not in files.meta:
        return _decode([ImageSet(files, files.meta_name, files.meta)], files.meta, progress)
    image_sets = level_image_sets(files, level)
    capture = _decode(image_sets, (image_sets[0].meta if image_sets else {}) | files.meta, progress)
    capture.notes.insert(0, f"level of detail {level} of 0 to {int(files.meta['lodLevels']) - 1}")
    capture.notes += [f"{name!r} left out, as the index does not name it" for name in unnamed_environments(files)]
    return capture


def _decode(image_sets: list[ImageSet], meta: dict, progress: Progress) -> Capture:
    count = sum(image_set.count for image_set in image_sets)
    degree, comments = max((image_set.degree for image_set in image_sets), default=0), _comments(meta)
    draft = Comments(comments).draft(count, degree)
    draft.antialiased |= meta.get("model") == "antialiased" or meta.get("antialias") is True
    draft.is_flat |= meta.get("model") == "2dgs"
    splats, draft.comments = draft.splats, carried(comments)
    ends = accumulate(image_set.count for image_set in image_sets)
    places = [(image_set, slice(end - image_set.count, end)) for image_set, end in zip(image_sets, ends, strict=True)]
    for image_set, rows in places:
        image_set.decode(splats[rows], stage(progress, 0.9 * rows.start / count, 0.9 * rows.stop / count))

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
