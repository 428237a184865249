"""Takes ellipsoids through linear maps."""

import numpy as np

from . import quaternions

_SWEEPS = 3
_ANY, _ANOTHER = np.array([(1, 0, 0), (0.3, 0.5, 0.7)], np.float32)[..., None]


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def _made_perpendicular(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The axes of the ellipse that two (3, n) vectors span, the longer first."""
    skew, lean = _dot(a, a) - _dot(b, b), 2 * _dot(a, b)
    far = np.sqrt(skew * skew + lean * lean) + np.abs(skew) + np.float32(1e-18)
    is_sorted, share = (skew >= 0).astype(np.float32), lean / far
    length = 1 / np.sqrt(1 + share * share)
    share *= length
    swing = is_sorted * (length - share)
    cos, sin = share + swing, length - swing
    return cos * a + sin * b, cos * b - sin * a


def _unit(vectors: np.ndarray, fallback: np.ndarray) -> np.ndarray:
    vectors = vectors + np.float32(1e-12) * fallback
    return vectors / np.sqrt(_dot(vectors, vectors))


def _stretched(rotation: np.ndarray, scale: np.ndarray, linear: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By Jacobi's method on all rows at once, which is many times faster than numpy's SVD of each."""
    gains = np.maximum(np.abs(linear).max(axis=(1, 2)), 1e-30)
    sizes = np.abs(scale.reshape(-1, 3).T.copy())
    largest = np.maximum(sizes.max(axis=0), np.float32(1e-30))
    own = quaternions.to_matrices(rotation.reshape(-1, 4).T.copy().T).transpose(2, 1, 0) * (sizes / largest)[:, None]
    unit = (linear / gains[:, None, None]).astype(np.float32)
    own = own.reshape(3, 3, *scale.shape[:2])
    a, b, c = (sum(unit[:, :, axis].T[..., None] * each[axis] for axis in range(3)).reshape(3, -1) for each in own)
    for _ in range(_SWEEPS):
        a, b = _made_perpendicular(a, b)
        a, c = _made_perpendicular(a, c)
        b, c = _made_perpendicular(b, c)
    lengths = np.sqrt([_dot(each, each) for each in (a, b, c)]) * largest * gains.repeat(scale.shape[1])
    # A line or a point leaves axes open, and any will do.
    first = _unit(a, _ANY)
    third = _unit(np.cross(first, b, axis=0), np.cross(first, _ANOTHER, axis=0))
    axes = np.array([first, np.cross(third, first, axis=0), third]).transpose(2, 1, 0)
    return quaternions.from_matrices(axes).reshape(rotation.shape), lengths.T.reshape(scale.shape)


def mapped(rotation: np.ndarray, scale: np.ndarray, linear: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rotations and scales, (n, width, 4 or 3), after each of n maps."""
    factors = np.cbrt(np.linalg.det(linear))[:, None, None]
    squares = linear @ linear.transpose(0, 2, 1)
    if not (np.abs(squares - factors**2 * np.eye(3)) < 2e-5 * factors**2).all():
        return _stretched(rotation, scale, linear)
    # An ellipsoid is its own mirror image through its centre, so a mirror is a turn as well.
    products = quaternions.left_product(quaternions.from_matrices(linear / factors).T).T
    return rotation @ products, scale * np.abs(factors)
