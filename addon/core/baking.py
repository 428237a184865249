"""Bakes an affine map into splats, so that they look the same without it."""

import numpy as np

from . import quaternions, sh
from .splats import Splats, blocks
from .transforms import inverse_directions, is_similarity, moved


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
    if splats.degree == 0:
        return
    matrix = sh.resampling(sight, splats.degree).astype(np.float32)
    if np.allclose(matrix, np.eye(len(matrix)), rtol=0, atol=1e-7):
        return
    for rows in blocks(len(splats), 2048):
        splats.sh[rows] = np.tensordot(matrix, splats.sh[rows].transpose(1, 0, 2), 1).transpose(1, 0, 2)


def bake(splats: Splats, matrix: np.ndarray) -> None:
    """In place, by a 4x4 matrix."""
    for rows in blocks(len(splats)):
        splats.position[rows] = moved(splats.position[rows], matrix)
    reshape(splats, matrix[:3, :3])
    resample_colours(splats, inverse_directions(matrix[:3, :3]))
