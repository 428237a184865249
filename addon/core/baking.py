"""Bakes an affine map into splats, so that they look the same without it."""

import numpy as np

from . import quaternions, sh
from .splats import Splats, blocks
from .transforms import inverse_directions, is_identity, is_similarity, moved


def reshape(splats: Splats, linear: np.ndarray) -> None:
    """In place: takes each ellipsoid through a 3x3 map, about its own centre."""
    if is_similarity(linear):
        # An ellipsoid is its own mirror image through its centre, so a mirror is a turn as well.
        factor = np.cbrt(np.linalg.det(linear))
        turn = quaternions.from_matrices(linear[None] / factor)[0]
        splats.rotation[:] = splats.rotation @ quaternions.left_product(turn).T
        splats.scale *= abs(factor)
        return
    for rows in blocks(len(splats)):
        axes = quaternions.to_matrices(splats.rotation[rows].astype(np.float64)) * splats.scale[rows, None, :]
        turns, splats.scale[rows], _ = np.linalg.svd(linear @ np.nan_to_num(axes, posinf=0, neginf=0))
        splats.rotation[rows] = quaternions.from_matrices(turns * np.linalg.det(turns)[:, None, None])


def resample_colours(splats: Splats, sight: np.ndarray) -> None:
    """In place: the colour seen along d becomes the one that was seen along `sight @ d`."""
    if splats.degree == 0 or is_identity(sight / max(np.abs(sight).max(), 1e-300)):
        return
    matrix = sh.resampling(sight, splats.degree).astype(np.float32)
    for rows in blocks(len(splats), 2048):
        splats.sh[rows] = np.tensordot(matrix, splats.sh[rows].transpose(1, 0, 2), 1).transpose(1, 0, 2)


def bake(splats: Splats, matrix: np.ndarray, stretch: np.ndarray | None = None) -> None:
    """In place, by a 4x4 matrix. `stretch` is a map that directions went through before the SH saw them."""
    if is_identity(matrix[:3, :3]):  # leaves the values' bits alone
        linear = np.eye(3)
        if matrix[:3, 3].any():
            splats.position += matrix[:3, 3]
    else:
        linear = matrix[:3, :3]
        for rows in blocks(len(splats)):
            splats.position[rows] = moved(splats.position[rows], matrix)
        reshape(splats, linear)
    resample_colours(splats, (np.eye(3) if stretch is None else stretch) @ inverse_directions(linear))
