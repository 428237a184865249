"""Fits the one polynomial that Blender has for fisheyes to the lens models of other programs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import hypot, radians

import numpy as np

from ...core.photos import Fisheye, Lens
from ..common.errors import SplatFileError

# From angles with the axis to distances from the principal point, in focal lengths.
Projection = Callable[[np.ndarray], np.ndarray]

_WIDEST = radians(110)  # a round picture leaves the corners empty, and the models say nothing true of those
_LEAST_SLOPE = 0.1  # where a model levels off, it is about to fold back
_WEIGHT_BEHIND = 0.1  # calibration seldom reaches behind the camera
_NEARLY_PINHOLE = 0.9


def odd_powers(coefficients: Sequence[float]) -> Projection:
    """Kannala and Brandt's, as in OpenCV."""
    return lambda angle: angle * np.polynomial.polynomial.polyval(angle**2, [1, *coefficients])


def unified(alpha: float, beta: float) -> Projection:
    def project(angle: np.ndarray) -> np.ndarray:
        across, ahead = np.sin(angle), np.cos(angle)
        return across / (alpha * np.sqrt(beta * across**2 + ahead**2) + (1 - alpha) * ahead)

    return project


def field_of_view(omega: float) -> Projection:
    return lambda angle: np.arctan2(2 * np.tan(omega / 2) * np.sin(angle), np.cos(angle)) / omega


def division(k: float) -> Projection:
    return lambda angle: 2 * np.sin(angle) / (np.cos(angle) + np.sqrt(np.cos(angle) ** 2 - 4 * k * np.sin(angle) ** 2))


def fitted(lens: Lens, project: Projection, is_distorted: bool = False) -> Lens:
    """`is_distorted` says that the lens also has terms that are not the same all around."""
    angles, radii, slopes = _samples(lens, project)
    if len(angles) < 8:
        raise SplatFileError("the parameters of a fisheye lens do not suit its image")
    powers, is_ahead = radii[:, None] ** np.arange(1, 5), angles <= np.pi / 2
    weights = slopes * np.where(is_ahead, 1, _WEIGHT_BEHIND)  # the slope makes it an error in pixels
    terms = np.linalg.lstsq(powers * weights[:, None], angles * weights, rcond=None)[0]
    error = np.abs((powers @ terms - angles) * slopes)[is_ahead].max() * max(lens.fx, lens.fy)
    fisheye = Fisheye(tuple(terms.tolist()), float(angles[-1]), float(error))
    return replace(lens, is_distorted=is_distorted, fisheye=fisheye)


def fitted_if_wide(lens: Lens, project: Projection) -> Lens:
    """For models that describe ordinary lenses too. Those stay perspective, which every render can use."""
    angles, radii, _ = _samples(lens, project)
    is_wide = len(angles) and (angles[-1] >= np.pi / 2 or radii[-1] < _NEARLY_PINHOLE * np.tan(angles[-1]))
    return fitted(lens, project) if is_wide else lens


def _samples(lens: Lens, project: Projection) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Angles, distances and the slopes between them, to just past the farthest corner."""
    corner = hypot(max(lens.cx, lens.width - lens.cx) / lens.fx, max(lens.cy, lens.height - lens.cy) / lens.fy)
    angles = np.linspace(0, min(_WIDEST, 3 * corner), 257)
    radii = project(angles)
    slopes = np.diff(radii) / angles[1]
    usable = np.logical_and.accumulate((slopes > _LEAST_SLOPE) & (slopes < 100) & (np.abs(radii[:-1]) < corner))
    return angles[1:][usable], radii[1:][usable], slopes[usable]
