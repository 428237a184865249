"""How well the points that were triangulated from the photos lie on the splats, and where they would lie better."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...core.quaternions import to_matrices
from ...core.transforms import bulk_box, moved
from .patches import Patches, Surface

_FEWEST, _MOST, _FOR_A_GLANCE = 30, 5000, 600  # points
_REACH = 3.3  # standard deviations of a patch
_COLOUR_SPREAD = 0.25
_NUDGE = 0.12  # of the points' radius
_SURE = 3.5  # standard deviations
_LEAST_CONTRAST, _LEAST_ODDS = 1.1, 2
_PULLS = np.geomspace(0.15, 0.005, 12)  # how far a surface attracts a point in each round, in radii
_TURNS_AROUND = 18
_MOST_GROWTH = 1.25


class Fit(NamedTuple):
    matrix: np.ndarray
    share: float  # of the points within the splats' box, those that lie on splats
    merit: float  # comparable between fits of the same points


class Cloud(NamedTuple):
    positions: np.ndarray
    colours: np.ndarray | None = None  # 0..1


class Overlap:
    """Points outside the splats' box count for nothing, as the capture may be cropped."""

    def __init__(self, splats: Cloud, points: Cloud) -> None:
        self._box = bulk_box(splats.positions)
        self._box += np.array([[-0.02], [0.02]]) * np.linalg.norm(self._box[1] - self._box[0])
        rows = self._within(splats.positions)
        colours = np.zeros_like(splats.positions) if splats.colours is None else np.clip(splats.colours, 0, 1)
        self._surface = Surface(splats.positions[rows], np.nan_to_num(colours[rows]))
        self._points = points.positions
        # Converters that know no colours write one for all points.
        are_coloured = all(each is not None and each.std(axis=0).max() > 0.01 for each in (points.colours, colours))
        self._colours = points.colours if are_coloured else None

    def likeliest(self, matrices: list[np.ndarray], count: int) -> list[int]:
        merits = [self.fit(matrix, _FOR_A_GLANCE).merit for matrix in matrices]
        return sorted(range(len(matrices)), key=lambda index: -merits[index])[:count]

    def fit(self, matrix: np.ndarray, most: int = _MOST) -> Fit:
        rows, places = self._placed(matrix, most)
        if len(rows) < _FEWEST:
            return Fit(matrix, 0.0, 0.0)
        numbers, is_hit, worth = self._hits(rows, places)
        # Patches are counted, not points, or a single clump could decide.
        return Fit(matrix, float(is_hit.mean()), len(np.unique(numbers[:, is_hit])) * float(worth.mean()) ** 2)

    def is_peak(self, matrix: np.ndarray) -> bool:
        """Whether every small move takes points off the splats. A floor lies on itself wherever it slides."""
        rows, places = self._placed(matrix, _MOST)
        _, is_hit, worth = self._hits(rows, places)
        if np.count_nonzero(is_hit) < _FEWEST:
            return False
        losses = worth - np.array([self._hits(rows, near)[2] for near in _nudged(places, is_hit)])
        is_sure = losses.sum(axis=1) > _SURE * np.linalg.norm(losses, axis=1)
        return bool(is_sure.all() and worth.mean() > _LEAST_CONTRAST * (worth - losses).mean(axis=1).min())

    def fits_what_differs(self, matrix: np.ndarray, other: np.ndarray) -> bool:
        """Whether, of the points that only one of the two lays on splats, that is nearly always the first."""
        ours, theirs = np.zeros((2, len(self._points)), bool)
        for is_hit, each in ((ours, matrix), (theirs, other)):
            rows, places = self._placed(each, len(self._points))
            is_hit[rows] = self._hits(rows, places)[1]
        wins, losses = np.count_nonzero(ours & ~theirs), np.count_nonzero(theirs & ~ours)
        return bool(wins > _LEAST_ODDS * losses and wins - losses > _SURE * (wins + losses) ** 0.5)

    def refined(self, matrix: np.ndarray) -> np.ndarray:
        """Turned, shifted and scaled so as to draw the points onto the surfaces near them."""
        growth = 1.0
        for pull in _PULLS:
            _, places = self._placed(matrix, _FOR_A_GLANCE)
            if len(places) < _FEWEST:
                break
            step = _step(places, self._surface.at(places)[1], pull)
            growth *= np.cbrt(np.linalg.det(step))
            if not 1 / _MOST_GROWTH < growth < _MOST_GROWTH:  # shrunk to a spot, any points lie on some splats
                break
            matrix = step @ matrix
        return matrix

    def turns_on_the_spot(self, matrix: np.ndarray) -> list[np.ndarray]:
        """About the axes of the points. They leave a floor on itself, and some a whole bare room."""
        _, places = self._placed(matrix, _MOST)
        axes = _principal_axes(places)
        middle = bulk_box(places @ axes.T).mean(axis=0) @ axes
        halves = np.linspace(0, np.pi, _TURNS_AROUND, endpoint=False)[1:]
        quaternions = np.array([[np.cos(half), *np.sin(half) * axis] for axis in axes for half in halves])
        return [_about(middle, turn) @ matrix for turn in to_matrices(quaternions)]

    def distance(self, matrix: np.ndarray, other: np.ndarray) -> float:
        """Between the places that the two give a typical point, in radii."""
        rows, places = self._placed(matrix, _FOR_A_GLANCE)
        return float(np.median(np.linalg.norm(moved(self._points[rows], other) - places, axis=1))) / _radius(places)

    def _within(self, places: np.ndarray) -> np.ndarray:
        x, y, z = ((places >= self._box[0]) & (places <= self._box[1])).T
        return np.flatnonzero(x & y & z)

    def _placed(self, matrix: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
        places = moved(self._points, matrix)
        rows = self._within(places)
        rows = rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(np.intp)]
        return rows, places[rows]

    def _hits(self, rows: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The points' patches, which points lie in most of theirs, and from 0 to 1 how well each agrees with them."""
        numbers, patches = self._surface.at(places)
        squares = np.square(_deviations(places, patches)).sum(axis=2)
        worth = 1 / (1 + (squares / _REACH**2) ** 3)
        is_hit = worth.mean(axis=0) > 0.5
        if self._colours is not None:
            tolerated = _COLOUR_SPREAD**2 + _REACH**2 * patches.mottle
            worth /= 1 + np.square(patches.colour - self._colours[rows]).sum(axis=2) / tolerated
        return numbers, is_hit, worth.mean(axis=0) * is_hit


def _deviations(places: np.ndarray, patches: Patches) -> np.ndarray:
    return np.einsum("dnij,dnj->dni", patches.axes, places - patches.middle)


def _radius(places: np.ndarray) -> float:
    return float(np.median(np.linalg.norm(places - np.median(places, axis=0), axis=1))) or 1.0


def _principal_axes(places: np.ndarray) -> np.ndarray:
    return np.linalg.eigh(np.cov(places.T))[1].T


def _about(centre: np.ndarray, linear: np.ndarray, shift: np.ndarray | float = 0.0) -> np.ndarray:
    return np.vstack([np.c_[linear, centre - linear @ centre + shift], (0, 0, 0, 1)])


def _step(places: np.ndarray, patches: Patches, pull: float) -> np.ndarray:
    """One round of least squares on the distances to the patches' planes, in which far points count for little."""
    centre, radius = np.median(places, axis=0), _radius(places)
    arms, normals = (places - centre) / radius, patches.normal
    gaps = ((patches.middle - places) * normals).sum(axis=2) / radius
    sideways = np.square(_deviations(places, patches)[..., 1:]).sum(axis=2) / _REACH**2
    weights = (1 / ((1 + np.square(gaps / pull)) ** 2 * (1 + sideways))).ravel()
    effects = np.dstack([np.cross(arms, normals), normals, (arms * normals).sum(axis=2)]).reshape(-1, 7)
    damping = (1e-3 * weights.sum() + 1e-12) * np.eye(7)  # for the moves that the surfaces leave open
    change = np.linalg.solve(effects.T * weights @ effects + damping, effects.T @ (weights * gaps.ravel()))
    quaternion = np.r_[1, change[:3] / 2]
    turn = to_matrices(quaternion[None] / np.linalg.norm(quaternion))[0]
    return _about(centre, np.exp(np.clip(change[6], -1, 1)) * turn, radius * change[3:6])


def _nudged(places: np.ndarray, is_hit: np.ndarray) -> Iterator[np.ndarray]:
    """Slid along and turned about each principal axis of the hits, and scaled, both ways."""
    arms, axes = places - places[is_hit].mean(axis=0), _principal_axes(places[is_hit])
    length = _NUDGE * _radius(places[is_hit])
    for motion in (
        *(np.broadcast_to(axis, arms.shape) for axis in axes),
        *(np.cross(axis, arms) for axis in axes),
        arms,
    ):
        step = motion * (length / np.sqrt(np.square(motion[is_hit]).sum(axis=1).mean() + 1e-30))
        yield from (places + step, places - step)
