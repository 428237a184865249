"""Finds the splats along a ray without visiting them all."""

from copy import copy
from dataclasses import dataclass

import numpy as np

from ..core import parallel
from ..core.appearance import Appearance
from ..core.quaternions import to_matrices
from ..core.spatial import morton_order
from ..core.splats import Splats, blocks
from ..render.store.marks import HIDDEN, Marks

_CHUNK = 128
_NEAR_CHUNKS = 64
_NEIGHBOURS = 96
_REACH = 3.0  # standard deviations; beyond that, a splat's alpha is about 1%
_MIN_ALPHA = 1 / 255
_POSITION, _SCALE, _ROTATION, _OPACITY = slice(0, 3), slice(3, 6), slice(6, 10), 10


@dataclass
class Ray:
    """The points origin + t · direction, blurred by a standard deviation of blur + t · blur_growth."""

    origin: np.ndarray
    direction: np.ndarray
    blur: float = 0.0
    blur_growth: float = 0.0

    def through(self, matrix: np.ndarray) -> "Ray":
        """The same ray in another space, with the same t."""
        linear = matrix[:3, :3]
        zoom = abs(np.cbrt(np.linalg.det(linear)))
        return Ray(
            linear @ self.origin + matrix[:3, 3], linear @ self.direction, self.blur * zoom, self.blur_growth * zoom
        )

    def blur_at(self, points: np.ndarray) -> np.ndarray:
        along = (points - self.origin) @ self.direction / (self.direction @ self.direction)
        return self.blur + self.blur_growth * np.maximum(along, 0)

    def meets(self, centres: np.ndarray, radii: np.ndarray) -> np.ndarray:
        """Which spheres the ray comes within reach of."""
        unit = self.direction / np.linalg.norm(self.direction)
        offsets = centres - self.origin
        along = np.maximum(offsets @ unit, 0)
        blur = self.blur + self.blur_growth * (along + radii) / np.linalg.norm(self.direction)
        return np.einsum("ij,ij->i", offsets, offsets) - along**2 <= (radii + _REACH * blur) ** 2


