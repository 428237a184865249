"""Ranges of rows as rectangular arrays, so that numpy can work on all of them at once."""

from typing import NamedTuple

import numpy as np


class Windows(NamedTuple):
    rows: np.ndarray  # (windows, width); a short one repeats some
    is_new: np.ndarray  # False for the repeats


class Ranges(NamedTuple):
    """Of a list of rows."""

    rows: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray

    @classmethod
    def whole(cls, rows: np.ndarray) -> "Ranges":
        return cls(rows, np.array([0]), np.array([len(rows)]))

    @classmethod
    def by_label(cls, rows: np.ndarray, labels: np.ndarray) -> "Ranges":
        """Where neighbours have the same label."""
        starts = np.append(0, np.flatnonzero(labels[1:] != labels[:-1]) + 1)
        return cls(rows, starts, np.diff(starts, append=len(rows)))

    def only(self, chosen: np.ndarray) -> "Ranges":
        return Ranges(self.rows, self.starts[chosen], self.lengths[chosen])

    def split(self, most: int) -> tuple["Ranges", np.ndarray]:
        """Evenly, into pieces of at most so many rows, and the range that each came from."""
        counts = -(-self.lengths // most)
        owners = np.repeat(np.arange(len(counts)), counts)
        places = np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
        low, high = (self.lengths[owners] * (places + end) // counts[owners] for end in (0, 1))
        return Ranges(self.rows, self.starts[owners] + low, high - low), owners

    def cut(self, places: np.ndarray) -> tuple["Ranges", np.ndarray]:
        """Also at these places of the list, which the ranges fill, and the range that each piece came from."""
        starts = np.union1d(self.starts, places)
        owners = np.searchsorted(self.starts, starts, side="right") - 1
        return Ranges(self.rows, starts, np.diff(starts, append=len(self.rows))), owners

    def pieces(self) -> tuple["Ranges", np.ndarray]:
        """Split so that their windows have few repeats. Wider ones would set numpy's own threads against ours."""
        return self.split(int(np.clip(self.lengths.mean() if len(self.lengths) else 1, 1, 256)))

    def windows(self, most: int = 1 << 30) -> Windows:
        """Evenly spaced rows of each range: all of them, or at most so many."""
        width = min(int(self.lengths.max(initial=1)), most)
        places = self.lengths[:, None] * np.arange(width) // width
        return Windows(self.rows.take(self.starts[:, None] + places), np.diff(places, prepend=-1) > 0)
