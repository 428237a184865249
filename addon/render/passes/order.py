"""The sort pass: puts the projected splats that reach the screen in order of depth, and weighs them.

Its read-back is the frame's one wait for the GPU. The later passes are cut to size by the weights.
"""

from dataclasses import dataclass

import numpy as np

from ..device import scan, words
from ..device.programs import Program
from ..device.read_back import read_back
from ..device.scratch import Scratch
from ..device.sorting import Keys, numpy_sort, radix_sort
from ..device.textures import Texture, table_of, table_size
from . import project, tickets
from .project import Projected

RUN = 64  # splats that are weighed together

SAMPLERS = project.SAMPLERS | {"order": "FLOAT_2D"}

_WEIGH = Program(
    "sort/weigh",
    group_size=64,
    defines=tickets.DEFINES | {"RUN": RUN},
    constants={"runs": "INT"},
    samplers={"order": "FLOAT_2D"} | scan.TOTAL,
    images={"sums": "RG32F"},
)


@dataclass
class Order:
    textures: dict[str, Texture]  # for SAMPLERS
    spare: Texture  # a table of pairs that is free for other work
    count: int
    weights: np.ndarray  # the total before each run, and after the last

    @classmethod
    def of(cls, projected: Projected, pairs: Texture, spare: Texture, count: int, weights: np.ndarray) -> "Order":
        textures = {"records": projected.records, "paints": projected.paints, "order": pairs}
        return cls(textures, spare, count, np.pad(weights, (1, 0)).cumsum(dtype=np.int64))

    @property
    def weight(self) -> int:
        return int(self.weights[-1])


def on_gpu(scratch: Scratch, projected: Projected, count: int, keys: Keys) -> Order:
    device, runs = scratch.device, -(-count // RUN)
    spare = scratch.table("spare pairs", projected.pairs.length, "RG32F")
    pairs, spare = radix_sort(scratch, projected.pairs, spare, count, keys)
    sums = Texture(device, table_size(runs), "RG32F", brief=True)  # all of it is read, so it has nothing to spare
    _WEIGH.dispatch(device, runs, runs=runs, order=pairs, sums_total=scan.total(scratch), sums=sums)
    weights, counts = words.to_indices(read_back(sums)).reshape(-1, 2)[:runs].T
    device.counts["radix_sort"] += 1
    return Order.of(projected, pairs, spare, int(counts.sum()), weights[counts > 0])


def with_numpy(scratch: Scratch, projected: Projected, count: int, keys: Keys) -> Order:
    pairs = numpy_sort(read_back(projected.pairs).reshape(-1, 2)[:count], keys)
    weights = np.add.reduceat(tickets.weights_on(pairs[:, 1]), np.arange(0, len(pairs), RUN))
    return Order.of(projected, table_of(scratch.device, pairs, brief=True), projected.pairs, len(pairs), weights)
