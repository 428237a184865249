"""Bakes an affine map into splats, so that they look the same without it."""

import numpy as np

from . import ellipsoids, parallel, sh
from .splats import NORMAL, Splats, blocks
from .transforms import inverse_directions, is_identity, moved

_FEW_MAPS = 64


def _turn_normals(splats: Splats, rows: slice | np.ndarray, linear: np.ndarray) -> None:
    """In place, keeping their lengths: a range of rows by one 3x3 map, or each window of rows by its own."""
    columns = [splats.extras[name] for name in NORMAL if name in splats.extras]
    if len(columns) < len(NORMAL) or any(column.dtype.kind != "f" for column in columns):
        return
    x, y, z = (column[rows].astype(np.float64) for column in columns)
    weights = np.moveaxis(inverse_directions(linear), (-1, -2), (0, 1))[..., None]
    with np.errstate(all="ignore"):
        turned = [x * by_x + y * by_y + z * by_z for by_x, by_y, by_z in weights]
        factors = np.sqrt(x * x + y * y + z * z) / np.maximum(np.sqrt(sum(each * each for each in turned)), 1e-300)
        for column, values in zip(columns, turned, strict=True):
            column[rows] = values * factors


def reshape(splats: Splats, linear: np.ndarray) -> None:
    """In place: takes each ellipsoid and its normal through a 3x3 map, about its own centre."""

    def reshape_rows(rows: slice) -> None:
        rotation, scale = ellipsoids.mapped(splats.rotation[None, rows], splats.scale[None, rows], linear[None])
        splats.rotation[rows], splats.scale[rows] = rotation[0], scale[0]
        _turn_normals(splats, rows, linear)

    parallel.each(reshape_rows, list(blocks(len(splats))))


def _put(table: np.ndarray, rows: np.ndarray, values: np.ndarray) -> None:
    """Whole rows at once, which is several times faster than indexing."""
    row = np.dtype((np.void, table.itemsize * table.shape[1]))
    table.view(row)[:, 0][rows] = np.ascontiguousarray(values, table.dtype).view(row)[..., 0]


def reshape_windows(
    splats: Splats, rows: np.ndarray, maps: np.ndarray, choices: np.ndarray, stretch: np.ndarray
) -> None:
    """In place, shapes, normals and colours: each window of (n, width) `rows` by the one of the `maps` it chooses.

    No row is in two windows. `stretch` is a map that directions go through before the SH see them.
    """
    sights, coefficients = stretch @ inverse_directions(stretch @ maps), splats.sh.transpose(1, 0, 2)
    shared = sh.resampling(sights, splats.degree) if len(maps) <= _FEW_MAPS else None

    def reshape_some(some: slice) -> None:
        own, (used, places) = rows[some], np.unique(choices[some], return_inverse=True)
        shapes = splats.rotation, splats.scale
        rotation, scale = (each.take(own, axis=0) for each in shapes)
        for table, values in zip(shapes, ellipsoids.mapped(rotation, scale, maps[choices[some]]), strict=True):
            _put(table, own, values)
        _turn_normals(splats, own, maps[choices[some]])
        if splats.degree:
            matrices = sh.resampling(sights[used], splats.degree, quick=True) if shared is None else shared[used]
            before = np.stack([each.take(own, axis=0).reshape(len(own), -1) for each in coefficients], axis=1)
            after = matrices.astype(np.float32)[places] @ before
            for table, values in zip(coefficients, after.transpose(1, 0, 2), strict=True):
                _put(table, own, values.reshape(*own.shape, 3))

    parallel.each(reshape_some, list(blocks(len(rows), -(-16384 // rows.shape[1]))))


def is_straight(sight: np.ndarray) -> bool:
    """Whether a 3x3 map leaves every direction as it is."""
    return is_identity(sight / max(np.abs(sight).max(), 1e-300))


def resample_colours(splats: Splats, sight: np.ndarray) -> None:
    """In place: the colour seen along d becomes the one that was seen along `sight @ d`."""
    if splats.degree == 0 or is_straight(sight):
        return
    matrix = sh.resampling(sight, splats.degree).astype(np.float32)

    def resample(rows: slice) -> None:
        coefficients = splats.sh[rows].transpose(1, 0, 2)
        before = coefficients.reshape(len(matrix), -1)
        after = np.empty(before.shape, before.dtype)
        for some in blocks(before.shape[1], parallel.SMALL_PRODUCT // matrix.size):
            np.matmul(matrix, before[:, some], out=after[:, some])
        coefficients[:] = after.reshape(coefficients.shape)

    parallel.each(resample, list(blocks(len(splats), 4096)))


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
