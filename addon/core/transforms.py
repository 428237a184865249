"""Rotations, and where a cloud of points lies."""

import numpy as np


def upright(up: np.ndarray | tuple[float, float, float]) -> np.ndarray:
    """The shortest 3x3 rotation that takes `up` to +Z."""
    direction = np.divide(up, np.linalg.norm(up))
    x, y, z = direction
    if z < -1 + 1e-9:
        return np.diag([1.0, -1.0, -1.0])
    turn = np.array([[0, 0, -x], [0, 0, -y], [x, y, 0]])
    return np.eye(3) + turn + turn @ turn / (1 + z)


def moved(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def thinned(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[:: max(-(-len(rows) // most), 1)]


def bulk_box(points: np.ndarray) -> np.ndarray:
    """The low and high corner of the body of a cloud, without its strays and its sky."""
    sample = thinned(points, 20_000).astype(np.float64)
    distance = np.linalg.norm(sample - np.median(sample, axis=0), axis=1)
    body = sample[distance <= 4 * np.median(distance)]
    return np.quantile(body, [0.005, 0.995], axis=0)


def box_corners(box: np.ndarray) -> np.ndarray:
    """(8, 3); bits 2, 1 and 0 of the row's index pick the high x, y and z."""
    return np.stack(np.meshgrid(*box.T, indexing="ij"), axis=-1).reshape(8, 3)
