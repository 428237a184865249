"""Finds the one capture among the files of a folder or an archive."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from enum import IntEnum
from pathlib import Path, PurePosixPath

from .common.archives import GZIP_MAGIC, gzip_opening
from .common.columns import listed
from .common.errors import SplatFileError
from .common.limits import MAX_SEARCHED_CAPTURES
from .naming import is_index, name_without_endings
from .recognising import OPENING_BYTES, format_of, is_archive
from .table import EXTENSIONS, load

SEARCHED_BYTES = 1 << 16
# As the original trainer numbers its folders, and as Brush, gsplat and others number their files.
STEP = re.compile(r"(?<=iteration_)\d+|(?:(?<=export_)|(?<=point_cloud_)|(?<=splat_)|(?<=step[-_]))0*[1-9]\d{3,}")


class Chance(IntEnum):
    """That a file holds splats."""

    NONE = 0
    SLIGHT = 1
    FAIR = 2
    SURE = 3


def files_below(folder: Path) -> Iterator[str]:
    """By their relative names. A link that leads outside is left out."""
    inside = folder.resolve()
    for parent, folders, files in os.walk(inside):
        folders[:] = filter(_is_content, folders)
        for path in (Path(parent, name) for name in files):
            if path.is_file() and (not path.is_symlink() or path.resolve().is_relative_to(inside)):
                yield path.relative_to(inside).as_posix()


def choose(names: Collection[str], opening_of: Callable[[str, int], bytes], kind: str) -> tuple[str, list[str]]:
    """The capture's file, and a note if others were passed over. `kind` is "a folder" or "an archive"."""
    content = sorted(name for name in names if all(map(_is_content, name.split("/"))))
    named = [name for name in content if _has_our_ending(name)] or content[: len(content) == 1]
    if len(named) > MAX_SEARCHED_CAPTURES:
        raise _several(named, kind)
    chances = {name: _chance(Path(name), opening_of(name, SEARCHED_BYTES)) for name in named}
    best = max(chances.values(), default=Chance.NONE)
    likely = [name for name in named if chances[name] == best]
    # A lone file is tried all the same, since its reader can say what is wrong with it.
    if best < Chance.FAIR and (len(likely) != 1 or not (best or _has_our_ending(likely[0]))):
        others = f", only {listed(content)}" if content else ""
        raise SplatFileError(f"it is {kind} with no splat file and no meta.json of a SOG{others}")
    wholes = _without_parts(likely)
    left = _in_one_format(_at_last_step(_without_siblings(wholes)))
    if len(left) > 1:
        raise _several(left, kind)
    passed_over = len(wholes) > 1 or any(Chance.FAIR <= chances[name] < best for name in named)
    return left[0], [f"chose {left[0]!r}"] * passed_over


def _several(names: list[str], kind: str) -> SplatFileError:
    advice = "import one of them" if kind == "a folder" else "unpack it and import one of them"
    return SplatFileError(f"it holds several captures ({listed(names)}); {advice}")


def _is_content(name: str) -> bool:
    return not name.startswith(".") and name != "__MACOSX"


def _has_our_ending(name: str) -> bool:
    """Raw rows, such as a glTF's .bin, could pass for a .splat, so content alone is not enough here."""
    return is_index(Path(name)) if name.lower().endswith(".json") else name.lower().endswith(EXTENSIONS)


def _chance(path: Path, opening: bytes) -> Chance:
    if opening.startswith(GZIP_MAGIC) and is_archive(path, opening):
        path, opening = Path(path.stem), gzip_opening(opening, SEARCHED_BYTES)
    if is_archive(path, opening):
        return Chance.SURE if path.suffix.lower() == ".sog" else Chance.FAIR
    entry = format_of(path, opening[:OPENING_BYTES])
    if entry is None:
        return Chance.NONE
    # A format that can hold other things says by `shows_splats` what its opening tells: yes, no or None.
    shown = getattr(load(entry.reader), "shows_splats", lambda _: True)(opening)
    return {True: Chance.SURE, None: Chance.FAIR, False: Chance.SLIGHT}[shown]


def _without_parts(names: list[str]) -> list[str]:
    """What lies in folders below an index or a USD layer belongs to it."""
    owners = {
        PurePosixPath(name).parent for name in names if is_index(Path(name)) or re.search(r"(?i)\.usd[ac]?$", name)
    }
    return [name for name in names if owners.isdisjoint(PurePosixPath(name).parent.parents)]


def _without_siblings(names: list[str]) -> list[str]:
    """An index stands for its folder. One of levels of detail may name a meta.json beside it."""

    def rank(name: str) -> int:
        return 1 if Path(name).name.lower() == "meta.json" else 2 * is_index(Path(name))

    best: dict[Path, int] = defaultdict(int)
    for name in names:
        best[Path(name).parent] = max(best[Path(name).parent], rank(name))
    return [name for name in names if rank(name) == best[Path(name).parent]]


def _at_last_step(names: list[str]) -> list[str]:
    return _best_of_each(
        names, lambda name: STEP.sub("", name), lambda name: [-int(n[:18]) for n in STEP.findall(name)]
    )


def _in_one_format(names: list[str]) -> list[str]:
    """Of files that differ only in their endings, the first in the table of formats, which begins with PLY."""

    def order(name: str) -> list[int]:
        endings = [index for index, ending in enumerate(EXTENSIONS) if ending in PurePosixPath(name.lower()).suffixes]
        return [".compressed." in name.lower(), min(endings, default=0), len(name)]

    return _best_of_each(names, lambda name: str(Path(name).parent / name_without_endings(Path(name))), order)


def _best_of_each(names: list[str], group: Callable[[str], str], order: Callable[[str], list[int]]) -> list[str]:
    groups = defaultdict(list)
    for name in names:
        groups[group(name)].append(name)
    return [min(members, key=order) for members in groups.values()]
