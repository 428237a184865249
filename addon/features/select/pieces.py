"""The connected piece that a splat belongs to."""

import numpy as np

from ...core.splats import Splats
from ...core.steps import Steps
from .neighbours import Neighbours, middle_sizes


def piece_of(splats: Splats, seed: int, lifts_off: bool) -> Steps[np.ndarray]:
    graph = yield from Neighbours.of(splats.position, middle_sizes(splats.scale))
    return graph.piece_of(seed)
