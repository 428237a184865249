"""Reads all the splat fields that a USD stage shows into one capture."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ...core.capture import Capture, Vector
from ...core.transforms import moved, thinned
from ..common.archives import ZIP_MAGIC
from ..common.draft import Draft
from ..common.errors import SplatFileError
from ..common.libraries import require
from ..common.progress import Progress, in_parallel, stage
from ..common.survey import SAMPLE_SIZE, bake_recentred
from .field import ANTIALIASED_KEY, Field
from .layers import DAMAGED, open_stage
from .scene import FIELD_TYPE, first_time, placements

Placed = list[tuple[Field, np.ndarray]]
OPENING = 0.9  # of the progress, at most


def recognises(_path: Path, opening: bytes) -> bool:
    return bool(_suffixes(opening))


def shows_splats(_opening: bytes) -> None:
    """The field may be in another layer, and a binary one compresses its names."""


def read(path: Path, progress: Progress) -> Capture:
    require("pxr.Usd")
    with _rightly_named(path.absolute()) as named:
        # While it lives, this takes pxr's warnings, which would fill the console.
        warnings = require("pxr.UsdUtils").CoalescingDiagnosticDelegate()
        try:
            return _read_stage(named, progress)
        except SplatFileError as error:
            cause = str(error)
        except (RuntimeError, UnicodeError):  # pxr's errors, and instancers that contain themselves
            cause = DAMAGED
        finally:
            del warnings
        # Raised afresh: a traceback would keep the stage open, and pxr would reuse it after the file is mended.
        raise SplatFileError(cause)


def _suffixes(opening: bytes) -> tuple[str, ...]:
    """Those under which pxr reads this content."""
    if opening.startswith(b"PXR-USDC"):
        return ".usdc", ".usd"
    if opening.startswith(b"#usda"):
        return ".usda", ".usd"
    # A package is a zip archive whose first entry is a layer, not compressed. Its name starts at byte 30.
    first_name = opening[30 : 30 + int.from_bytes(opening[26:28], "little")]
    is_stored = opening.startswith(ZIP_MAGIC) and opening[8:10] == bytes(2)
    return (".usdz",) if is_stored and re.search(rb"\.usd[ac]?$", first_name) else ()


@contextmanager
def _rightly_named(path: Path) -> Iterator[Path]:
    """pxr goes by the extension."""
    with path.open("rb") as stream:
        suffixes = _suffixes(stream.read(4096))
    if path.suffix.lower() in suffixes:
        yield path
        return
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        yield shutil.copyfile(path, Path(folder, "layer" + suffixes[0]))


def _read_stage(path: Path, progress: Progress) -> Capture:
    opened = open_stage(path, stage(progress, 0, OPENING))
    scene, progress = opened.stage, stage(progress, OPENING * opened.done, 1)
    time = first_time(scene)
    found = placements(scene, time)
    is_incomplete = bool(scene.GetCompositionErrors())
    if not found and is_incomplete:
        raise SplatFileError("a file or prim that it refers to is missing")
    if not found:
        raise SplatFileError(
            f"it shows no Gaussian splats ({FIELD_TYPE}); "
            "for other content, use File > Import > Universal Scene Description"
        )
    fields = {prim: Field(prim, time) for prim in dict.fromkeys(prim for prim, _ in found)}
    credit = scene.GetRootLayer().customLayerData.get("copyright")
    placed = [(fields[prim], matrix) for prim, matrix in found if fields[prim].count]
    is_antialiased = all(prim.GetCustomDataByKey(ANTIALIASED_KEY) is True for prim in fields)
    capture = _merged(placed, credit.splitlines() if isinstance(credit, str) else [], is_antialiased, progress)
    capture.up = (0.0, 0.0, 1.0) if require("pxr.UsdGeom").GetStageUpAxis(scene) == "Z" else (0.0, 1.0, 0.0)
    capture.states_up = scene.HasAuthoredMetadata("upAxis")
    capture.notes += dict.fromkeys(note for field in fields.values() for note in field.notes)
    if any(attribute.ValueMightBeTimeVarying() for prim in fields for attribute in prim.GetAuthoredAttributes()):
        capture.notes.append("first frame of an animation")
    if is_incomplete:
        capture.notes.append("a file or prim that it refers to is missing")
    return capture


def _merged(placed: Placed, comments: list[str], is_antialiased: bool, progress: Progress) -> Capture:
    count = sum(field.count for field, _ in placed)
    draft = Draft(count, max((field.degree for field, _ in placed), default=0), antialiased=is_antialiased)
    draft.notes = [f"merged {len(placed):,} fields"] if len(placed) > 1 else []
    draft.comments = comments

    def place(offset: Vector) -> None:
        start = 0
        for field, matrix in placed:
            report = stage(progress, start / count, (start + field.count) / count)
            in_parallel(partial(place_rows, field, matrix, offset, start), field.count, report)
            start += field.count

    def place_rows(field: Field, matrix: np.ndarray, offset: Vector, start: int, own: slice) -> None:
        rows = slice(start + own.start, start + own.stop)
        field.copy(own, draft.splats[rows])
        draft.screen(rows)  # before baking too, which can turn an invalid row into zeros
        if bake_recentred(draft.splats[rows], matrix, offset):
            draft.screen(rows)

    samples = [
        moved(thinned(field.position, max(1, SAMPLE_SIZE * field.count // count)), matrix) for field, matrix in placed
    ]
    return draft.finish(place, np.concatenate(samples))
