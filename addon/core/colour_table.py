"""A colour transform as a lattice of its results, and the inverse of one."""

from itertools import product

import numpy as np

_ROUNDS = 10
_LONGEST_STEP = 0.08
# Draws a colour that the transform cannot reach towards the first guess, so that it does not grow without bound.
_PULL = 0.002


def lattice(side: int) -> np.ndarray:
    """(side, side, side, 3), evenly through the unit cube."""
    return np.stack(np.meshgrid(*[np.linspace(0, 1, side, dtype=np.float32)] * 3, indexing="ij"), axis=-1)


def looked_up(table: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """`colours` are (..., 3), and are clipped to the unit cube."""
    side, rows = len(table), table.reshape(-1, 3)
    places = np.clip(colours.reshape(-1, 3).T, 0, 1, order="C", dtype=np.float32) * (side - 1)
    cells = np.minimum(places.astype(np.int32), side - 2)
    shares, first = places - cells.astype(np.float32), (cells[0] * side + cells[1]) * side + cells[2]
    found = np.zeros((len(first), 3), np.float32)
    for x, y, z in product((0, 1), repeat=3):
        one, two, three = (share if is_far else 1 - share for share, is_far in zip(shares, (x, y, z), strict=True))
        found += rows.take(first + (x * side + y) * side + z, axis=0) * (one * two * three)[:, None]
    return found.reshape(colours.shape)


def inverted(table: np.ndarray, side: int) -> np.ndarray:
    """Of a table whose greys grow brighter. What it cannot reach gets the nearest that it can."""
    wanted, steps = lattice(side).reshape(-1, 3), np.arange(len(table))
    greys, first_steps = np.unique(np.maximum.accumulate(table[steps, steps, steps].mean(axis=1)), return_index=True)
    guess = np.interp(wanted, greys, first_steps / steps[-1]).astype(np.float32)
    found, nudges = guess, np.eye(3, dtype=np.float32) * 0.5 / steps[-1]
    for _ in range(_ROUNDS):
        here = looked_up(table, found)
        slopes = np.stack([looked_up(table, found + nudge) - here for nudge in nudges], axis=1) / nudges.max()
        downhill = slopes @ (wanted - here)[..., None] + _PULL * (guess - found)[..., None]
        step = np.linalg.solve(slopes @ slopes.transpose(0, 2, 1) + (_PULL + 0.01) * np.eye(3), downhill)[..., 0]
        step *= _LONGEST_STEP / np.maximum(np.abs(step).max(axis=1, keepdims=True), _LONGEST_STEP)
        found = np.clip(found + step, 0, 1).astype(np.float32)
    return found.reshape(side, side, side, 3)
