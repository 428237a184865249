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


def is_identity(linear: np.ndarray) -> bool:
    """Of a 3x3 map, to the precision of Blender's matrices."""
    return bool(np.abs(linear - np.eye(3)).max() < 2e-6)


def is_similarity(linear: np.ndarray) -> bool:
    """Whether a 3x3 map only turns, mirrors and scales evenly, to the precision of Blender's matrices."""
    largest, _, smallest = np.linalg.svd(linear, compute_uv=False)
    return bool(largest - smallest < 1e-5 * largest)


def inverse_directions(linear: np.ndarray) -> np.ndarray:
    """The inverses of (..., 3, 3) up to a positive factor, which exist for an object scaled flat too."""
    columns = np.swapaxes(linear, -1, -2)
    adjugate = np.cross(np.roll(columns, -1, axis=-2), np.roll(columns, -2, axis=-2))
    length = np.maximum(np.linalg.norm(adjugate, axis=(-2, -1)), 1e-300)
    return adjugate / np.copysign(length, np.linalg.det(linear))[..., None, None]


def turn_and_stretch(linear: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An orthogonal and a symmetric matrix whose product is `linear`, up to a positive factor."""
    left, sizes, right = np.linalg.svd(linear)
    if is_similarity(linear) or not sizes[0]:
        return left @ right, np.eye(3)
    return left @ right, right.T * np.maximum(sizes / sizes[0], 1e-6) @ right


def thinned(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[:: max(-(-len(rows) // most), 1)]


def bulk_box(points: np.ndarray) -> np.ndarray:
    """The low and high corner of the body of a cloud, without its strays and its sky."""
    sample = thinned(points, 20_000).astype(np.float64)
    sample = np.nan_to_num(sample, posinf=0, neginf=0)
    distance = np.linalg.norm(sample - np.median(sample, axis=0), axis=1)
    body = sample[distance <= 4 * np.median(distance)]
    return np.quantile(body, [0.005, 0.995], axis=0)


def bounding_box(points: np.ndarray) -> np.ndarray:
    return np.array([[np.fmin.reduce(axis) for axis in points.T], [np.fmax.reduce(axis) for axis in points.T]])


def box_corners(box: np.ndarray) -> np.ndarray:
    """(8, 3); bits 2, 1 and 0 of the row's index pick the high x, y and z."""
    return np.stack(np.meshgrid(*box.T, indexing="ij"), axis=-1).reshape(8, 3)