class RayIndex:
    """The splats' shapes in chunks of neighbours, each with a bounding sphere."""

    def __init__(self, splats: Splats) -> None:
        order = morton_order(splats.position)
        rows = np.zeros((-(-len(splats) // _CHUNK) * _CHUNK, 11), np.float32)

        def gather(part: slice) -> None:
            for columns, values in ((_POSITION, splats.position), (_SCALE, splats.scale), (_ROTATION, splats.rotation)):
                rows[part, columns] = np.take(values, order[part], axis=0)
            rows[part, _OPACITY] = splats.opacity[order[part]]
            if not np.isfinite(rows[part]).all():
                rows[part][~np.isfinite(rows[part]).all(axis=1)] = 0

        parallel.each(gather, list(blocks(len(splats))))
        rows[len(splats) :, _POSITION] = rows[len(splats) - 1, _POSITION]
        self.count = len(splats)
        self._numbers = np.pad(order.astype(np.int32), (0, len(rows) - len(order)), "edge").reshape(-1, _CHUNK)
        self._chunks = rows.reshape(-1, _CHUNK, 11)
        self._centres = np.empty((len(self._chunks), 3))
        self._spreads, self._largest = np.empty((2, len(self._chunks)))

        def bound(part: slice) -> None:
            axes = self._chunks[part, :, :6].transpose(2, 0, 1).copy()
            low, high = axes[_POSITION].min(axis=2).astype(float), axes[_POSITION].max(axis=2)
            self._centres[part] = (low + high).T / 2
            self._spreads[part] = np.linalg.norm(high - low, axis=0) / 2
            self._largest[part] = np.abs(axes[_SCALE]).max(axis=0).max(axis=1)

        parallel.each(bound, list(blocks(len(self._chunks), 128)))
        self.centre = np.median(self._centres, axis=0)
        self._extent = np.max(np.linalg.norm(self._centres - self.centre, axis=1) + self._spreads)

    def radius(self, size: float) -> float:
        """Of a sphere about `centre` that holds every splat at this Splat Size."""
        return self._extent + _REACH * size * self._largest.max()

    def with_opacity(self, opacity: np.ndarray) -> "RayIndex":
        twin = copy(self)
        twin._chunks = self._chunks.copy()
        rows = self._numbers.ravel()[: self.count]
        twin._chunks.reshape(-1, 11)[: self.count, _OPACITY] = np.nan_to_num(opacity)[rows]
        return twin

    def chunks_within(self, planes: np.ndarray) -> np.ndarray:
        """Those that may have a centre on the positive side of all these (n, 4) planes."""
        reaches = self._spreads[:, None] * np.linalg.norm(planes[:, :3], axis=1)
        return np.flatnonzero((self._centres @ planes[:, :3].T + planes[:, 3] + reaches >= 0).all(axis=1))

    def splats_in(self, chunks: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each one's row in the file, position, scale and opacity. The last splat may come several times."""
        rows = self._chunks[chunks].reshape(-1, 11)
        return self._numbers[chunks].ravel(), rows[:, _POSITION], rows[:, _SCALE], rows[:, _OPACITY]

    def _shown(self, chunks: np.ndarray, marks: Marks | None) -> np.ndarray:
        rows = self._chunks[chunks]
        if marks and marks.has_hidden:
            rows[..., _OPACITY] *= marks.flags[self._numbers[chunks]] != HIDDEN
        return rows

    def hits(self, ray: Ray, appearance: Appearance, marks: Marks | None = None) -> tuple[np.ndarray, ...]:
        """For each splat that the ray meets: t where it is densest, its standard deviation in t, and its alpha."""
        size = appearance.size
        rows = self._shown(ray.meets(self._centres, self._spreads + _REACH * size * self._largest), marks).reshape(
            -1, 11
        )
        x, y, z = np.abs(rows[:, _SCALE]).T
        rows = rows[ray.meets(rows[:, _POSITION], _REACH * size * np.maximum(np.maximum(x, y), z))]
        t, deviation, alpha = _along(ray, ray.origin, rows, appearance)
        met = (t > 0) & (alpha >= _MIN_ALPHA)
        return t[met], deviation[met], alpha[met]

    def hits_on_lines(
        self,
        origins: np.ndarray,
        direction: np.ndarray,
        length: float,
        appearance: Appearance,
        marks: Marks | None = None,
    ) -> list[np.ndarray]:
        """As `hits`, for parallel lines from t = -length to length. First in the list is each hit's line."""
        across = np.linalg.svd(direction[None])[2][1:].T
        middle, reach = origins.mean(axis=0), _REACH * appearance.size
        spots, centres = (origins - middle) @ across, (self._centres - middle) @ across
        radii = self._spreads + reach * self._largest
        margins = radii + np.linalg.norm(origins - middle, axis=1).max()
        speed = np.linalg.norm(direction)
        is_along = np.abs((self._centres - middle) @ direction / speed) <= length * speed + margins
        near = np.flatnonzero(is_along & (np.linalg.norm(centres, axis=1) <= margins))
        is_met = ((centres[near, None] - spots) ** 2).sum(axis=2) <= radii[near, None] ** 2
        rows, is_met = self._shown(near[is_met.any(axis=1)], marks), is_met[is_met.any(axis=1)]
        x, y = np.tensordot(across.T, rows[..., _POSITION] - middle, (1, 2)).astype(np.float32)
        a, b, c = np.abs(rows[..., _SCALE]).transpose(2, 0, 1)
        limits = (reach * np.maximum(np.maximum(a, b), c)) ** 2
        chunk, line = np.nonzero(is_met)
        spot_x, spot_y = spots[line].T.astype(np.float32)[..., None]
        pair, row = np.nonzero((x[chunk] - spot_x) ** 2 + (y[chunk] - spot_y) ** 2 <= limits[chunk])
        line = line[pair]
        t, deviation, alpha = _along(Ray(middle, direction), origins[line], rows[chunk[pair], row], appearance)
        met = (np.abs(t) <= length) & (alpha >= _MIN_ALPHA)
        return [values[met] for values in (line, t, deviation, alpha)]

    def normal_near(self, point: np.ndarray, marks: Marks | None = None) -> np.ndarray:
        """The direction in which the nearest splats, taken as one Gaussian, are thinnest. It has no sign."""
        gaps = np.linalg.norm(self._centres - point, axis=1) - self._spreads
        nearest = _smallest(gaps, _NEAR_CHUNKS)
        rows = self._shown(nearest, marks).reshape(-1, 11)
        # A large splat may be hit far from its centre, where all the others are hidden or erased.
        rows = rows[rows[:, _OPACITY] > 0] if rows[:, _OPACITY].any() else np.where(np.arange(11) == _OPACITY, 1, rows)
        rows = rows[_smallest(np.linalg.norm(rows[:, _POSITION] - point, axis=1), _NEIGHBOURS)].astype(np.float64)
        offsets = rows[:, _POSITION] - np.average(rows[:, _POSITION], axis=0, weights=rows[:, _OPACITY])
        axes = to_matrices(rows[:, _ROTATION]) * rows[:, None, _SCALE]
        spreads = axes @ axes.transpose(0, 2, 1) + offsets[:, :, None] * offsets[:, None, :]
        return np.linalg.eigh(np.average(spreads, axis=0, weights=rows[:, _OPACITY]))[1][:, 0]


def _along(ray: Ray, starts: np.ndarray, rows: np.ndarray, appearance: Appearance) -> tuple[np.ndarray, ...]:
    """Each row's t, deviation and alpha on the ray, moved to start at `starts`: one point, or one for each row."""
    rows = rows.astype(np.float64)
    centres, scales = rows[:, _POSITION], appearance.size * np.abs(rows[:, _SCALE])
    thinnest = 1e-4 * scales.max(axis=1, keepdims=True) + 1e-20
    blur = ray.blur_at(centres)
    scales = np.maximum(np.hypot(scales, blur[:, None]), thinnest)
    to_unit_sphere = to_matrices(rows[:, _ROTATION]) / scales[:, None, :]
    origins = np.einsum("ni,nij->nj", starts - centres, to_unit_sphere)
    directions = ray.direction @ to_unit_sphere
    variance = 1 / np.sum(directions**2, axis=1)
    t = -np.sum(origins * directions, axis=1) * variance
    # The blur widens a splat only across the ray.
    deviation = np.sqrt(np.maximum(variance - blur**2 / (ray.direction @ ray.direction), 1e-12 * variance))
    falloff = np.exp(-0.5 * np.sum((origins + t[:, None] * directions) ** 2, axis=1))
    alpha = appearance.opacity * rows[:, _OPACITY] * falloff
    return t, deviation, alpha * appearance.kept(centres)


def _smallest(values: np.ndarray, count: int) -> np.ndarray:
    return np.argpartition(values, count)[:count] if len(values) > count else np.arange(len(values))
