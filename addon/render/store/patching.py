"""Makes edited tables from those that the GPU holds already, and uploads only the rows that differ.

The rows are cut into runs where their own positions say so, and not by their numbers. So adding or deleting a splat
changes one run, and leaves those after it as they were.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...core import parallel
from ...core.splats import blocks
from ..device import words
from ..device.programs import Program
from ..device.textures import Texture, empty_table, table_of

_RUN_BITS = 10  # a run has about two to this many rows
_PIECE = 256
_WORTHWHILE = 0.5  # the share of rows that must be the same
_SHORTEST_STRETCH = 16  # rows, on average, that are worth copying as one
_PATCH = Program(
    "store/patch",
    group_size=64,
    defines={"PIECE": _PIECE},
    constants={"count": "INT"},
    samplers=dict.fromkeys(["pieces", "old", "fresh"], "FLOAT_2D"),
    images={"table": "RGBA32F"},
)


@dataclass
class Runs:
    starts: np.ndarray  # and the end of the last
    digests: list[bytes]

    @classmethod
    def of(cls, tables: Sequence[np.ndarray]) -> "Runs":
        x, y, z, _ = tables[0].view(np.uint32).T
        cuts = [
            rows.start + np.flatnonzero((x[rows] + y[rows] + z[rows]) * np.uint32(0x9E3779B1) >> 32 - _RUN_BITS == 1)
            for rows in blocks(len(x))
        ]
        starts = np.unique(np.concatenate([[0, len(x)], *cuts]))

        def digests(runs: slice) -> list[bytes]:
            spans = pairwise(starts[runs.start : runs.stop + 1].tolist())
            rows = (b"".join(table[start:end].data for table in tables) for start, end in spans)
            return [hashlib.sha1(each, usedforsecurity=False).digest() for each in rows]

        return cls(starts, [one for some in parallel.each(digests, list(blocks(len(starts) - 1, 64))) for one in some])


def _pieces(starts: np.ndarray, sources: np.ndarray, is_fresh: np.ndarray) -> np.ndarray:
    """As shaders/store/patch.glsl reads them."""
    counts = -(-np.diff(starts) // _PIECE)
    run = np.repeat(np.arange(len(counts)), counts)
    offsets = _PIECE * (np.arange(len(run)) - (np.cumsum(counts) - counts)[run])
    lengths = np.minimum(np.diff(starts)[run] - offsets, _PIECE)
    return np.column_stack([starts[run] + offsets, sources[run] + offsets, lengths, is_fresh[run]])


def _assembled(old: Sequence[Texture], fresh: Sequence[np.ndarray], pieces: np.ndarray) -> list[Texture]:
    device, tables = old[0].device, []
    shared = {"count": len(pieces), "pieces": table_of(device, words.from_indices(pieces))}
    for before, rows in zip(old, fresh, strict=True):
        tables.append(empty_table(device, int(pieces[:, 2].sum()), "RGBA32F"))
        new = table_of(device, rows) if len(rows) else before
        _PATCH.dispatch(device, len(pieces) * _PIECE, old=before, fresh=new, table=tables[-1], **shared)
    device.counts["uploaded splats"] += len(fresh[0])
    return tables


def patched(old: Sequence[Texture], old_runs: Runs, rows: Sequence[np.ndarray], runs: Runs) -> list[Texture] | None:
    """None where too much has changed."""
    known = dict(zip(old_runs.digests, old_runs.starts.tolist(), strict=False))
    sources, lengths = np.array([known.get(digest, -1) for digest in runs.digests]), np.diff(runs.starts)
    is_fresh = sources < 0
    if lengths[~is_fresh].sum() < _WORTHWHILE * runs.starts[-1]:
        return None
    sources[is_fresh] = np.cumsum(lengths[is_fresh]) - lengths[is_fresh]
    fresh_rows = np.flatnonzero(np.repeat(is_fresh, lengths))
    return _assembled(old, [table[fresh_rows] for table in rows], _pieces(runs.starts, sources, is_fresh))


def spliced(old: Sequence[Texture], stays: np.ndarray, fresh: Sequence[np.ndarray]) -> list[Texture] | None:
    """The rows that stay, and then the fresh ones. None where the former are too few or too scattered."""
    sources, ends = np.flatnonzero(np.diff(stays, prepend=False, append=False)).reshape(-1, 2).T
    starts = np.cumsum([0, *(ends - sources), len(fresh[0])])
    if starts[-2] < _WORTHWHILE * starts[-1] or not 0 < len(sources) <= starts[-2] / _SHORTEST_STRETCH:
        return None
    return _assembled(old, fresh, _pieces(starts, np.append(sources, 0), np.arange(len(sources) + 1) == len(sources)))
