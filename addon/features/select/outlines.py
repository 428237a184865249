"""The shapes that the mouse draws. Pixels count from the bottom left."""

import numpy as np


def box_between(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Its corners. It holds both pixels."""
    (left, bottom), (right, top) = np.minimum(start, end), np.maximum(start, end) + 1
    return np.array([(left, bottom), (right, bottom), (right, top), (left, top)], float)


def filled(corners: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """(height, width) bools of the pixels that an outline winds around, so a lasso may overlap itself."""
    turns = np.zeros((size[1], size[0] + 1), np.int16)
    for (x, y), (next_x, next_y) in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        rows = np.arange(*np.ceil(np.sort([y, next_y]) - 0.5).clip(0, size[1]).astype(int))
        if len(rows):
            crossings = x + (rows + 0.5 - y) * (next_x - x) / (next_y - y)
            turns[rows, np.ceil(crossings - 0.5).clip(0, size[0]).astype(int)] += 1 if next_y > y else -1
    return turns.cumsum(axis=1, dtype=np.int16)[:, :-1] != 0


def distances_to_line(pixels: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Of (2, n) pixels, to the stretch between two others."""
    (x, y), (right, up) = pixels - np.array(start, np.float32)[:, None], np.subtract(end, start).tolist()
    along = ((x * right + y * up) / max(right**2 + up**2, 1e-9)).clip(0, 1)
    return np.hypot(x - along * right, y - along * up)


def circle(centre: tuple[float, float] | np.ndarray, radius: float) -> np.ndarray:
    turns = np.exp(2j * np.pi * np.arange(48) / 48)
    return centre + radius * np.column_stack([turns.real, turns.imag])
