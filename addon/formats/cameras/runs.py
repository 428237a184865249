"""Nerfstudio's runs: folders outputs/NAME/METHOD/TIME, which say what was trained on and how it was moved."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np

from ...core.photos import is_rotation, unscaled
from ..common.errors import SplatFileError
from ..common.limits import MAX_HEADER_BYTES
from .json_values import affine, load, number

DATAPARSER, CONFIG = "dataparser_transforms.json", "config.yml"
_LEVELS_UP = 5  # from data/NAME/colmap/sparse/0 to the folder in which Nerfstudio ran
_MOST_RUNS = 1000  # in one folder of outputs
# The file is a dump of Python objects, which no safe YAML reader takes. A path is a list of its parts.
_DATA = re.compile(r"^ *data: (?:&\w+ )?!!python/object/apply:pathlib[\w.]+ *\n((?: *- .*\n?)+)", re.MULTILINE)


def matrix_of(run: Path) -> np.ndarray:
    """From the original data's coordinates to the splats'."""
    dataparser = load(run / DATAPARSER)
    matrix, scale = affine(dataparser, "transform"), number(dataparser, "scale")
    matrix[:3] *= scale
    if not is_rotation(unscaled(matrix)):
        raise SplatFileError(f"{DATAPARSER} does not hold a rotation and a scale")
    return matrix


def near(folders: Iterable[Path]) -> list[Path]:
    """The runs that these folders are, or that lie in or beside them or the folders above. The newest comes first."""
    found: dict[Path, float] = {}
    for folder in dict.fromkeys(above for start in folders for above in _upwards(start)):
        with suppress(OSError):
            for pattern in (DATAPARSER, f"outputs/*/*/*/{DATAPARSER}"):
                found |= {path.parent: path.stat().st_mtime for path in islice(folder.glob(pattern), _MOST_RUNS)}
    return sorted(found, key=lambda run: (found[run], run), reverse=True)


def below(folder: Path) -> list[Path]:
    """The runs of a project's folder, or of any folder between that and them."""
    patterns = ("outputs/*/*/*", "*/*/*", "*/*", "*")
    return [path.parent for each in patterns for path in islice(folder.glob(f"{each}/{DATAPARSER}"), _MOST_RUNS)]


def may_have_used(run: Path, folder: Path) -> bool:
    """By name, as projects move between computers. `folder` holds the cameras."""
    parts = [part for part in _data_parts(run) if not part.endswith(".json")]
    return not parts or parts[-1] in (above.name for above in _upwards(folder))


def data_of(run: Path) -> Iterator[Path]:
    """Where the run's data may be now."""
    parts = _data_parts(run) or [run.parent.parent.name]
    # Merely looking at a network share would contact it.
    if (stated := Path(*parts)).is_absolute() and not str(stated).startswith(("//", "\\\\")):
        yield stated
    names = [name for part in parts for name in re.split(r"[/\\]", part) if name and ":" not in name]
    for start in range(max(len(names) - 8, 0), len(names)):
        yield from (above.joinpath(*names[start:]) for above in _upwards(run))


def _upwards(folder: Path) -> list[Path]:
    folder = folder.resolve()
    return [folder, *folder.parents][: _LEVELS_UP + 1]


def _data_parts(run: Path) -> list[str]:
    try:
        with (run / CONFIG).open(encoding="utf-8-sig", errors="replace") as stream:
            found = _DATA.search(stream.read(MAX_HEADER_BYTES))
    except OSError:
        return []
    parts = [_unquoted(line.strip()[2:]) for line in found[1].splitlines()] if found else []
    if len(parts) == 1:  # as Python 3.13 dumps a path
        parts = list(Path(parts[0]).parts)
    return parts if all(part.isprintable() for part in parts) else []


def _unquoted(text: str) -> str:
    if text.startswith('"'):
        return text[1:-1].encode().decode("unicode_escape", "replace")
    return text[1:-1].replace("''", "'") if text.startswith("'") else text
