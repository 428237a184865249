"""One data block's splats, in spatial order, on the GPU while there is room for them."""

from copy import copy
from dataclasses import replace

import numpy as np

from ...core.spatial import Grid, morton_order
from ...core.splats import Splats
from ...core.transforms import bulk_box
from ..device import words
from ..device.state import Device
from ..device.textures import Texture, padded_length, table_of
from . import chunks, levels, packing
from .chunks import HALF, MIDDLE, SCALE
from .levels import Level
from .patching import Runs, patched, spliced
from .scattering import duplicate, scatter


class Upload:
    def __init__(self, device: Device, splats: Splats, earlier: "Upload | None" = None) -> None:
        """`earlier` is what these splats were edited from. It touches no texture: a render gathers on a thread
        with no GPU."""
        self.device, self.count = device, len(splats)
        self.identity = object()  # a picture's signature holds this, and so does not keep the splats alive
        self.bulk = bulk_box(splats.position)
        with device.stage("upload"):
            grid = Grid.around(splats.position)
            self._grid: Grid = earlier._grid if earlier and earlier._grid.is_like(grid) else grid  # for the same runs
            self.places = np.empty(self.count, np.uint32)  # the stored row of each of the file's
            self.places[morton_order(splats.position, self._grid)] = np.arange(self.count, dtype=np.uint32)
            # The tables leave main memory only while the GPU holds all of them.
            self._packed = list(packing.pack(splats, self.places, padded_length(self.count)))
            self._measure(*self._rows(1)[:2])
        self.degree = len(self._packed) - 2
        self._earlier = earlier._patchable() if earlier and earlier.degree == self.degree else None
        self._runs: Runs | None = None  # only once they have been edited, which most captures never are
        self.levels: list[Level] = []  # the splats themselves, and then the merged levels built so far
        self._file_order: Texture | None = None
        self.stride = 0  # the GPU holds every so-manyth splat, or none

    def _measure(self, places: np.ndarray, shapes: np.ndarray) -> None:
        self.chunks, self._chunked_stride = chunks.bounds_of(places, shapes), 1
        middle, half, self.largest_scale = (self.chunks[-1][0, part] for part in (MIDDLE, HALF, SCALE))
        self.bounds, self.tied_axes = np.array([middle - half, middle + half]), chunks.tied_axes(places)

    def _rows(self, stride: int) -> list[np.ndarray]:
        return [rows[: self.count : stride] for rows in self._packed]

    def _patchable(self) -> tuple[Level, Runs | None] | None:
        return (self.levels[0], self._runs) if self.stride == 1 else self._earlier

    @property
    def slots(self) -> int:
        """The most records that a copy takes, since whole chunks are projected."""
        return self.count + min(self.count, chunks.CHUNK) - 1

    def count_at(self, stride: int) -> int:
        return -(-self.count // stride)

    def bytes_at(self, stride: int) -> int:
        count = self.count_at(stride)
        return packing.packed_bytes(count, self.degree) + levels.merged_bytes(count, self.degree)

    def _patched(self, old: Level, old_runs: Runs | None) -> list[Texture] | None:
        old_runs = old_runs or Runs.of([rows[: old.count] for rows in old.read()])
        self._runs = Runs.of(self._rows(1))
        return patched(old.tables, old_runs, self._rows(1), self._runs)

    def load(self, stride: int, may_patch: bool = True) -> None:
        if stride == self.stride:
            return
        earlier, self._earlier = self._earlier if may_patch and stride == 1 else None, None
        self.evict()
        rows = self._rows(stride)
        if not (tables := self._patched(*earlier) if earlier else None):
            del earlier  # its memory may be needed
            tables = [table_of(self.device, each) for each in (rows if stride > 1 else self._packed)]
            self.device.counts["uploaded splats"] += len(rows[0])
        if stride != self._chunked_stride:
            self.chunks, self._chunked_stride = chunks.bounds_of(*map(np.ascontiguousarray, rows[:2])), stride
        self.levels, self.stride = [Level(tables, len(rows[0]))], stride
        if stride == 1:
            self._packed = []

    @property
    def has_levels(self) -> bool:
        return len(self.levels) == len(self.chunks)

    def build_levels(self) -> None:
        while not self.has_levels:
            with self.device.stage("merge"):
                self.levels.append(levels.merged(self.levels[-1], self.degree))

    def edited(self, origins: np.ndarray, fresh: Splats) -> "Upload | None":
        """Without packing the others again, or None where that would not pay. Only for a stride of 1.

        For each row of the file, `origins` has the row that it was, or -1 for the next of `fresh`.
        """
        is_fresh, stays, places = origins < 0, np.zeros(self.count, bool), np.empty(len(fresh), np.uint32)
        stays[self.places[origins[~is_fresh]]] = True
        if len(fresh):
            places[morton_order(fresh.position, self._grid)] = np.arange(len(fresh))
        if not (tables := spliced(self.levels[0].tables, stays, list(packing.pack(fresh, places, len(fresh))))):
            return None
        twin = copy(self)
        twin.identity, twin.count, twin._runs, twin._file_order = object(), len(origins), None, None
        twin.levels = [Level(tables, twin.count)]
        twin.places = np.cumsum(stays, dtype=np.uint32)[self.places[origins]] - np.uint32(1)
        twin.places[is_fresh] = twin.count - len(fresh) + places
        geometry = [rows[: twin.count] for rows in Level(tables[:2], twin.count).read()]
        twin._measure(*geometry)
        twin.bulk = bulk_box(geometry[0].view(np.float32)[:, :3])
        return twin

    def for_painting(self) -> "Upload":
        """A twin that `repaint` may change, since equal splats share this one. Only for a stride of 1."""
        twin, (first, *merged) = copy(self), self.levels
        twin.identity, twin._runs = object(), None
        twin.levels = [replace(first, tables=[*map(duplicate, first.tables[:2]), *first.tables[2:]])]
        twin.levels += [replace(level, errors=np.copy(level.errors)) for level in merged]  # type: ignore[arg-type]
        return twin

    def repaint(self, rows: np.ndarray, splats: Splats) -> None:
        """These rows of the file become `splats`, which differ from them only in their DC term and opacity."""
        stored = self.places[rows]
        packed = packing.pack(replace(splats, sh=splats.sh[:, :1]), np.arange(len(rows)), len(rows))
        for table, fresh in zip(self.levels[0].tables, packed, strict=False):
            scatter(table, stored, fresh)
        for level in self.levels[1:]:
            level.errors[stored // int(chunks.CHUNK * level.stands_for)] = np.inf  # type: ignore[index]
        self.identity = object()
        self.device.counts["uploaded splats"] += len(rows)

    def forget_levels(self) -> None:
        del self.levels[1:]

    def file_order(self) -> Texture:
        """The stored rows in the file's order. Only for a stride of 1."""
        self._file_order = self._file_order or table_of(self.device, words.from_indices(self.places))
        return self._file_order

    def evict(self) -> None:
        """Frees the GPU's memory."""
        if not self._packed:
            self._packed = self.levels[0].read()
        self.levels, self._file_order, self._earlier, self.stride = [], None, None, 0
