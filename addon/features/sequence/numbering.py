"""Finds the numbered files that make a sequence with a given one."""

import math
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ... import formats
from ...core.playback import numbers_in, renumbered
from ...formats.common.columns import listed
from ...formats.common.errors import plain_errors
from ...formats.finding import STEP
from ...formats.naming import is_index, name_without_endings

_FOLDERS = 3  # above the file, as in frame_7/point_cloud/iteration_30000/point_cloud.ply


class Numbering(NamedTuple):
    path: Path
    slot: int  # which of the path's numbers counts the frames
    numbers: list[str]  # of each frame in order, with those that are missing. Empty for a lone file
    notes: list[str]

    @classmethod
    def lone(cls, path: Path) -> "Numbering":
        """Links are not followed, since a sequence may be made of links to files of any name."""
        return cls(Path(os.path.normpath(path.absolute())), 0, [], [])

    @property
    def paths(self) -> list[Path]:
        return [renumbered(self.path, self.slot, number) for number in self.numbers] or [self.path]

    @property
    def name(self) -> str:
        if not self.numbers:
            return formats.name_of(self.path)
        blank = _numbered_part(renumbered(self.path, self.slot, "\0"))
        name = name_without_endings(blank) if blank.suffix.lower() in formats.EXTENSIONS else blank.name
        return re.sub("[-_. ]*\0", "", name).strip("-_. ") or blank.parent.name


def _numbered_part(blank: Path) -> Path:
    """The file or folder whose name has the NUL that stands for the number."""
    return next(part for part in (blank, *blank.parents) if "\0" in part.name)


def _found(path: Path, slot: int) -> list[str]:
    part = _numbered_part(renumbered(path, slot, "\0"))
    pattern = re.compile("([0-9]+)".join(map(re.escape, part.name.split("\0"))))
    try:
        numbers = [match[1] for each in part.parent.iterdir() if (match := pattern.fullmatch(each.name))]
    except PermissionError:  # a folder further up may be closed to listing
        return []
    return sorted((each for each in numbers if renumbered(path, slot, each).exists()), key=int)


def _filled(path: Path, slot: int, found: list[str]) -> Numbering:
    """Where the numbers count in even steps, a hole is a missing frame. Time stamps only give the order."""
    by_value: dict[int, str] = {}
    for digits in found:
        if (twin := by_value.setdefault(int(digits), digits)) != digits:
            raise formats.SplatFileError(f"two files of its sequence have the same number, as {twin} and as {digits}")
    first, last = min(by_value), max(by_value)
    step = math.gcd(*(value - first for value in by_value))
    if (last - first) // step + 1 >= 2 * len(found):
        return Numbering(path, slot, found, ["their numbers are uneven, so each file takes one frame"])
    width = min(map(len, found))
    numbers = [by_value.get(value, str(value).zfill(width)) for value in range(first, last + 1, step)]
    missing = [each for each in numbers if int(each) not in by_value]
    return Numbering(path, slot, numbers, [f"missing from its numbers: {listed(missing)}"] * bool(missing))


def _nearness(path: Path, slot: int) -> tuple[bool, int]:
    """A folder further up counts takes, however many there are. One that counts a training's steps comes last."""
    depth = len(_numbered_part(renumbered(path, slot, "\0")).parts)
    return not STEP.search(path.parts[depth - 1]), depth


def numbering_of(path: Path) -> Numbering:
    """By the number in its name that most files differ in or, for one such as meta.json, by the nearest folder's."""
    path = (lone := Numbering.lone(path)).path
    above = path.parent if re.search("[0-9]", name_without_endings(path)) else path.parents[: _FOLDERS + 1][-1]
    slots = [slot for slot, run in enumerate(numbers_in(path)) if run.start() >= len(str(above))]
    with plain_errors("list the folder of"):
        found = {slot: _found(path, slot) for slot in slots} if path.exists() else {}
    varied = [slot for slot, numbers in found.items() if len(numbers) > 1]
    if not varied:
        return lone
    slot = max(varied, key=lambda slot: (*_nearness(path, slot), len(found[slot])))
    return _filled(path, slot, found[slot])


def _frames_in(path: Path) -> list[Path]:
    """A folder stands for the numbered captures in it, unless it has an index or they are steps of a training."""
    with suppress(OSError):  # its import says so
        if path.is_dir() and not any(map(is_index, path.iterdir())):
            captures = (
                each for each in path.iterdir() if each.is_dir() or each.name.lower().endswith(formats.EXTENSIONS)
            )
            frames = sorted(
                each for each in captures if re.match(r"(?!\.).*[0-9]", each.name) and not STEP.search(each.name)
            )
            return frames if len(frames) > 1 else [path]
    return [path]


def sequences_among(paths: list[Path]) -> list[Path]:
    """The first of each sequence's files."""
    firsts, covered = [], set[Path]()
    for path in (Numbering.lone(frame).path for each in paths for frame in _frames_in(each)):
        if path not in covered:
            firsts.append(path)
            try:
                covered.update(numbering_of(path).paths)
            except formats.SplatFileError:  # its import says so
                covered.add(path)
    return firsts
