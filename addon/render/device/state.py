"""What the GPU holds for us, and a count of its work."""

import weakref
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any


@dataclass(eq=False)
class Device:
    timer: Callable[[str], AbstractContextManager] = nullcontext  # goes around each stage
    shaders: dict[Any, Any] = field(default_factory=dict)  # programs.py fills these two
    quad_batches: dict[int, Any] = field(default_factory=dict)
    texture_bytes: weakref.WeakKeyDictionary = field(default_factory=weakref.WeakKeyDictionary)
    counts: Counter[str] = field(default_factory=Counter)  # of each stage, and "dispatch" for compute calls

    def aside(self, timer: Callable[[str], AbstractContextManager] = nullcontext) -> "Device":
        """For work that is no part of a picture: the same shaders, with counts of its own."""
        return Device(timer, self.shaders, self.quad_batches)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        self.counts[name] += 1
        with self.timer(name):
            yield

    def bytes_held(self) -> int:
        return sum(self.texture_bytes.values())

    def forget_failures(self) -> None:
        """The cause may have passed, such as a lack of memory."""
        for program in [program for program, compiled in self.shaders.items() if compiled is None]:
            del self.shaders[program]

    def release(self) -> None:
        self.shaders.clear()
        self.quad_batches.clear()
