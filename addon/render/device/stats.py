"""What the renderer has done and holds, for the panel, the tests and the benchmark."""

import weakref
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

# How often each stage ran: "upload", "project", "sort", "draw", and "dispatch" for compute calls.
counts: Counter[str] = Counter()

# The bytes of each live texture wrapper.
textures: "weakref.WeakKeyDictionary[object, int]" = weakref.WeakKeyDictionary()


# The benchmark puts a timer here.
around_stage: Callable[[str], AbstractContextManager] = nullcontext


@contextmanager
def stage(name: str) -> Iterator[None]:
    counts[name] += 1
    with around_stage(name):
        yield


@contextmanager
def unrecorded(timer: Callable[[str], AbstractContextManager] = nullcontext) -> Iterator[None]:
    """For work that is no part of a picture. `timer` goes around each of its stages."""
    global around_stage
    before, outer_timer, around_stage = counts.copy(), around_stage, timer
    try:
        yield
    finally:
        around_stage = outer_timer
        counts.clear()
        counts.update(before)


def gpu_bytes() -> int:
    return sum(textures.values())
