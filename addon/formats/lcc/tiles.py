"""LCC2: a tree whose nodes name rows in SOG, SPZ or PLY files. Each depth of it is a level of detail."""

from collections import Counter
from pathlib import Path

import numpy as np

from ...core.capture import Capture
from ..common.archives import GZIP_MAGIC, open_archive
from ..common.draft import Draft
from ..common.errors import SplatFileError
from ..common.json_values import entry, wrong
from ..common.limits import check_count
from ..common.progress import Progress, stage
from ..common.sidecars import sidecar
from ..recognising import format_of, is_archive, opening_of
from ..sog import reader as sog
from ..table import load


def read(folder: Path, meta: dict, level: int, levels: int, progress: Progress) -> Draft:
    root = entry(dict, meta, "root")
    counts: Counter[int] = Counter()
    for node in _nodes_at(root, levels - level):
        if _holds(node, "3dgs"):
            counts[entry(int, node, "data", "3dgs", "name")] += entry(int, node, "data", "3dgs", "count")
    sky = [entry(int, root, "data", "env", "name")] if _holds(root, "env") else []
    check_count(sum(counts.values()))
    # A file belongs to one level, so it is read whole.
    paths = {sidecar(folder, _name(root, index)): index for index in [*sorted(+counts), *sky]}

    tiles: list[Capture] = []
    for done, (path, index) in enumerate(paths.items()):
        tiles.append(_tile(path, stage(progress, 0.9 * done / len(paths), 0.9 * (done + 1) / len(paths))))
        if index not in sky and len(tiles[-1].splats) > counts[index]:
            held = len(tiles[-1].splats)
            raise SplatFileError(f"it claims {counts[index]:,} splats in {path.name!r}, which holds {held:,}")
    return _joined(tiles)


def _holds(node: dict, key: str) -> bool:
    return bool(node.get("data") and entry(dict, node, "data").get(key))


def _nodes_at(root: dict, depth: int) -> list[dict]:
    nodes = [root]
    while nodes and depth:
        nodes, depth = [child for node in nodes for child in _children(node)], depth - 1
    return nodes


def _children(node: dict) -> list[dict]:
    children = node.get("child") or []
    children = list(children.values()) if isinstance(children, dict) else children
    if not isinstance(children, list) or not all(isinstance(child, dict) for child in children):
        raise wrong("child")
    return children


def _name(root: dict, index: int) -> str:
    if "splatFiles" in root or "files" not in root:
        return entry(str, root, "splatFiles", index)
    return entry(str, root, "files", index).removeprefix("/").removesuffix(".sog") + ".sog"  # early files


def _tile(path: Path, progress: Progress) -> Capture:
    """Never of a format that names other files, which could lead back to this one."""
    opening = opening_of(path)
    try:
        if is_archive(path, opening) and not opening.startswith(GZIP_MAGIC):
            with open_archive(path, opening) as archive:
                return sog.read_bundle(archive, "meta.json", progress, 0)
        if (found := format_of(path, opening)) and found.stands_alone:
            return load(found.reader).read(path, progress)
    except SplatFileError as error:
        raise SplatFileError(f"its part {path.name!r} cannot be read: {error}") from error
    raise SplatFileError(f"its part {path.name!r} is not a SOG, SPZ or PLY file")


def _joined(tiles: list[Capture]) -> Draft:
    """Empties the list, so that the splats are in memory only about once."""
    count, degree = sum(len(tile.splats) for tile in tiles), max(tile.splats.degree for tile in tiles)
    draft, end = Draft(count, degree, antialiased=tiles[0].antialiased), 0
    draft.offset = tiles[0].offset
    draft.notes = [note for tile in tiles for note in tile.notes if not note.startswith("survey")]
    while tiles:
        tile = tiles.pop(0)
        rows, end = slice(end, end + len(tile.splats)), end + len(tile.splats)
        draft.splats[rows] = tile.splats
        if tile.offset != draft.offset:
            draft.splats.position[rows] += np.subtract(tile.offset, draft.offset)
    return draft
