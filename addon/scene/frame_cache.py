"""Keeps alive what was built for the frames of sequences, up to the size in the preferences."""

from collections.abc import Callable
from random import Random
from typing import Any

from ..data.disk import Excerpt
from ..data.extension import preferences
from ..data.inventory import Inventory

_MOST_FRAMES = 1000  # each redraw looks at all that the GPU holds


class FrameCache:
    """When it is full, frames go at random: if the oldest went, a loop that does not fit would never find one."""

    def __init__(self, size_of: Callable[[Any], int]) -> None:
        self._size_of, self._random = size_of, Random(0)
        self._frames: dict[Excerpt, tuple[object, int, int]] = {}  # the value, its bytes and its object's session_uid

    @property
    def size(self) -> int:
        return sum(size for _, size, _ in self._frames.values())

    def keep(self, excerpt: Excerpt, value: object, maker: int) -> None:
        size = self._size_of(value)
        if excerpt not in self._frames and size <= preferences().frame_cache * 1e6:
            self.trim(room=size)
            self._frames[excerpt] = value, size, maker

    def trim(self, room: int = 0) -> None:
        excess = self.size + room - preferences().frame_cache * 1e6
        while excess > 0 or len(self._frames) >= _MOST_FRAMES:
            excess -= self._frames.pop(self._random.choice(list(self._frames)))[1]

    def forget_deleted(self, inventory: Inventory) -> None:
        self._frames = {excerpt: kept for excerpt, kept in self._frames.items() if kept[2] in inventory.captures}

    def clear(self) -> None:
        self._frames.clear()
