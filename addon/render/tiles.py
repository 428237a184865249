"""The draw pass for a software GPU: numpy lists the splats of each tile, and a compute shader blends them."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..core import parallel
from ..core.tile_lists import TileLists, reaches_any, tile_lists
from .detail import Detail
from .inputs import Camera
from .occluders import Occluders
from .programs import Program, drawing_to
from .project import TILE, Records
from .textures import INDEX_TAG, Texture, table_of

_GROUP_SIZE = 8
_THREADS_PER_TILE = 4
_TILES_PER_GROUP = _GROUP_SIZE // _THREADS_PER_TILE
_SLICE = 800_000  # list entries, so that memory is bounded and the lists sort within the cache
_LONGEST_JOB = 2048  # list entries; llvmpipe silently ends a shader's loops after 65535 turns in all


def _program(occluded: bool) -> Program:
    return Program(
        "tiles",
        group_size=_GROUP_SIZE,
        defines={"TILE": TILE, "THREADS_PER_TILE": _THREADS_PER_TILE, "OCCLUDED": int(occluded)},
        constants={"unproject": "VEC4", "nothing": "FLOAT", "opaque": "FLOAT"},
        samplers={"jobs": "FLOAT_2D", "entries": "FLOAT_2D", "records": "UINT_2D", "colours": "UINT_2D"}
        | ({"scene_depth": "FLOAT_2D"} if occluded else {}),
        images={"picture": "RGBA16F", "finished": "R32F"},
    )


@dataclass
class _Grid:
    walled: np.ndarray  # (rows, columns): tiles with any opaque geometry
    open: np.ndarray  # (rows, columns): tiles in which farther splats would still show

    def lists(self, boxes: np.ndarray, labels: np.ndarray) -> TileLists:
        if not self.open.all():
            kept = np.flatnonzero(reaches_any(boxes, self.open))
            boxes, labels = boxes.take(kept, axis=0), labels.take(kept)
        return tile_lists(boxes, labels, self.open.shape[1])

    def jobs(self, lists: TileLists, walled: bool, skipped: int) -> np.ndarray:
        """Rows of (tile x, tile y, start, end), for the lists' entries from `skipped` on."""
        lengths = np.minimum(lists.ends - lists.starts - skipped, _LONGEST_JOB)
        wanted = np.flatnonzero((lengths > 0) & (self.open & (self.walled == walled)).take(lists.tiles))
        # Tiles that share a SIMD vector should take equally long.
        wanted = wanted[np.argsort(lengths[wanted].astype(np.uint16), kind="stable")]
        jobs = np.zeros((-(-len(wanted) // _TILES_PER_GROUP) * _TILES_PER_GROUP, 4), np.float32)
        jobs[: len(wanted), 1], jobs[: len(wanted), 0] = np.divmod(lists.tiles[wanted], self.open.shape[1])
        span = jobs.view(np.uint32)[:, 2:]
        span[: len(wanted), 0] = lists.starts[wanted] + skipped
        span[: len(wanted), 1] = lists.starts[wanted] + skipped + lengths[wanted]
        span |= INDEX_TAG
        # Each core gets one range of work groups, so deal the long jobs evenly among the ranges.
        groups = jobs.reshape(-1, _TILES_PER_GROUP, 4)
        return np.concatenate([groups[first::64] for first in range(64)]).reshape(-1, 4)


def _walled(occluders: Occluders | None, shape: tuple[int, int]) -> np.ndarray:
    walls = np.zeros(np.multiply(shape, TILE), bool)
    if occluders:
        height, width = occluders.values.shape
        np.less(occluders.values, occluders.nothing, out=walls[:height, :width])
    return walls.reshape(shape[0], TILE, -1).max(axis=1).reshape(*shape, TILE).max(axis=2)


def draw(
    picture: Texture, records: Records, order: np.ndarray, camera: Camera, occluders: Occluders | None, detail: Detail
) -> None:
    """`order` is the records' indices, nearest first."""
    columns, rows = (-(-side // TILE) for side in camera.size)
    grid = _Grid(_walled(occluders, (rows, columns)), np.ones((rows, columns), bool))
    finished = Texture((columns * _THREADS_PER_TILE, rows), "R32F", np.zeros((rows, columns * _THREADS_PER_TILE), "f4"))
    with drawing_to(picture) as framebuffer:
        framebuffer.clear(color=(0, 0, 0, 0))
    if not len(order):
        return
    shared = {"records": records.shapes, "colours": records.colours, "picture": picture, "finished": finished}
    limits = {"opaque": detail.opaque * TILE * TILE / _THREADS_PER_TILE}
    walls = occluders.uniforms(camera) if occluders and grid.walled.any() else {}

    boxes, labels = records.read_boxes(order), order | np.uint32(INDEX_TAG)
    entries = np.cumsum(boxes[:, 2].astype(np.int64) * boxes[:, 3])
    cuts = np.unique([0, *np.searchsorted(entries, np.arange(_SLICE, entries[-1], _SLICE)), len(order)])
    slices = [slice(*ends) for ends in pairwise(cuts)]
    for first in range(0, len(slices), parallel.THREADS):
        for lists in parallel.each(
            lambda part: grid.lists(boxes[part], labels[part]), slices[first:][: parallel.THREADS]
        ):
            table = table_of(lists.entries)
            for skipped in range(0, (lists.ends - lists.starts).max(initial=0), _LONGEST_JOB):
                for walled in (False, True):
                    if len(jobs := grid.jobs(lists, walled, skipped)):
                        values = shared | limits | (walls if walled else {})
                        _program(walled).dispatch(
                            len(jobs) // _TILES_PER_GROUP, jobs=table_of(jobs), entries=table, **values
                        )
        grid.open = (
            finished.read().reshape(rows, columns, -1) @ np.ones(_THREADS_PER_TILE, np.float32) < _THREADS_PER_TILE
        )
        if not grid.open.any():
            break
