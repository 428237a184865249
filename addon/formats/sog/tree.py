"""The tree of boxes in which a viewer of a streamed SOG picks a level of detail for each leaf."""

from math import ceil, log2

import numpy as np

from ...core import parallel
from ...core.splats import Splats, blocks
from ...core.transforms import bounding_box, thinned

LEAF_SPLATS = 32768  # of the finest level, about
_SAMPLES_PER_LEAF = 256
_REACH = 2  # standard deviations of a splat that lie within its leaf's box


class Tree:
    """Each node halves its splats across their widest spread. Node n has the children 2n and 2n + 1."""

    def __init__(self, position: np.ndarray) -> None:
        self._depth = max(ceil(log2(len(position) / LEAF_SPLATS)), 0)
        self.leaf_count = 1 << self._depth
        self._axes, self._cuts = np.zeros(self.leaf_count, np.intp), np.zeros(self.leaf_count, np.float32)
        self._boxes: list[list[np.ndarray]] = [[] for _ in range(self.leaf_count)]
        self._levels: list[dict[str, dict]] = [{} for _ in range(self.leaf_count)]
        samples = {1: thinned(position, _SAMPLES_PER_LEAF * self.leaf_count)}
        for node in range(1, self.leaf_count):
            points = samples.pop(node)
            self._axes[node] = axis = points.std(axis=0, dtype=float).argmax()
            points, middle = points[np.argsort(points[:, axis])], len(points) // 2
            self._cuts[node] = points[middle, axis]
            samples[2 * node], samples[2 * node + 1] = points[:middle], points[middle:]

    def leaves_of(self, position: np.ndarray) -> np.ndarray:
        def descend(rows: slice) -> np.ndarray:
            values = position[rows].ravel()
            starts, nodes = np.arange(0, len(values), 3), np.ones(len(values) // 3, np.intp)
            for _ in range(self._depth):
                nodes += nodes + (values.take(starts + self._axes.take(nodes)) >= self._cuts.take(nodes))
            return (nodes - self.leaf_count).astype(np.uint16)

        return np.concatenate(parallel.each(descend, list(blocks(len(position)))))

    def add(self, leaf: int, level: int, splats: Splats, file: int, offset: int) -> None:
        """A leaf's splats at one level, which are the rows from `offset` on in that file."""
        reach = _REACH * np.maximum.reduce(list(splats.scale.T))[:, None]
        self._boxes[leaf].append(bounding_box(np.vstack([splats.position - reach, splats.position + reach])))
        self._levels[leaf][str(level)] = {"file": file, "offset": offset, "count": len(splats)}

    def as_json(self, node: int = 1) -> dict:
        """Empty for a node without splats."""
        if (leaf := node - self.leaf_count) >= 0:
            return {"bound": _bound(self._boxes[leaf]), "lods": self._levels[leaf]} if self._levels[leaf] else {}
        first, second = self.as_json(2 * node), self.as_json(2 * node + 1)
        if not (first and second):
            return first or second
        boxes = [np.array(list(child["bound"].values())) for child in (first, second)]
        return {"bound": _bound(boxes), "children": [first, second]}


def _bound(boxes: list[np.ndarray]) -> dict[str, list[float]]:
    low, high = np.nan_to_num(bounding_box(np.vstack(boxes))).tolist()
    return {"min": low, "max": high}
