"""A picture whose pixels look in any directions, gathered from pinhole faces that overlap.

Splats were trained in pinhole views. The faces share one order, by distance, but disagree a little about a large
splat's outline, so each fades into its neighbours.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from ..core import parallel
from ..core.steps import Steps
from .faces import Dodecahedron, Faces, bearings
from .inputs import Camera
from .passes.occluders import Occluders

# From places in the picture, as shares of it from the left (1, width) and from the bottom (height, 1), to unit vectors
# (3, height, width) in view space. A pixel that sees nothing has zeros.
Directions = Callable[[np.ndarray, np.ndarray], np.ndarray]
# Gives a face's picture (height, width, channels), top row first.
DrawFace = Callable[[Camera, Occluders | None], np.ndarray]
_Tile = tuple[slice, slice]

_TILE = 256  # pixels a side; only the result has the size of the whole picture
_LONGEST_SIDE = 8192
_SAME_SURFACE = 0.1  # the share by which its depth may differ between neighbouring pixels


def depth_rows(near: float, far: float) -> np.ndarray:
    """The last two rows and columns of a perspective projection. `far` may be infinite."""
    return np.array([[1 + near / far, 2 * near], [1 - near / far, 0]]) / (near / far - 1)


def around(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """The `Directions` of an Environment Texture, for a view whose axes are the world's."""
    right, up, back = bearings((u - 0.5) * math.tau, (v - 0.5) * math.pi)
    return np.stack([-back, -right, up])


def _pixels_per_radian(directions: Directions, size: tuple[int, int]) -> float:
    """Along a pixel's shorter side. Half of what is seen has more."""
    places = (np.arange(64) + 0.5) / 64
    step, u, v = 1e-4, places[None], places[:, None]
    here, beside, above = directions(u, v), directions(u + step, v), directions(u, v + step)
    is_seen = here.any(axis=0) & beside.any(axis=0) & above.any(axis=0)
    sides = np.linalg.norm([beside - here, above - here], axis=1)[:, is_seen] / (step * np.array(size)[:, None])
    shorter, areas = sides.min(axis=0), sides.prod(axis=0)
    if not areas.any():
        return float(max(size))
    order = np.argsort(shorter)
    return float(1 / shorter[order[np.searchsorted(np.cumsum(areas[order]), areas.sum() / 2)]])


@dataclass(eq=False)
class _Face:
    index: int
    turn: np.ndarray  # 4x4, from view space to its own
    tiles: list[tuple[_Tile, np.ndarray]]  # those that it adds to, each with all the faces that do
    focal: float  # in pixels
    corner: np.ndarray  # its bottom left, in pixels from its axis
    size: tuple[int, int]

    def camera(self, view: np.ndarray, near: float, far: float) -> Camera:
        projection = np.zeros((4, 4))
        projection[[0, 1], [0, 1]] = 2 * self.focal / np.array(self.size)
        projection[:2, 2] = 1 + 2 * self.corner / self.size
        projection[2:, 2:] = depth_rows(near, far)
        return Camera(self.turn @ view, projection, self.size, is_face=True)


class _Taps(NamedTuple):
    """Where the pixels of a tile read a face."""

    pixels: tuple[np.ndarray, np.ndarray]  # rows and columns of the picture
    shares: np.ndarray  # the face's part in each
    places: np.ndarray  # (4, pixels), in its flattened picture
    weights: np.ndarray  # (4, pixels)


class Facing(NamedTuple):
    """One face of one view."""

    camera: Camera
    occluders: Occluders | None
    add: Callable[[np.ndarray, np.ndarray], None]  # to the whole picture, from the face's; top row first


