"""Long jobs: spreading them over threads and reporting how far they are."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from typing import TypeVar

from ...core import parallel
from ...core.splats import blocks
from ...core.steps import Steps

Result = TypeVar("Result")
Progress = Callable[[float], None]  # takes 0 to 1, always on the thread that started the job

ROWS_PER_TASK = 65536
_STEP_SECONDS = 0.02


class _Stopped(BaseException):
    """Not an Exception, so that no reader takes it for a fault of its file."""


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


def in_steps(job: Callable[[Progress], Result]) -> Steps[Result]:
    """Runs it on a thread, where it must not touch Blender. Closing the steps ends it at its next report, and waits."""
    done, is_closed = 0.0, False

    def progress(fraction: float) -> None:
        nonlocal done
        done = fraction
        if is_closed:
            raise _Stopped

    with ThreadPoolExecutor(1) as pool:
        try:
            outcome = [pool.submit(job, progress)]
            while wait(outcome, _STEP_SECONDS).not_done:
                yield done
            return outcome[0].result()
        finally:
            is_closed = True
            outcome = []  # its error refers to this frame, and that cycle would hold all that the job has read
