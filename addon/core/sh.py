"""Real spherical harmonics, with the signs and order that splats are trained with."""

from math import factorial, pi, sqrt

import numpy as np

DC = 0.5 / sqrt(pi)  # the constant basis function


def dc_from_colour(colour: np.ndarray) -> np.ndarray:
    return (colour - 0.5) / DC


def basis(directions: np.ndarray, degree: int) -> np.ndarray:
    """(n, coefficients) values at unit directions. Band 1 is (-y, +z, -x)."""
    x, y, z = np.asarray(directions, np.float64).T
    values = np.empty((len(z), (degree + 1) ** 2))
    for order in range(degree + 1):
        azimuth = (-x - 1j * y) ** order
        # Associated Legendre polynomials by recurrence; their power of sin θ is in `azimuth`.
        previous = np.zeros_like(z)
        current = np.full_like(z, factorial(2 * order) / (2**order * factorial(order)))
        for band in range(order, degree + 1):
            polar = current * sqrt((2 * band + 1) / (4 * pi) * factorial(band - order) / factorial(band + order))
            centre = band * (band + 1)
            if order == 0:
                values[:, centre] = polar
            else:
                values[:, centre + order] = sqrt(2) * polar * azimuth.real
                values[:, centre - order] = sqrt(2) * polar * azimuth.imag
            following = ((2 * band + 1) * z * current - (band + order) * previous) / (band + 1 - order)
            previous, current = current, following
    return values


def _sphere_quadrature(rings: int) -> tuple[np.ndarray, np.ndarray]:
    """Directions and weights that integrate products of harmonics exactly."""
    heights, weights = np.polynomial.legendre.leggauss(rings)
    z, angle = (grid.ravel() for grid in np.meshgrid(heights, np.arange(2 * rings) * pi / rings))
    radius = np.sqrt(1 - z * z)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle), z]), np.tile(
        weights, 2 * rings
    ) * pi / rings


_FINE, _QUICK = _sphere_quadrature(24), _sphere_quadrature(5)


def resampling(sight: np.ndarray, degree: int, quick: bool = False) -> np.ndarray:
    """For each 3x3 `sight`, the matrix that takes the coefficients of f(d) to those of f(sight @ d, normalised).

    Exact for rotations, mirrors and uniform scales. A stretch needs bands beyond `degree`, so there it
    gives the nearest fit, or if `quick` one close to it.
    """
    directions, weights = _QUICK if quick else _FINE
    seen = directions @ np.swapaxes(sight, -1, -2)
    seen /= np.maximum(np.linalg.norm(seen, axis=-1, keepdims=True), 1e-300)
    values = basis(seen.reshape(-1, 3), degree).reshape(*seen.shape[:-1], -1)
    return basis(directions, degree).T * weights @ values
