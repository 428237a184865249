"""The folder that holds a streamed SOG's images. Each export makes its own, so one rename switches to all of it."""

import json
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..common import permissions

_OUR_PART = re.compile(r"levels-[0-9a-f]{8}/\d+_\d+/meta\.json")
_OUR_FILE = re.compile(r"meta\.json|(means_[lu]|scales|quats|sh0|shN_(centroids|labels))\.webp")


@contextmanager
def new_folder(index: Path) -> Iterator[Path]:
    """Beside the index. If that names it by the end, the last export's images are removed, and otherwise it is."""
    home, former = index.parent, _parts_named_by(index)
    folder = home / f"levels-{secrets.token_hex(4)}"

    def tidy() -> None:
        if folder not in {part.parent for part in _parts_named_by(index)}:
            shutil.rmtree(folder, ignore_errors=True)
            return
        for part in former:
            _remove(part)

    with ExitStack() as stack:
        if not home.is_dir():  # its name is the capture's
            home.mkdir()
            stack.callback(_remove_if_empty, home)
        folder.mkdir()
        stack.callback(tidy)
        if former and former[0].parent.is_dir():
            permissions.inherit(former[0].parent, folder)
        yield folder


def _parts_named_by(index: Path) -> list[Path]:
    """Only our own: another program's may serve more than this index."""
    with suppress(FileNotFoundError, ValueError, LookupError, TypeError, RecursionError):
        names = json.loads(index.read_bytes())["filenames"]
        return [(index.parent / name).parent for name in names if _OUR_PART.fullmatch(name)]
    return []


def _remove(part: Path) -> None:
    """Whatever the user has put there stays, and so does what a link leads to."""
    with suppress(OSError):
        if part.resolve() == part:
            for file in [file for file in part.iterdir() if _OUR_FILE.fullmatch(file.name)]:
                file.unlink()
            part.rmdir()
            part.parent.rmdir()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
