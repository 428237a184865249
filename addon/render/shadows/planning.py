"""Lists the casts of a scene, and works out again only those whose body or lamp has changed."""

from collections.abc import Sequence

import numpy as np

from ...core.transforms import bounding_box
from .bodies import Body, Meshes, bodies_of, sides_of_captures
from .casts import Cast, contact_of, shadow_of
from .lamps import Lamp

MOST_LAMPS = 7


class Planner:
    def __init__(self) -> None:
        self._bodies: dict[tuple, list[Body]] = {}
        self._asked: tuple = ()
        self._casts: dict[tuple, Cast | None] = {}
        self._plan: tuple[list[Lamp], list[Cast]] = [], []

    def plan(
        self, meshes: Sequence[Meshes], lamps: Sequence[Lamp], reaches: np.ndarray, bulks: np.ndarray
    ) -> tuple[list[Lamp], list[Cast]]:
        """The lamps that count, and the casts. The arrays hold corners of boxes: around all splats, and their bulk."""
        site = reaches.tobytes(), bulks.tobytes()
        if self._asked == (meshes, lamps, site):
            return self._plan
        whole, bounds = (bounding_box(corners.reshape(-1, 3)) for corners in (reaches, bulks))
        self._bodies = {
            (each, site): self._bodies.get((each, site)) or bodies_of(each, sides_of_captures(bulks), bounds)
            for each in meshes
        }
        bodies = [body for some in self._bodies.values() for body in some]
        lights = np.reshape([lamp.light_on(*body.ball) for lamp in lamps for body in bodies], (len(lamps), len(bodies)))
        strongest = np.argsort(-lights.max(axis=1, initial=0), kind="stable")[:MOST_LAMPS]
        known, self._casts = self._casts, {}
        for column, body in enumerate(bodies):
            for lamp in [None, *(lamps[row] for row in strongest if lamps[row].casts and lights[row, column])]:
                if (key := (body.key, lamp, site)) not in known:
                    cast = shadow_of(body, lamp, bounds) if lamp else contact_of(body)
                    known[key] = cast if cast and _overlap(bounding_box(cast.corners), whole) else None
                self._casts[key] = known[key]
        self._asked = meshes, lamps, site
        self._plan = [lamps[row] for row in strongest], list(filter(None, self._casts.values()))
        return self._plan


def _overlap(one: np.ndarray, other: np.ndarray) -> bool:
    return bool((one[0] <= other[1]).all() and (other[0] <= one[1]).all())
