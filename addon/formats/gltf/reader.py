"""glTF and GLB with KHR_gaussian_splatting. All of the scene's splats become one capture."""

import re
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from ...core.baking import bake
from ...core.capture import Capture, Vector
from ...core.splats import Splats, blocks
from ...core.transforms import moved, thinned
from ..common.activation import activate_scale
from ..common.limits import allocate
from ..common.progress import Progress, stage
from ..common.survey import SAMPLE_SIZE, offset_note, survey_offset
from ..common.unusable import check_any, drop_unusable, dropped_note, usable_rows
from .document import MAGIC, Document
from .scene import Placement, placements

JSON_OBJECT = re.compile(rb"(\xef\xbb\xbf)?\s*\{")
# Not "asset", which SOG has too.
GLTF_KEY = re.compile(rb'"(accessors|bufferViews|buffers|extensionsUsed|meshes|scenes)"\s*:')
SOG_KEY = re.compile(rb'"(means|lodLevels)"\s*:')


def recognises(path: Path, opening: bytes) -> bool:
    if not JSON_OBJECT.match(opening):
        return opening.startswith(MAGIC)
    return bool(GLTF_KEY.search(opening)) or (path.suffix.lower() == ".gltf" and not SOG_KEY.search(opening))


def read(path: Path, progress: Progress) -> Capture:
    placed, notes = placements(Document(path))
    primitives = [placement.primitive for placement in placed]
    starts = [0, *accumulate(primitive.count for primitive in primitives)]
    ranges = [slice(start, stop) for start, stop in pairwise(starts)]
    count = starts[-1]
    splats = allocate(count, max((primitive.degree for primitive in primitives), default=0))
    usable = np.empty(count, bool)

    parts = [splats[rows] for rows in ranges]
    for primitive, part, rows in zip(primitives, parts, ranges, strict=True):
        coefficients = (primitive.degree + 1) ** 2
        part.sh[:, coefficients:] = 0
        part.sh = part.sh[:, :coefficients]
        primitive.fill(part, stage(progress, 0.7 * rows.start / count, 0.7 * rows.stop / count))
        usable[rows] = True
        _mark_unusable(part, usable[rows])
    check_any(usable)

    offset = _offset(placed, [part.position for part in parts], [usable[rows] for rows in ranges])
    for placement, part, rows in zip(placed, parts, ranges, strict=True):
        matrix = placement.matrix.copy()
        matrix[:3, 3] -= offset
        if not np.array_equal(matrix, np.eye(4)):
            _place(part, matrix)
            _mark_unusable(part, usable[rows])
        progress(0.7 + 0.3 * rows.stop / count)
    check_any(usable)

    notes += [note for primitive in dict.fromkeys(primitives) for note in primitive.notes]
    if any(offset):
        notes.append(offset_note(offset))
    # One flag serves the whole capture, so it goes with most of the splats.
    antialiased = 2 * sum(primitive.count for primitive in primitives if primitive.antialiased) > count
    if antialiased:
        notes.append("trained with antialiasing")
    kept = drop_unusable(splats, usable)
    if len(kept) < count:
        notes.append(dropped_note(count - len(kept)))
    return Capture(kept, (0.0, 1.0, 0.0), antialiased, offset, list(dict.fromkeys(notes)))


def _mark_unusable(splats: Splats, usable: np.ndarray) -> None:
    for rows in blocks(len(splats)):
        usable[rows] &= usable_rows(splats[rows])


def _place(splats: Splats, matrix: np.ndarray) -> None:
    if np.array_equal(matrix[:3, :3], np.eye(3)):
        splats.position += matrix[:3, 3]
    else:
        bake(splats, matrix)
        activate_scale(splats.scale, is_log=False)


def _offset(placed: list[Placement], positions: list[np.ndarray], usable: list[np.ndarray]) -> Vector:
    """A survey's own translation where it has one, which leaves the stored positions as they are."""
    total = sum(map(len, positions))
    samples = []
    for placement, position, good in zip(placed, positions, usable, strict=True):
        rows = thinned(np.flatnonzero(good), 1 + SAMPLE_SIZE * len(position) // total)
        samples.append(moved(position[rows], placement.matrix))
    sample = np.concatenate(samples)
    everywhere = np.ones(len(sample), bool)
    rounded = survey_offset(sample, everywhere)
    translation = max(placed, key=lambda placement: placement.primitive.count).matrix[:3, 3]
    if not any(rounded) or any(survey_offset(sample - translation, everywhere)):
        return rounded
    x, y, z = translation.tolist()
    return (x, y, z)
