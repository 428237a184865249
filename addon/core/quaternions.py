"""Arrays of wxyz quaternions."""

import numpy as np


def normalise(quaternions: np.ndarray) -> None:
    """In place. A zero quaternion becomes the identity, and unit ones keep their bits."""
    lengths = np.sqrt(np.einsum("ij,ij->i", quaternions, quaternions))
    off = np.flatnonzero((np.abs(lengths - 1) > 1e-6) & (lengths > 0) & np.isfinite(lengths))
    quaternions[off] /= lengths[off, None]
    quaternions[lengths == 0, 0] = 1


def to_matrices(quaternions: np.ndarray) -> np.ndarray:
    """(n, 3, 3). The quaternions need not be of unit length; a zero one gives the identity."""
    w, x, y, z = quaternions.T
    k = 2 / np.maximum(w * w + x * x + y * y + z * z, 1e-30)
    rows = [
        [1 - k * (y * y + z * z), k * (x * y - w * z), k * (x * z + w * y)],
        [k * (x * y + w * z), 1 - k * (x * x + z * z), k * (y * z - w * x)],
        [k * (x * z - w * y), k * (y * z + w * x), 1 - k * (x * x + y * y)],
    ]
    return np.array(rows).transpose(2, 0, 1)


def from_matrices(rotations: np.ndarray) -> np.ndarray:
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotations.transpose(1, 2, 0)
    # This is 4 q qᵀ: each row is a multiple of q, and the one with the largest diagonal is the most precise.
    outer = np.array(
        [
            [1 + xx + yy + zz, zy - yz, xz - zx, yx - xy],
            [zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx],
            [xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy],
            [yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz],
        ]
    )
    best = outer[np.einsum("iin->in", outer).argmax(axis=0), :, np.arange(len(rotations))]
    return best / np.linalg.norm(best, axis=1, keepdims=True)


def left_product(quaternion: np.ndarray) -> np.ndarray:
    """The 4x4 matrix that multiplies by `quaternion` from the left."""
    w, x, y, z = quaternion
    return np.array([[w, -x, -y, -z], [x, w, -z, y], [y, z, w, -x], [z, -y, x, w]])
