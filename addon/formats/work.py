"""Long jobs: spreading them over threads and reporting how far they are."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ..core.splats import blocks

Progress = Callable[[float], None]  # takes 0 to 1, always on the thread that started the job

ROWS_PER_TASK = 65536
MAX_THREADS = 4  # more only wait for memory and for the interpreter's lock


def no_progress(fraction: float) -> None:
    """The default for callers that show none."""


def stage(progress: Progress, start: float, end: float) -> Progress:
    return lambda fraction: progress(start + fraction * (end - start))


def in_parallel(task: Callable[[slice], None], count: int, progress: Progress = no_progress) -> None:
    """Runs `task` over ranges of rows. No thread outlives the call."""

    def run(rows: slice) -> int:
        # Files hold any bit pattern. numpy keeps this setting per thread.
        with np.errstate(all="ignore"):
            task(rows)
        return rows.stop

    pool = ThreadPoolExecutor(min(MAX_THREADS, os.cpu_count() or 1))
    try:
        for done in pool.map(run, blocks(count, ROWS_PER_TASK)):
            progress(done / count)
    finally:
        pool.shutdown(cancel_futures=True)
