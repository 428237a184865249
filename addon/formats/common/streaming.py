"""Writes rows while threads encode the next ones."""

from collections.abc import Callable
from contextlib import closing
from typing import IO

import numpy as np

from ...core import parallel
from ...core.splats import Splats, blocks
from ...core.steps import Steps

_BLOCKS_PER_STEP = 16


def write_rows(stream: IO[bytes], encode: Callable[[slice], np.ndarray], count: int, size: int) -> Steps[None]:
    """`encode` gets ranges of `size` rows, in any order and on any thread."""
    ranges = list(blocks(count, size))
    for some in blocks(len(ranges), _BLOCKS_PER_STEP):
        with closing(parallel.results(lambda rows: np.ascontiguousarray(encode(rows)), ranges[some])) as encoded:
            for values in encoded:
                stream.write(values.reshape(-1).view(np.uint8).data)
        yield some.stop / len(ranges)


def write_splats(stream: IO[bytes], encode: Callable[[Splats], np.ndarray], splats: Splats, size: int) -> Steps[None]:
    return write_rows(stream, lambda rows: encode(splats[rows]), len(splats), size)
