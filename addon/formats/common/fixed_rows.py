"""Rows of one size, read through a small buffer: mapping the file would keep all its pages resident."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from .errors import TRUNCATED, SplatFileError
from .progress import Progress, in_parallel

BLOCK_ROWS = 4096  # stays in the processor's cache while its columns are taken apart

# Takes a range of rows and their values as a structured array, which it must not keep.
Visitor = Callable[[slice, np.ndarray], None]


def visit_fixed(path: Path, start: int, types: np.dtype, count: int, visit: Visitor, progress: Progress) -> None:
    def task(rows: slice) -> None:
        buffer = np.empty(min(count, BLOCK_ROWS), types)
        with path.open("rb") as stream:
            stream.seek(start + rows.start * types.itemsize)
            for first in range(rows.start, rows.stop, BLOCK_ROWS):
                values = buffer[: rows.stop - first]
                if stream.readinto(values.view(np.uint8).data) < values.nbytes:
                    raise SplatFileError(TRUNCATED)
                visit(slice(first, first + len(values)), values)

    in_parallel(task, count, progress)
