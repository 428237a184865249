"""Which part of a recording a frame of the scene shows, and what a numbered file is called."""

import math
import re
from pathlib import Path
from typing import NamedTuple

_ROUNDING = 1 + 2e-7  # Blender keeps the speed in float32, where ten times 0.7 falls short of 7


class Playback(NamedTuple):
    start: float  # the scene's frame that shows the recording's first
    speed: float  # below 0, it starts from the last
    loop: bool

    def place(self, frame: float, length: int) -> float:
        """In the recording's frames, from 0."""
        return self._within((frame - self.start) * abs(self.speed), length)

    def whole_place(self, frame: float, length: int) -> int:
        """It holds through the subframes around each frame, so that motion blur mixes no two files."""
        elapsed = (math.floor(frame + 0.5) - self.start) * abs(self.speed)
        return int(self._within(math.floor(max(elapsed * _ROUNDING, elapsed / _ROUNDING)), length))

    def _within(self, elapsed: float, length: int) -> float:
        place = length - 1 - elapsed if self.speed < 0 else elapsed
        return place % length if self.loop else min(max(place, 0), length - 1)


def numbers_in(path: Path) -> list[re.Match[str]]:
    """Its runs of digits. A run's index here is its *slot*: the last comes first, so that a move keeps it."""
    return list(re.finditer("[0-9]+", str(path)))[::-1]


def renumbered(path: Path, slot: int, digits: str) -> Path:
    if slot >= len(runs := numbers_in(path)):
        return path
    return Path(str(path)[: runs[slot].start()] + digits + str(path)[runs[slot].end() :])
