"""The first pass, on the CPU: walks down each group's chunks, and chooses the pieces to project."""

from dataclasses import dataclass

import numpy as np

from ...core.appearance import DISPLAYS
from ...core.transforms import inverse_directions
from ..inputs import Camera, Group
from ..store.chunks import CHUNK, FAN_IN, HALF, MIDDLE
from .culling import Culling, applied

_FIRST_CHUNKS = 36  # fewer are not worth a step of the walk
_LEAST_SHOWN = 0.25
_SPLATS = list(DISPLAYS).index("SPLATS")


@dataclass
class Choice:
    """Of one group."""

    pieces: dict[int, np.ndarray]  # by level: (n, 2) of the copy and the first row
    piece_bits: int  # a piece has two to this many rows
    in_file_order: bool
    depths: tuple[float, float]  # no chosen centre is nearer or farther

    @property
    def count(self) -> int:
        return sum(map(len, self.pieces.values())) << self.piece_bits


def _ranges(copies: np.ndarray, starts: np.ndarray, length: int | np.ndarray, limit: int) -> tuple[np.ndarray, ...]:
    """Each copy with each number from its start on, below the limit."""
    lengths = np.minimum(length, limit - starts)
    firsts = starts - (np.cumsum(lengths) - lengths)
    return copies.repeat(lengths), firsts.repeat(lengths) + np.arange(lengths.sum())


def _has_ties(group: Group, to_view: np.ndarray) -> bool:
    """Whether a view looks straight along an axis on which many splats lie equally deep."""
    along = np.abs(to_view[:, 2, :3])
    is_straight = along.sum(axis=1, keepdims=True) < along * (1 + 1e-5)
    return group.stride == 1 and bool((is_straight & group.upload.tied_axes).any())


class _Magnifier:
    """Takes the errors of merged chunks to pixels."""

    def __init__(self, to_view: np.ndarray, camera: Camera) -> None:
        linear, focal_length = to_view[:, :3, :3], np.linalg.norm(camera.projection[1, :2]) * camera.size[1] / 2
        self._zooms = np.linalg.norm(linear, axis=1).max(axis=1) * focal_length
        # The direction of sight to a point of object space, up to a factor, is an affine function of the point.
        sight = to_view[:, :3] if camera.projection[3, 2] else np.outer([0, 0, 1], [0, 0, 0, 1])
        self._sights = (inverse_directions(linear) @ sight).astype(np.float32)

    @np.errstate(over="ignore", invalid="ignore")  # a chunk so vast is never merged
    def of(self, copies: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        """To be divided by clip w. A flat chunk that is seen at a slant covers fewer pixels, and matters less."""
        each = copies if len(self._zooms) > 1 else [0]
        sights, (middle, (x, y, z)) = self._sights[each], (bounds[:, part].T.astype("f4") for part in (MIDDLE, HALF))
        sight = np.abs(applied(sights[..., :3], middle.T) + sights[..., 3].T)
        faces = np.array([y * z, x * z, x * y])
        full = np.sqrt(np.sum(faces**2, axis=0) * np.sum(sight**2, axis=0))
        shown = np.divide(np.sum(faces * sight, axis=0), full, out=np.ones_like(full), where=full > 0)
        return self._zooms[each] * np.maximum(shown, _LEAST_SHOWN)


def choose(group: Group, camera: Camera, tolerance: float) -> Choice:
    """A chunk's merged splats stand in for it where its error is within `tolerance` pixels."""
    upload, culling = group.upload, Culling(group, camera)
    tolerances = tolerance * (group.copies["display"] == _SPLATS)
    magnifier = _Magnifier(culling.to_view, camera) if upload.has_levels and tolerances.any() else None
    # Between equal depths, the file's order decides. That leaves no runs of neighbours, so whole copies are chosen.
    in_file_order = not (tolerance or camera.is_face) and _has_ties(group, culling.to_view)
    top = len(upload.chunks) - 1
    while top and not in_file_order and len(upload.chunks[top - 1]) * len(group.copies) <= _FIRST_CHUNKS:
        top -= 1
    everything, count = np.arange(len(group.copies)), len(upload.chunks[top])
    copies, chunks = _ranges(everything, np.zeros_like(everything), count, count)

    pieces, whole, depths = {}, [], [(np.inf, -np.inf)]
    for level in reversed(range(top + 1)):
        bounds = upload.chunks[level].take(chunks, axis=0)
        found = culling.of(copies, bounds)
        has_no_choice = not magnifier or level == 1
        is_done = is_whole = found.is_seen & (found.is_inside & has_no_choice | (not level or in_file_order))
        if magnifier and level:
            errors = upload.levels[level].errors[chunks] * magnifier.of(copies, bounds)  # type: ignore[index]
            is_merged = found.is_seen & (errors < tolerances[copies] * found.least_w)
            is_merged &= group.marks.may_merge(level, chunks) if group.marks else True
            pieces[level] = np.column_stack([copies[is_merged], CHUNK * chunks[is_merged]])
            is_done, is_whole = is_whole | is_merged, is_whole & ~is_merged
        span = FAN_IN**level
        whole.append(np.column_stack([copies[is_whole], span * chunks[is_whole], np.full(is_whole.sum(), span)]))
        depths.append((found.nearest[is_done].min(initial=np.inf), found.farthest[is_done].max(initial=-np.inf)))
        is_open = found.is_seen & ~is_done
        if not is_open.any():
            break
        copies, chunks = _ranges(copies[is_open], FAN_IN * chunks[is_open], FAN_IN, len(upload.chunks[level - 1]))

    # In the tables' own order, whichever level chose them, so that equal depths keep their order from view to view.
    runs = np.concatenate(whole)
    copies, firsts, spans = runs[np.lexsort(runs.T[1::-1])].T
    copies, numbers = _ranges(copies, firsts, spans, -(-group.count // CHUNK))
    pieces[0] = np.column_stack([copies, CHUNK * numbers])
    nearest, farthest = np.array(depths).T
    return Choice(
        {level: some for level, some in pieces.items() if len(some)},
        (min(group.count, CHUNK) - 1).bit_length(),
        in_file_order,
        (nearest.min(), farthest.max()),
    )
