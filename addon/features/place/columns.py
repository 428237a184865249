"""The splats on many upright lines, and the heights at which they turn opaque."""

from dataclasses import dataclass, replace

import numpy as np

_HALVINGS = 12


@dataclass(frozen=True)
class Columns:
    """A row for each splat on each line. Arguments and results have a value for each line, and NaN for none."""

    count: int  # of lines
    line: np.ndarray
    height: np.ndarray
    deviation: np.ndarray
    alpha: np.ndarray

    def only(self, rows: np.ndarray) -> "Columns":
        return Columns(self.count, self.line[rows], self.height[rows], self.deviation[rows], self.alpha[rows])

    def between(self, low: np.ndarray, high: np.ndarray) -> "Columns":
        return self.only((self.height > low[self.line]) & (self.height < high[self.line]))

    def upside_down(self) -> "Columns":
        return replace(self, height=-self.height)

    def opacity(self, shares: np.ndarray | float = 1.0) -> np.ndarray:
        """With this share of each splat."""
        return -np.expm1(np.bincount(self.line, np.log1p(-self.alpha * shares), self.count))

    def first_solid(self, most_alpha: float) -> np.ndarray:
        """From above, the centre of the splat that makes a line half opaque, if none gives more than `most_alpha`."""
        order = np.lexsort([-self.height, self.line])
        line, depth = self.line[order], -np.log1p(-np.minimum(self.alpha[order], most_alpha))
        gathered = np.cumsum(depth)
        is_past = gathered - (gathered - depth)[np.searchsorted(line, line)] > np.log(2)
        lines, first = np.unique(line[is_past], return_index=True)
        heights = np.full(self.count, np.nan)
        heights[lines] = self.height[order[is_past][first]]
        return heights

    def level_under(self, opacity: float, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """The height, within limits, at which a mesh would have this opacity above it."""
        low, high = np.where(self.opacity() > opacity, [low, high], np.nan)
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            # Within 0.02 of the normal distribution, and far quicker.
            shares = 0.5 + 0.5 * np.tanh(0.85 * (self.height - middle[self.line]) / self.deviation)
            is_under = self.opacity(shares) > opacity
            low, high = np.where(is_under, middle, low), np.where(is_under, high, middle)
        return (low + high) / 2
