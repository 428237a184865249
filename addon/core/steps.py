"""Long work as a generator, so that its caller can show progress, and stop it by closing it.

It yields how far it is, from 0 to 1. It changes nothing of the user's before its last yield,
and leaves no thread running once it has ended or is closed.
"""

from collections.abc import Callable, Generator, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from typing import TypeVar

from . import parallel
from .splats import blocks

Item = TypeVar("Item")
Result = TypeVar("Result")
Steps = Generator[float, None, Result]

STEP_ROWS = 1 << 18  # splats that numpy handles in a small part of a second


def finish(steps: Steps[Result], progress: Callable[[float], object] = bool) -> Result:
    """Runs them all at once."""
    with closing(steps):
        try:
            while True:
                progress(next(steps))
        except StopIteration as end:
            return end.value


def between(
    start: float, end: float, steps: Steps[Result], setting: Callable[[], AbstractContextManager] = nullcontext
) -> Steps[Result]:
    """As one part of a longer work. Each step runs within a `setting` of its own."""
    with closing(steps):
        while True:
            try:
                with setting():
                    done = next(steps)
            except StopIteration as last:
                return last.value
            yield start + done * (end - start)


def in_rounds(task: Callable[[Item], Result], items: Sequence[Item]) -> Steps[list[Result]]:
    """Each step gives every thread one item."""
    results: list[Result] = []
    for some in blocks(len(items), parallel.THREADS):
        results += parallel.each(task, items[some])
        yield some.stop / len(items)
    return results