class Panorama:
    """The faces of one layout of pixels, which serve any view."""

    def __init__(self, directions: Directions, size: tuple[int, int], faces: Faces | None = None) -> None:
        self.directions, self.size, self._layout = directions, size, faces or Dodecahedron()
        rows, columns = ([slice(at, min(at + _TILE, side)) for at in range(0, side, _TILE)] for side in size[::-1])
        tiles = list(product(rows, columns))
        extents = np.array(parallel.each(self._extents, tiles))
        is_used = np.isfinite(extents[..., 0, 0])
        lows, highs = extents[:, :, 0].min(axis=0), extents[:, :, 1].max(axis=0)
        focal = min(_pixels_per_radian(directions, size), _LONGEST_SIDE / np.max(highs - lows, initial=1e-9))
        self._faces = []
        for index in np.flatnonzero(is_used.any(axis=0)).tolist():
            low, high = np.floor(focal * lows[index]) - 1, np.ceil(focal * highs[index]) + 1
            reached = [(tile, np.flatnonzero(used)) for tile, used in zip(tiles, is_used, strict=True) if used[index]]
            (width, height), turn = (high - low).astype(int).tolist(), np.eye(4)
            turn[:3] = self._layout.turns[index] @ np.column_stack([np.eye(3), -self._layout.eyes[index]])
            self._faces.append(_Face(index, turn, reached, float(focal), low, (width, height)))

    def _directions_in(self, tile: _Tile) -> np.ndarray:
        v, u = (np.arange(part.start, part.stop, dtype=np.float32) + 0.5 for part in tile)
        directions = self.directions(u[None] / self.size[0], 1 - v[:, None] / self.size[1])
        return directions.astype(np.float32, copy=False).reshape(3, -1)

    def _extents(self, tile: _Tile) -> np.ndarray:
        """For each face, the lowest and the highest x and y that the tile reads, at a depth of 1."""
        directions = self._directions_in(tile)
        extents = np.tile([[np.inf], [-np.inf]], (len(self._layout.turns), 1, 2))
        near = self._layout.near(directions)
        for index in near.tolist():
            is_used = self._layout.share(directions, index, near) > 0
            seen = self._layout.turns[index].astype(np.float32) @ directions.compress(is_used, axis=1)
            places = seen[:2] / -seen[2]
            extents[index] = places.min(axis=1, initial=np.inf), places.max(axis=1, initial=-np.inf)
        return extents

    def _taps(self, face: _Face, tile: _Tile, faces: np.ndarray) -> _Taps:
        directions = self._directions_in(tile)
        own = self._layout.share(directions, face.index, faces)
        used = np.flatnonzero(own > 0)
        rows, columns = np.divmod(used, tile[1].stop - tile[1].start)
        x, y, z = face.turn[:3, :3].astype(np.float32) @ directions.take(used, axis=1)
        (width, height), (left, bottom) = face.size, face.corner.tolist()
        x = np.clip(x / -z * face.focal - (left + 0.5), 0, width - 1.01)
        y = np.clip(y / z * face.focal + (bottom + height - 0.5), 0, height - 1.01)
        column, row = np.floor(x), np.floor(y)
        x, y = x - column, y - row
        places = row.astype(np.intp) * width + column.astype(np.intp) + np.array([[0], [1], [width], [width + 1]])
        bilinear = np.stack([(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y])
        pixels = rows + tile[0].start, columns + tile[1].start
        return _Taps(pixels, own[used], places, bilinear)

    def _walls(self, face: _Face, depth: np.ndarray) -> np.ndarray:
        """The face's depths, flattened. Each of its pixels takes that of a pixel which reads it strongly."""
        walls, claims = (np.full(math.prod(face.size), value, np.float32) for value in (np.inf, -1))
        for tile, faces in face.tiles:
            taps = self._taps(face, tile, faces)
            depths = depth[taps.pixels]
            for places, weights in zip(taps.places, taps.weights, strict=True):
                wins = np.flatnonzero(weights > claims[places])
                walls[places[wins]], claims[places[wins]] = depths[wins], weights[wins]
        return walls

    def _add(
        self, face: _Face, depths: tuple[np.ndarray, np.ndarray] | None, whole: np.ndarray, picture: np.ndarray
    ) -> None:
        flat = picture.reshape(-1, picture.shape[2])

        def add_tile(reached: tuple[_Tile, np.ndarray]) -> None:
            taps = self._taps(face, *reached)
            weights = taps.weights
            if depths:  # what was cut at another surface must not bleed across a mesh's outline
                own, walls = depths[0][taps.pixels], depths[1][taps.places]
                fits = (walls >= own * (1 - _SAME_SURFACE)) & (walls <= own * (1 + _SAME_SURFACE))
                weights = (weights + 1e-6) * (fits | ~fits.any(axis=0))
                weights /= weights.sum(axis=0)
            values = flat.take(taps.places, axis=0).astype(np.float32, copy=False)
            whole[taps.pixels] += np.einsum("tp,tpc->pc", weights * taps.shares, values)

        parallel.each(add_tile, face.tiles)

    def facings(self, view: np.ndarray, clip: tuple[float, float], depth: np.ndarray | None = None) -> Iterator[Facing]:
        """`depth` (height, width), top row first, is the distance of opaque geometry along each ray."""
        for face in self._faces:
            occluders = depths = None
            if depth is not None and any(np.isfinite(depth[tile]).any() for tile, _ in face.tiles):
                depths = depth, self._walls(face, depth)
                occluders = Occluders(depths[1].reshape(face.size[::-1])[::-1], from_depth_buffer=False).trimmed()
            yield Facing(face.camera(view, *clip), occluders, partial(self._add, face, depths if occluders else None))

    def gathered(
        self,
        view: np.ndarray,
        draw: DrawFace,
        depth: np.ndarray | None = None,
        clip: tuple[float, float] = (0.01, math.inf),
    ) -> Steps[np.ndarray]:
        """float32 (height, width, 4), top row first."""
        whole = np.zeros((*self.size[::-1], 4), np.float32)
        for done, (camera, occluders, add) in enumerate(self.facings(view, clip, depth)):
            yield done / len(self._faces)
            add(whole, draw(camera, occluders))
        return whole
