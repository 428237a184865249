"""Writes a streamed SOG: lod-meta.json, and sets of images for levels that each have half the splats of the last."""

import json
import os
from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ...core.capture import Capture
from ...core.decimation import decimating
from ...core.spatial import morton_order
from ...core.splats import Splats
from ...core.steps import Steps, between, in_rounds
from . import encoding
from .tree import Tree

FILE_SPLATS = 1 << 19  # about what a viewer fetches at once
_FEWEST_LEVELS, _COARSEST_SPLATS = 3, 1 << 18
_MERGING = 0.45  # of a level's time

_Leaves = dict[int, np.ndarray]  # the rows in each


def level_counts(count: int) -> list[int]:
    counts = [count]
    while counts[-1] > (1 if len(counts) < _FEWEST_LEVELS else _COARSEST_SPLATS):
        counts.append(counts[-1] // 2)
    return counts


def expected_size(count: int, degree: int) -> float:
    files = ((total, -(-total // FILE_SPLATS)) for total in level_counts(count))
    return sum(parts * encoding.expected_size(total // parts, degree) for total, parts in files)


def write(stream: BinaryIO, capture: Capture, folder: Path) -> Steps[list[str]]:
    """The index goes into the stream, and the images into `folder`, which lies beside it."""
    splats, counts = capture.splats, level_counts(len(capture.splats))
    levels = _Levels(Tree(splats.position), folder, encoding.description(capture))
    marks = np.cumsum([0, *counts]) / sum(counts)
    for count, (start, end) in zip(counts, pairwise(marks.tolist()), strict=True):
        merged = start + _MERGING * (end - start) if levels.counts else start
        splats = yield from between(start, merged, decimating(splats, count))
        yield from between(merged, end, levels.add(splats))
    index = {"version": 1, "asset": encoding.ASSET, "count": sum(levels.counts), "counts": levels.counts}
    index |= {"lodLevels": len(counts), "filenames": levels.names, "tree": levels.tree.as_json(), **levels.facts}
    stream.write(json.dumps(index, separators=(",", ":")).encode())
    return encoding.notes_on(capture, levels.version)


class _Levels:
    def __init__(self, tree: Tree, folder: Path, facts: dict) -> None:
        self.tree, self.folder, self.facts = tree, folder, facts
        self.names: list[str] = []
        self.counts: list[int] = []
        self.version = 0  # the newest that any file has

    def add(self, splats: Splats) -> Steps[None]:
        order = morton_order(splats.position)
        yield 0.05
        leaves = self.tree.leaves_of(splats.position)
        yield 0.1
        members = np.split(order[np.argsort(leaves[order], kind="stable")], np.cumsum(np.bincount(leaves))[:-1])
        files = list(_in_files({leaf: rows for leaf, rows in enumerate(members) if len(rows)}))
        for (number, file), ends in zip(enumerate(files), pairwise(np.linspace(0.15, 1, len(files) + 1)), strict=True):
            yield from between(*ends, self._write(f"{len(self.counts)}_{number}", splats, file))
        self.counts.append(len(splats))

    def _write(self, name: str, splats: Splats, leaves: _Leaves) -> Steps[None]:
        starts = [0, *accumulate(map(len, leaves.values()))]
        part, places = Splats.empty(starts[-1], splats.degree), dict(zip(leaves, pairwise(starts), strict=True))

        def add(leaf: int) -> None:
            own = slice(*places[leaf])
            _gather(splats, leaves[leaf], part[own])
            self.tree.add(leaf, len(self.counts), part[own], len(self.names), own.start)

        yield from between(0, 0.1, in_rounds(add, list(leaves)))
        files, version = yield from between(0.1, 1, encoding.encoded(part, np.arange(len(part)), self.facts))
        self.version = max(self.version, version)
        (self.folder / name).mkdir()
        for file_name, content in files.items():
            with (self.folder / name / file_name).open("xb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
        self.names.append(f"{self.folder.name}/{name}/{encoding.META}")


def _gather(splats: Splats, rows: np.ndarray, into: Splats) -> None:
    """A table at a time, which is several times faster than indexing."""

    def tables(of: Splats) -> list[np.ndarray]:
        return [of.position, of.scale, of.rotation, of.opacity, *of.sh.transpose(1, 0, 2)]

    for source, target in zip(tables(splats), tables(into), strict=True):
        target[:] = source.take(rows, axis=0) if source.flags.c_contiguous else source[rows]


def _in_files(leaves: _Leaves) -> Iterator[_Leaves]:
    """Runs of neighbours, with about equally many splats."""
    ends = np.cumsum([len(rows) for rows in leaves.values()])
    numbers = (ends - 1) * -(-ends[-1] // FILE_SPLATS) // ends[-1]
    for number in np.unique(numbers):
        yield {leaf: rows for (leaf, rows), own in zip(leaves.items(), numbers, strict=True) if own == number}
