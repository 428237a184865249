"""LCC: index.bin lists, for each cell of a grid and each level of detail, a range of rows in data.bin."""

from itertools import zip_longest
from pathlib import Path

import numpy as np

from ..common.draft import Draft
from ..common.errors import SplatFileError
from ..common.json_values import entry
from ..common.progress import Progress, stage
from ..common.sidecars import sidecar
from .meta import vector
from .rows import BANDS, BOTH, SHAPE, Rows, read_bands, read_shapes

_CELL_BYTES = 4  # its place in the grid, ahead of its ranges
_RANGE = np.dtype([("count", "<u4"), ("start", "<u8"), ("size", "<u4")])
_MAX_INDEX_BYTES = 16 << 20
_Piece = tuple[int, Rows, Rows | None]  # a count, the shapes and the bands


def read(folder: Path, meta: dict, level: int, levels: int, progress: Progress) -> Draft:
    if meta.get("encoding", "COMPRESS") != "COMPRESS":
        raise SplatFileError(f"its encoding is {meta['encoding']!r}, and only 'COMPRESS' is known")
    files = _Files(folder)
    # Version 3 does not state its type.
    has_bands = str(meta["fileType"]).lower() == "quality" if "fileType" in meta else files.has("shcoef.bin")
    pieces = _cells(files, meta, _ranges(files.path("index.bin"), level, levels), has_bands)
    if files.has("environment.bin"):
        pieces.append(_environment(files.path("environment.bin"), meta, has_bands))

    draft, end = Draft(sum(count for count, _, _ in pieces), 3 * has_bands), 0
    for count, shapes, bands in pieces:
        splats, end = draft.splats[end : end + count], end + count
        report = stage(progress, 0.9 * (end - count) / len(draft.splats), 0.9 * end / len(draft.splats))
        read_shapes(shapes, splats, stage(report, 0, 0.5 if bands else 1))
        if bands:
            read_bands(bands, splats, stage(report, 0.5, 1))
    return draft


class _Files:
    """The description spells their names with capitals, and the scanners' software does not."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._names = folder, {path.name.lower(): path.name for path in sorted(folder.iterdir())}

    def has(self, name: str) -> bool:
        return name in self._names

    def path(self, name: str) -> Path:
        return sidecar(self._folder, self._names.get(name, name))


def _ranges(index: Path, level: int, levels: int) -> list[tuple[int, int]]:
    """The count and first byte of each. They overrule the totals in the .lcc, which real files have a few too high."""
    size, cell_size = index.stat().st_size, _CELL_BYTES + levels * _RANGE.itemsize
    if size > _MAX_INDEX_BYTES:
        raise SplatFileError(f"its index.bin is larger than the limit of {_MAX_INDEX_BYTES >> 20} MiB")
    if not size or size % cell_size:
        raise SplatFileError("its index.bin is cut short, or belongs to another capture")
    cells = np.frombuffer(index.read_bytes(), [("place", f"V{_CELL_BYTES}"), ("ranges", _RANGE, (levels,))])
    ranges = [found for found in cells["ranges"][:, level].tolist() if found[0]]
    if any(size != count * SHAPE.itemsize or start % SHAPE.itemsize for count, start, size in ranges):
        raise SplatFileError("its index.bin is damaged")
    return [(count, start) for count, start, _ in ranges]


def _cells(files: _Files, meta: dict, ranges: list[tuple[int, int]], has_bands: bool) -> list[_Piece]:
    counts, firsts = [count for count, _ in ranges], [start // SHAPE.itemsize for _, start in ranges]
    # The sum bounds the memory where ranges overlap.
    needed = max([sum(counts), *(first + count for first, count in zip(firsts, counts, strict=True))])

    def rows_in(name: str, types: np.dtype, attribute: str) -> list[Rows]:
        path, limits = files.path(name), _limits(meta, attribute)
        if path.stat().st_size < needed * types.itemsize:
            raise SplatFileError(f"its {name} is shorter than its index.bin says")
        return [Rows(path, first * types.itemsize, types, limits) for first in firsts]

    shapes = rows_in("data.bin", SHAPE, "scale")
    return list(zip_longest(counts, shapes, rows_in("shcoef.bin", BANDS, "shcoef") if has_bands else ()))


def _environment(path: Path, meta: dict, has_bands: bool) -> _Piece:
    """The sky, which all levels share."""
    types = BOTH if has_bands else SHAPE
    count, surplus = divmod(path.stat().st_size, types.itemsize)
    if surplus:
        raise SplatFileError("its environment.bin is cut short in the middle of a splat")
    bands = Rows(path, 0, types, _limits(meta, "envshcoef", "shcoef")) if has_bands else None
    return count, Rows(path, 0, types, _limits(meta, "envscale", "scale")), bands


def _limits(meta: dict, *names: str) -> np.ndarray:
    """Of the first of these attributes that the file lists."""
    listed = {str(item.get("name")): item for item in entry(list, meta, "attributes") if isinstance(item, dict)}
    name = next((name for name in names if name in listed), names[0])
    return np.array([vector(listed, name, end) for end in ("min", "max")])
