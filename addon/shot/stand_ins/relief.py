"""A grid of vertices with a picture of the splats on it."""

from dataclasses import dataclass

import numpy as np

from . import grids

FAINT = 0.004  # an opacity that does not show


@dataclass(eq=False)
class Relief:
    points: np.ndarray  # (rows + 2, columns + 2, 3), at `grids.places`
    # What each vertex's place in the picture is multiplied by, so that it can be interpolated in space.
    weights: np.ndarray
    picture: np.ndarray  # premultiplied trained colours, bottom row first

    @property
    def places(self) -> np.ndarray:
        """(n, 3), in homogeneous coordinates."""
        flat = grids.places(np.subtract(self.weights.shape, 2).tolist())
        return (np.dstack([flat, np.ones_like(self.weights)]) * self.weights[..., None]).reshape(-1, 3)
