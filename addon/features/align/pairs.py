"""Two clouds' patches at the same places: how to bring them closer, and whether they show the same thing."""

from typing import NamedTuple

import numpy as np

from ...core.transforms import moved
from .patches import Patches
from .similarity import scale_of, small_motion

_FEWEST = 30  # pairs
_UNLIKE = 0.4  # the difference of two patches' slopes at which they count a third
_LEAST_NOISE = np.array([0.05, 0.05, 0.05, 0.01])  # of the looks
_CLEAR_SHAPE, _CLEAR_SHADE = 0.2, 0.15  # signs that are weaker than these are mostly noise
_PLAIN = 0.01  # the mean square of the signs of shade, below which a scan has no pattern to compare


def _squares(values: np.ndarray) -> np.ndarray:
    flat = values.reshape(len(values), -1)
    return np.einsum("ij,ij->i", flat, flat)


def _effects(arms: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """(n, k, 7): what each amount of a `small_motion` does to k values that have these (n, k, 3) slopes."""
    (x, y, z), (a, b, c) = arms.T[:, :, None], np.moveaxis(slopes, 2, 0)
    return np.stack([a, b, c, y * c - z * b, z * a - x * c, x * b - y * a, x * a + y * b + z * c], axis=2)


def _products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first.reshape(-1, 7).T @ second.reshape(-1, 7)


def _signs(vectors: np.ndarray, clear: float) -> np.ndarray:
    """Long ones become unit vectors, so that a few strong features cannot decide."""
    return vectors / np.sqrt(np.square(vectors).sum(axis=-1, keepdims=True) + clear**2)


class Agreement(NamedTuple):
    """Correlations between the two clouds."""

    hold: float  # of what resists the motion that is resisted least. Two floors slide on each other, and have none
    pattern: float  # of light and dark. Two rooms may fit by their walls, but differ in this
    support: float  # the number of pairs, by their trust

    @property
    def score(self) -> float:
        return max(self.hold, 0) ** 0.5 * self.pattern


class Pairs(NamedTuple):
    """In the fixed cloud's cells. Looks and slopes are those of the moving cloud, then those of the fixed one."""

    width: float
    places: np.ndarray
    looks: np.ndarray  # (2, n, 4)
    slopes: np.ndarray  # (2, n, 4, 3)
    trust: np.ndarray

    @classmethod
    def of(cls, moving: Patches, fixed: Patches, pose: np.ndarray, most: int) -> "Pairs | None":
        """None if too few meet."""
        own = moving.occupied[: 4 * most]
        places = moved(moving.centres.take(own, axis=0) * moving.width, pose) / fixed.width
        found, other = (rows[:most] for rows in fixed.find(places))
        if len(found) < _FEWEST:
            return None
        own, places, turn = own[found], places[found], np.eye(4)
        turn[:3, :3] = pose[:3, :3] / scale_of(pose)
        own_slopes = moving.slopes.take(own, axis=0).reshape(-1, 12) @ np.kron(turn, turn[:3, :3]).T
        slopes = np.array([own_slopes.reshape(-1, 4, 3), fixed.slopes.take(other, axis=0)])
        aside = np.einsum("nij,nj->ni", slopes[1], places - fixed.centres.take(other, axis=0))
        looks = np.array([moving.looks.take(own, axis=0) @ turn.T, fixed.looks.take(other, axis=0) - aside])
        # Where one scan ends, its patches are narrower than the other's. Pulling at those would pile up the scans.
        likeness = np.exp(-_squares(slopes[0, :, :3] - slopes[1, :, :3]) / _UNLIKE**2) + 1e-9
        return cls(fixed.width, places, looks, slopes, likeness * np.minimum(moving.trust[own], fixed.trust[other]))

    def _arms(self) -> tuple[np.ndarray, np.ndarray]:
        pivot = self.trust @ self.places / self.trust.sum()
        return pivot, self.places - pivot

    def _median(self, values: np.ndarray) -> float:
        order = np.argsort(values)
        totals = np.cumsum(self.trust[order])
        return values[order[np.searchsorted(totals, totals[-1] / 2)]]

    def _misfits(self) -> tuple[np.ndarray, np.ndarray]:
        """The differences of the looks, and the weight of each, which is slight for what only one scan shows."""
        misfits = self.looks[0] - self.looks[1]
        misfits[:, 3] -= self._median(misfits[:, 3])  # another exposure
        shape, shade = _squares(misfits[:, :3]), misfits[:, 3] ** 2
        noise = np.array([self._median(shape) / 2.4] * 3 + [self._median(shade) * 2.2]) + _LEAST_NOISE**2
        weights = (self.trust / (1 + shape / (6 * noise[0])))[:, None] / noise
        weights[:, 3] /= 1 + shade / (4 * noise[3])
        return misfits, weights

    def step(self) -> tuple[np.ndarray, float]:
        """A motion that brings them closer, by Gauss and Newton, and how many cells far it goes."""
        (pivot, arms), (misfits, weights) = self._arms(), self._misfits()
        slopes = (self.slopes[0] + self.slopes[1]) / 2
        both = self.slopes[0, :, :3] @ self.slopes[1, :, :3]  # thin only along what both are thin along
        slopes[:, :3] = (both + both.transpose(0, 2, 1)) / 2
        effects = _effects(arms, slopes)
        weighted = effects * weights[:, :, None]
        normal = _products(weighted, effects)
        normal += np.diag(1e-4 * normal.diagonal() + 1e-9)
        amounts = -np.linalg.solve(normal, misfits.ravel() @ weighted.reshape(-1, 7))
        length = float(np.sqrt(_squares(amounts[None, :3]) + _squares(amounts[None, 3:]) * _squares(arms).mean())[0])
        amounts /= max(length, 1)
        amounts[:3] *= self.width
        return small_motion(pivot * self.width, amounts), length

    def agreement(self) -> Agreement:
        across = np.einsum("knij,knj->kni", self.slopes[:, :, :3], self.looks[:, :, :3])
        signs = np.stack([_signs(across, _CLEAR_SHAPE), _signs(self.slopes[:, :, 3], _CLEAR_SHADE)], axis=2)
        signs *= np.sqrt(self.trust)[:, None, None]
        own, other = (_effects(self._arms()[1], each) for each in signs)
        total, shared = _products(own, own) + _products(other, other), _products(own, other)
        whiten = np.linalg.inv(np.linalg.cholesky(total + (1e-9 * total.trace() + 1e-30) * np.eye(7)))
        hold = np.linalg.eigvalsh(whiten @ (shared + shared.T) @ whiten.T)[0]
        shades, support = signs[:, :, 1], self.trust.sum()
        pattern = 1 - _squares(shades[0] - shades[1]).sum() / (_squares(shades).sum() + _PLAIN * support)
        return Agreement(float(hold), float(pattern), float(support))

    def gap(self) -> float:
        """The root of the mean square distance between the surfaces, in the clouds' units."""
        (misfits, weights), slopes = self._misfits(), self.slopes.mean(axis=0)[:, :3]
        across = _squares(np.einsum("nij,nj->ni", slopes, misfits[:, :3]))
        return float(self.width * np.sqrt(weights[:, 0] @ across / (weights[:, 0] @ _squares(slopes))))
