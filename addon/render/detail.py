"""How much of the picture to give up for speed while the view moves."""

from dataclasses import dataclass
from typing import ClassVar

_STEP = 2**0.25  # small enough that a change does not show as a pop
_FINEST = 0.25
_MOST_MERGED = 2.5  # beyond it, thin things swell and what lies behind them shows through


@dataclass(frozen=True)
class Detail:
    coarseness: float  # 0 is the exact picture
    may_shrink: bool = True
    is_surface: ClassVar[bool] = False  # what is drawn is a depth and the strength of shadows, and no colour

    @property
    def shrink(self) -> float:
        """A drawn pixel's width in the picture's. Merging cannot help where large splats fill the view."""
        return max(self.coarseness / 2, 1) ** 0.5 if self.may_shrink else 1.0

    @property
    def fringe(self) -> float:
        """A splat is cut off where it falls to this share of its peak."""
        return 0.05 * min(self.coarseness, 1.5)

    @property
    def opaque(self) -> float:
        """A pixel is finished once this little of what lies behind still shows."""
        return 0.002 + 0.013 * min(self.coarseness, 1.5)

    @property
    def tolerance(self) -> float:
        """A merged chunk stands in for its splats while its error is below this, in drawn pixels."""
        return 0.42 * min(self.coarseness, _MOST_MERGED) / self.shrink

    @property
    def ignored_depth_bits(self) -> int:
        """The sort then still tells apart depths that differ by less than a pixel's size."""
        return 10 if self.coarseness else 0


class SurfaceDetail(Detail):
    """For the surface on which shadows land. It needs fewer pixels, and nothing behind the splats that close most."""

    is_surface = True
    shrink, fringe, opaque, ignored_depth_bits = 2.0, 0.05, 0.25, 10

    @property
    def tolerance(self) -> float:
        return self.shrink * super().tolerance


FULL = Detail(0.0)
MOVING = Detail(1.0)
COARSEST = Detail(8.0)


class Governor:
    """Picks the detail for a moving view from what its frames have cost."""

    def __init__(self) -> None:
        self._full_seconds = 0.0
        self._moving = MOVING
        self._correction = 1.0

    def while_moving(self, budget: float) -> Detail:
        return FULL if self._full_seconds <= budget else self._moving

    def calibrate(self, cost: float, seconds: float) -> None:
        """With a frame that was timed. The limits keep one that also compiled or allocated from misleading."""
        if cost:
            self._correction = min(max(seconds / cost, 0.25), 2.0)

    def record(self, detail: Detail, cost: float, budget: float) -> None:
        seconds = cost * self._correction
        if detail == FULL:
            self._full_seconds = seconds
        elif seconds > 1.2 * budget:
            self._moving = Detail(min(detail.coarseness * _STEP, COARSEST.coarseness))
        elif seconds < 0.6 * budget:  # the gap between the two keeps the detail from swinging to and fro
            self._moving = Detail(max(detail.coarseness / _STEP, _FINEST))
            if detail.coarseness == _FINEST:
                self._full_seconds = 0.0  # worth trying again
