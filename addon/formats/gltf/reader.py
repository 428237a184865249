"""Reads all the splats of a glTF's scene into one capture."""

import re
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from ...core.capture import Capture, Vector
from ...core.splats import ANTIALIASED
from ...core.transforms import moved, thinned
from ..common.draft import Draft
from ..common.progress import Progress, stage
from ..common.survey import SAMPLE_SIZE, bake_recentred, survey_offset
from .document import GENERATOR, MAGIC, Document
from .primitives import EXTENSION, SPZ_EXTENSIONS
from .scene import Placement, placements

JSON_OBJECT = re.compile(rb"(\xef\xbb\xbf)?\s*\{")
# Not "asset", which SOG has too.
GLTF_KEY = re.compile(rb'"(accessors|bufferViews|buffers|extensionsUsed|meshes|scenes)"\s*:')
SOG_KEY = re.compile(rb'"(means|lodLevels)"\s*:')


def recognises(path: Path, opening: bytes) -> bool:
    if not JSON_OBJECT.match(opening):
        return opening.startswith(MAGIC)
    return bool(GLTF_KEY.search(opening)) or (path.suffix.lower() == ".gltf" and not SOG_KEY.search(opening))


def shows_splats(opening: bytes) -> bool:
    return any(name.encode() in opening for name in (EXTENSION, *SPZ_EXTENSIONS))


def read(path: Path, progress: Progress) -> Capture:
    document = Document(path)
    placed, notes = placements(document)
    primitives = [placement.primitive for placement in placed]
    starts = [0, *accumulate(primitive.count for primitive in primitives)]
    ranges = [slice(start, stop) for start, stop in pairwise(starts)]
    count = starts[-1]
    flags = [primitive.antialiased for primitive in primitives]
    draft = Draft(count, max((primitive.degree for primitive in primitives), default=0), (0.0, 1.0, 0.0), all(flags))
    # Other writers often leave a capture as it was trained, whatever the spec says.
    draft.states_up = document.root["asset"].get("generator") == GENERATOR
    if isinstance(credit := document.root["asset"].get("copyright"), str):
        draft.comments = credit.splitlines()

    parts = [draft.splats[rows] for rows in ranges]
    samples = []
    for (primitive, matrix), part, rows in zip(placed, parts, ranges, strict=True):
        coefficients = (primitive.degree + 1) ** 2
        part.sh[:, coefficients:] = 0
        part.sh = part.sh[:, :coefficients]
        primitive.fill(part, stage(progress, 0.7 * rows.start / count, 0.7 * rows.stop / count))
        draft.screen(rows)
        sampled = thinned(np.flatnonzero(draft.usable[rows]), 1 + SAMPLE_SIZE * len(part) // count)
        samples.append(moved(part.position[sampled], matrix))
    draft.notes = notes + [note for primitive in dict.fromkeys(primitives) for note in primitive.notes]

    def place(offset: Vector) -> None:
        for (_, matrix), part, rows in zip(placed, parts, ranges, strict=True):
            if bake_recentred(part, matrix, offset):
                draft.screen(rows)
            progress(0.7 + 0.3 * rows.stop / count)

    if any(flags) and not all(flags):
        draft.splats.extras[ANTIALIASED] = np.repeat(flags, np.diff(starts))
    sample = np.concatenate(samples)
    return draft.finish(place, sample, _survey_translation(placed, sample))


def _survey_translation(placed: list[Placement], sample: np.ndarray) -> Vector | None:
    """As the offset, a survey's own translation leaves the stored positions as they are."""
    translation = max(placed, key=lambda placement: placement.primitive.count).matrix[:3, 3]
    everywhere = np.ones(len(sample), bool)
    is_survey = any(survey_offset(sample, everywhere)) and not any(survey_offset(sample - translation, everywhere))
    return tuple(translation.tolist()) if is_survey else None
