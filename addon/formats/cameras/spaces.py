"""Lists the spaces in which a trainer may have left the splats of a set of cameras."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core.photos import Basis, Shoot, Space, is_rotation, unscaled
from ...core.transforms import moved
from ..common.errors import SplatFileError
from . import normalising, runs

_MOST_RUNS = 12  # each is tried in every orientation


class Source(NamedTuple):
    shoot: Shoot
    folder: Path
    # Of a transforms.json: the applied_transform and applied_scale that its poses already include.
    applied: tuple[np.ndarray, float] | None = None
    may_be_normalised: bool = True  # by Nerfstudio, which leaves synthetic scenes alone and reads no cameras.json


def spaces_of(source: Source, chosen_run: Path | None, others: list[Path]) -> list[Space]:
    """Runs are looked for near the cameras, and near the `others` folders."""
    spaces: list[Space] = []
    for space in sorted(_candidates(source, chosen_run, others), key=lambda space: space.basis is Basis.GUESS):
        if not (np.isfinite(space.matrix).all() and is_rotation(unscaled(space.matrix))):
            continue  # cameras in one spot have no scale
        if not any(_is_same(space, known) for known in spaces):
            spaces.append(space)
    return spaces


def _is_same(space: Space, known: Space) -> bool:
    return space.basis is not Basis.FILE and np.allclose(space.matrix, known.matrix, rtol=1e-4, atol=1e-5)


def _candidates(source: Source, chosen_run: Path | None, others: list[Path]) -> Iterator[Space]:
    shoot, folder = source.shoot, source.folder
    applied, applied_scale = source.applied or (np.eye(4), 1.0)
    to_original = np.linalg.inv(applied)

    def of_run(run: Path, basis: Basis) -> Space:
        matrix = runs.matrix_of(run) @ to_original  # a run starts from the original data
        matrix[:3] /= applied_scale
        name = runs.DATAPARSER if run == folder else "Nerfstudio's run " + "/".join(run.parts[-3:])
        return Space(matrix, basis, f"{name} applied")

    if stated := chosen_run or ((folder / runs.DATAPARSER).is_file() and folder):
        yield of_run(stated, Basis.STATED)
    near = runs.near([folder, *others])
    is_used = {run: runs.may_have_used(run, folder) for run in near}
    for run in sorted(near, key=lambda run: not is_used[run])[:_MOST_RUNS]:
        with suppress(SplatFileError, OSError):
            yield of_run(run, Basis.RUN if is_used[run] else Basis.GUESS)
    yield Space(np.eye(4), Basis.FILE)
    normalised = normalising.by_nerfstudio(shoot.photos, is_colmap=source.applied is None)
    yield Space(normalised, Basis.NERFSTUDIO if source.may_be_normalised else Basis.GUESS, "moved as Nerfstudio does")
    yield Space(to_original, Basis.GUESS, "applied_transform undone")
    if len(shoot.points) > 3:
        original = [photo.moved(to_original) for photo in shoot.photos] if source.applied else shoot.photos
        matrix = normalising.by_gsplat(original, moved(shoot.points, to_original)) @ to_original
        yield Space(matrix, Basis.GUESS, "moved as gsplat does")
