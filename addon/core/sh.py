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
