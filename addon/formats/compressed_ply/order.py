"""Which splats share a chunk of a compressed PLY."""

import numpy as np

from ...core.sh import DC
from ...core.spatial import morton_order
from ...core.splats import Splats
from ...core.transforms import bounding_box, bulk_box, thinned
from .bits import CHUNK_SIZE, VECTOR_BITS

MAX_GROUPS = 16  # bounds the filler
BRIGHT = 8  # times the usual distance from mid-grey
FAR = 8  # times the size of the bulk
HARMLESS_STEP = 0.25  # of a typical splat's size
GAP_BINS, WIDE_GAP = 64, 16
SAMPLE_SIZE = 4096


def chunk_order(splats: Splats) -> tuple[np.ndarray, list[slice]]:
    """The splat for each row of the file, and the rows that are filler and repeat their neighbour.

    A chunk's precision is a fraction of its range, so one far or very bright splat would blur the other 255.
    Such splats get chunks of their own. Only the last chunk may be short, so transparent filler completes the others.
    """
    parts: list[np.ndarray] = []
    filler, end = [], 0
    for rows in _groups(splats):
        if missing := -end % CHUNK_SIZE:
            parts.append(np.repeat(parts[-1][-1], missing))
            filler.append(slice(end, end + missing))
        parts.append(rows[morton_order(splats.position[rows])])
        end += missing + len(rows)
    return np.concatenate(parts), filler


def _groups(splats: Splats) -> list[np.ndarray]:
    settled: list[np.ndarray] = []
    pending = [np.arange(len(splats), dtype=np.uint32)]
    while pending and len(settled) + len(pending) < MAX_GROUPS:
        pending.sort(key=len)
        rows = pending.pop()
        apart = _bright(splats, rows)
        if not apart.any():
            apart = _distant(splats, rows)
        if apart.any() and not apart.all():
            pending += [rows[~apart], rows[apart]]
        else:
            settled.append(rows)
    return settled + pending


def _bright(splats: Splats, rows: np.ndarray) -> np.ndarray:
    red, green, blue = (np.abs(channel[rows]) for channel in splats.sh[:, 0].T)
    strength = DC * np.maximum(np.maximum(red, green), blue)
    return strength > BRIGHT * max(0.5, float(np.quantile(thinned(strength, SAMPLE_SIZE), 0.25, method="lower")))


def _distant(splats: Splats, rows: np.ndarray) -> np.ndarray:
    """The strays around the bulk, or else all that lies beyond a wide gap, as between two captures."""
    points, apart = splats.position[rows], np.zeros(len(rows), bool)
    low, high = bounding_box(points).astype(np.float64)
    extent = (high - low).max()
    typical_size = np.median(splats.scale[thinned(rows, SAMPLE_SIZE)].max(axis=1))
    if extent / 2 ** min(VECTOR_BITS) <= HARMLESS_STEP * typical_size:
        return apart

    bulk = bulk_box(points)
    reach = FAR * np.ptp(bulk, axis=0).max()
    for column, centre in zip(points.T, bulk.mean(axis=0), strict=True):
        apart |= (column < centre - reach) | (column > centre + reach)
    if apart.any():
        return apart

    for column, start in zip(points.T, low, strict=True):
        counts, edges = np.histogram(column, start + np.linspace(0, extent, GAP_BINS + 1))
        filled = np.flatnonzero(counts)
        if len(gaps := np.flatnonzero(np.diff(filled) > WIDE_GAP)):
            return column > edges[filled[gaps[0]] + WIDE_GAP // 2]
    return apart
