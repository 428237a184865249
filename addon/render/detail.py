"""How much of the picture to give up for speed while the view moves."""

from dataclasses import dataclass

_STEP = 2**0.25  # small enough that a change does not show as a pop
_FINEST, _COARSEST = 0.5, 3.0


@dataclass(frozen=True)
class Detail:
    coarseness: float  # 0 is the exact picture

    @property
    def fringe(self) -> float:
        """A splat is cut off where it falls to this share of its peak."""
        return 0.04 * self.coarseness

    @property
    def opaque(self) -> float:
        """A tile is finished once this little of what lies behind still shows."""
        return 0.001 + 0.019 * self.coarseness

    @property
    def merge_variance(self) -> float:
        """Neighbours are merged while the result stays within this variance, in square pixels."""
        return 1.5 * self.coarseness

    def merges(self, splats: int, pixels: int, for_tiles: bool) -> bool:
        """With fewer splats, looking for those to merge takes longer than drawing them.

        Tiles skip hidden splats anyway, so they gain later.
        """
        return splats * self.coarseness > (5 if for_tiles else 2) * pixels


FULL = Detail(0.0)
MOVING = Detail(1.0)


class Governor:
    """Picks the detail for a moving view from how long its frames have taken."""

    def __init__(self) -> None:
        self._full_seconds = 0.0
        self._moving = MOVING

    def while_moving(self, budget: float) -> Detail:
        return FULL if self._full_seconds <= budget else self._moving

    def record(self, detail: Detail, seconds: float, budget: float) -> None:
        if detail == FULL:
            self._full_seconds = seconds
        elif seconds > 1.2 * budget:
            self._moving = Detail(min(detail.coarseness * _STEP, _COARSEST))
        elif seconds < 0.6 * budget:  # the gap between the two keeps the detail from swinging to and fro
            self._moving = Detail(max(detail.coarseness / _STEP, _FINEST))
            if detail.coarseness == _FINEST:
                self._full_seconds = 0.0  # worth trying again
