"""The draw pass for a software GPU: numpy lists the splats of each tile, and a compute shader blends them."""

from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any

import numpy as np

from ...core import parallel
from ..detail import Detail
from ..device import words
from ..device.programs import Program, drawing_to
from ..device.textures import Texture, empty_table, table_of
from ..inputs import Camera
from .occluders import WALL_CONSTANTS, WALL_SAMPLERS, Occluders
from .project import TILE, Records
from .tile_lists import TileLists, reaches_any, tile_lists

_GROUP_SIZE = 8
_THREADS_PER_TILE = 4
_TILES_PER_GROUP = _GROUP_SIZE // _THREADS_PER_TILE
_SLICE = 800_000  # list entries, so that memory is bounded and the lists sort within the cache
_LONGEST_JOB = 2048  # list entries; llvmpipe silently ends a shader's loops after 65535 turns in all

_PROGRAMS = {
    walled: Program(
        "draw/tiles",
        group_size=_GROUP_SIZE,
        defines={"TILE": TILE, "THREADS_PER_TILE": _THREADS_PER_TILE, "OCCLUDED": int(walled)},
        constants={"opaque": "FLOAT"} | (WALL_CONSTANTS if walled else {}),
        samplers=dict.fromkeys(["jobs", "entries", "so_far"], "FLOAT_2D")
        | dict.fromkeys(["records", "colours"], "UINT_2D")
        | (WALL_SAMPLERS if walled else {}),
        images={"picture": "RGBA16F", "finished": "R32F"},
    )
    for walled in (False, True)
}


@dataclass
class _Grid:
    walled: np.ndarray  # (rows, columns): tiles with any opaque geometry
    open: np.ndarray  # (rows, columns): tiles in which farther splats would still show

    def lists(self, boxes: np.ndarray, labels: np.ndarray) -> TileLists:
        if not self.open.all():
            kept = np.flatnonzero(reaches_any(boxes, self.open))
            boxes, labels = boxes.take(kept, axis=0), labels.take(kept)
        return tile_lists(boxes, labels, self.open.shape[1])

    def jobs(self, lists: TileLists, skipped: int) -> np.ndarray:
        """Rows of (tile, start, end), for the lists' entries from `skipped` on."""
        starts = lists.starts + skipped
        lengths = np.minimum(lists.ends - starts, _LONGEST_JOB)
        wanted = np.flatnonzero((lengths > 0) & self.open.take(lists.tiles))
        # Tiles that share a SIMD vector should take equally long.
        wanted = wanted[np.argsort(lengths[wanted].astype(np.uint16), kind="stable")]
        return np.column_stack([lists.tiles[wanted], starts[wanted], starts[wanted] + lengths[wanted]])


class _Canvas:
    """No image is both read and written, so each job moves its tile from one of two pictures to the other."""

    def __init__(self, picture: Texture, grid: _Grid, shared: dict[str, Any]) -> None:
        self._pictures = Texture(picture.device, picture.size, picture.format), picture
        self._grid, self._shared = grid, shared
        self._moves = np.zeros(grid.open.size, np.int32)
        for texture in self._pictures:
            with drawing_to(texture) as framebuffer:
                framebuffer.clear(color=(0, 0, 0, 0))

    def blend(self, jobs: np.ndarray, entries: Texture) -> None:
        sides, is_walled = self._moves[jobs[:, 0]] % 2, self._grid.walled.take(jobs[:, 0])
        self._moves[jobs[:, 0]] += 1
        for side, walled in product((0, 1), (False, True)):
            if len(rows := self._rows(jobs[(sides == side) & (is_walled == walled)])):
                _PROGRAMS[walled].dispatch(
                    entries.device,
                    len(rows) * _THREADS_PER_TILE,
                    jobs=table_of(entries.device, rows),
                    entries=entries,
                    so_far=self._pictures[side],
                    picture=self._pictures[1 - side],
                    **self._shared,
                )

    def finish(self) -> None:
        """An empty job brings each tile that is not there to the picture that was asked for."""
        tiles = np.flatnonzero((self._moves > 0) & (self._moves % 2 == 0))
        self.blend(np.pad(tiles[:, None], [(0, 0), (0, 2)]), empty_table(self._pictures[0].device, 1, "R32F"))

    def _rows(self, jobs: np.ndarray) -> np.ndarray:
        """Of (tile x, tile y, start, end). Empty jobs beside the picture fill the last work group."""
        columns = self._grid.open.shape[1]
        rows = np.full((-(-len(jobs) // _TILES_PER_GROUP) * _TILES_PER_GROUP, 4), columns, np.float32)
        rows[: len(jobs), 1], rows[: len(jobs), 0] = np.divmod(jobs[:, 0], columns)
        rows.view(np.uint32)[: len(jobs), 2:] = words.from_indices(jobs[:, 1:])
        # Each core gets one range of work groups, so deal the long jobs evenly among the ranges.
        groups = rows.reshape(-1, _TILES_PER_GROUP, 4)
        return np.concatenate([groups[first::64] for first in range(64)]).reshape(-1, 4)


def _walled(occluders: Occluders | None, shape: tuple[int, int]) -> np.ndarray:
    walls = np.zeros(np.multiply(shape, TILE), bool)
    if occluders:
        walls = occluders.padded(walls.shape[::-1]) < occluders.nothing
    return walls.reshape(shape[0], TILE, -1).max(axis=1).reshape(*shape, TILE).max(axis=2)


def draw(
    picture: Texture, records: Records, order: np.ndarray, camera: Camera, occluders: Occluders | None, detail: Detail
) -> None:
    """`order` is the records' indices, nearest first."""
    device = picture.device
    columns, rows = (-(-side // TILE) for side in camera.size)
    grid = _Grid(_walled(occluders, (rows, columns)), np.ones((rows, columns), bool))
    finished = Texture(
        device, (columns * _THREADS_PER_TILE, rows), "R32F", np.zeros((rows, columns * _THREADS_PER_TILE), "f4")
    )
    shared = {
        "records": records.shapes,
        "colours": records.colours,
        "finished": finished,
        "opaque": detail.opaque * TILE * TILE / _THREADS_PER_TILE,
    }
    canvas = _Canvas(
        picture, grid, shared | (occluders.uniforms(device, camera) if occluders and grid.walled.any() else {})
    )
    if not len(order):
        return

    boxes, labels = records.read_boxes(order), words.from_indices(order)
    entries = np.cumsum(boxes[:, 2].astype(np.int64) * boxes[:, 3])
    cuts = np.unique([0, *np.searchsorted(entries, np.arange(_SLICE, entries[-1], _SLICE)), len(order)])
    slices = [slice(*ends) for ends in pairwise(cuts)]
    for first in range(0, len(slices), parallel.THREADS):
        for lists in parallel.each(
            lambda part: grid.lists(boxes[part], labels[part]), slices[first:][: parallel.THREADS]
        ):
            table = table_of(device, lists.entries)
            for skipped in range(0, (lists.ends - lists.starts).max(initial=0), _LONGEST_JOB):
                canvas.blend(grid.jobs(lists, skipped), table)
        grid.open = (
            finished.read().reshape(rows, columns, -1) @ np.ones(_THREADS_PER_TILE, np.float32) < _THREADS_PER_TILE
        )
        if not grid.open.any():
            break
    canvas.finish()
