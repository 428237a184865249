"""Finds the axes of ellipsoids: after a linear map, or from a covariance."""

import numpy as np

from . import quaternions

_SWEEPS = 3
_THINNEST = 3e-7  # of a covariance's trace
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


def _spanned(a: np.ndarray, b: np.ndarray, c: np.ndarray, sweeps: int = _SWEEPS) -> tuple[np.ndarray, np.ndarray]:
    """The (n, 4) rotations and (3, n) lengths of the ellipsoids that three (3, n) vectors span.

    By Jacobi's method on all rows at once, which is many times faster than numpy's SVD of each.
    """
    for _ in range(sweeps):
        a, b = _made_perpendicular(a, b)
        a, c = _made_perpendicular(a, c)
        b, c = _made_perpendicular(b, c)
    # A line or a point leaves axes open, and any will do.
    first = _unit(a, _ANY)
    third = _unit(np.cross(first, b, axis=0), np.cross(first, _ANOTHER, axis=0))
    axes = np.array([first, np.cross(third, first, axis=0), third]).transpose(2, 1, 0)
    return quaternions.from_matrices(axes), np.sqrt([_dot(each, each) for each in (a, b, c)])


def _stretched(rotation: np.ndarray, scale: np.ndarray, linear: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    gains = np.maximum(np.abs(linear).max(axis=(1, 2)), 1e-30)
    sizes = np.abs(scale.reshape(-1, 3).T.copy())
    largest = np.maximum(sizes.max(axis=0), np.float32(1e-30))
    own = quaternions.to_matrices(rotation.reshape(-1, 4).T.copy().T).transpose(2, 1, 0) * (sizes / largest)[:, None]
    unit = (linear / gains[:, None, None]).astype(np.float32)
    own = own.reshape(3, 3, *scale.shape[:2])
    a, b, c = (sum(unit[:, :, axis].T[..., None] * each[axis] for axis in range(3)).reshape(3, -1) for each in own)
    turns, lengths = _spanned(a, b, c)
    lengths = lengths * largest * gains.repeat(scale.shape[1])
    return turns.reshape(rotation.shape), lengths.T.reshape(scale.shape)


def of_covariances(covariances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rotations and scales for the rows xx, yy, zz, xy, xz and yz. None is thinner than float32 can tell."""
    trace = np.maximum(covariances[:3].sum(axis=0, dtype=float), 1e-60)
    (xx, yy, zz), (xy, xz, yz) = covariances[:3] / trace + _THINNEST, covariances[3:] / trace
    first, zero = np.array([xx, xy, xz]) / np.sqrt(xx), np.zeros_like(xx)  # Cholesky's factors span the ellipsoid
    middle = np.sqrt(np.maximum(yy - first[1] ** 2, _THINNEST))
    lean = (yz - first[1] * first[2]) / middle
    last = np.sqrt(np.maximum(zz - first[2] ** 2 - lean**2, _THINNEST))
    a, b, c = np.array([first, [zero, middle, lean], [zero, zero, last]], np.float32)
    turns, lengths = _spanned(a, b, c, _SWEEPS + 1)  # they start further from perpendicular than mapped axes do
    return turns, (lengths * np.sqrt(trace)).T


def mapped(rotation: np.ndarray, scale: np.ndarray, linear: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rotations and scales, (n, width, 4 or 3), after each of n maps."""
    factors = np.cbrt(np.linalg.det(linear))[:, None, None]
    squares = linear @ linear.transpose(0, 2, 1)
    if not (np.abs(squares - factors**2 * np.eye(3)) < 2e-5 * factors**2).all():
        return _stretched(rotation, scale, linear)
    # An ellipsoid is its own mirror image through its centre, so a mirror is a turn as well.
    products = quaternions.left_product(quaternions.from_matrices(linear / factors).T).T
    return rotation @ products, scale * np.abs(factors)
