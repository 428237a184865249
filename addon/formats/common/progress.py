"""Long jobs: spreading them over threads and reporting how far they are."""

from collections.abc import Callable
from contextlib import closing

from ...core import parallel
from ...core.splats import blocks

Progress = Callable[[float], None]  # takes 0 to 1, always on the thread that started the job

ROWS_PER_TASK = 65536


def no_progress(fraction: float) -> None:
    """The default for callers that show none."""


def stage(progress: Progress, start: float, end: float) -> Progress:
    return lambda fraction: progress(start + fraction * (end - start))


def in_parallel(task: Callable[[slice], None], count: int, progress: Progress = no_progress) -> None:
    """Runs `task` over ranges of rows. No thread outlives the call."""

    ranges = list(blocks(count, ROWS_PER_TASK))
    with closing(parallel.results(task, ranges)) as finished:
        for rows, _ in zip(ranges, finished, strict=True):
            progress(rows.stop / count)
