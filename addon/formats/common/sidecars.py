"""Files that another file names."""

from pathlib import Path

from .errors import SplatFileError


def sidecar(folder: Path, name: object) -> Path:
    """The named file, which must be in or below `folder`: a download may not read the user's other files."""
    if not isinstance(name, str) or any(letter == "\0" or "\ud800" <= letter <= "\udfff" for letter in name):
        raise SplatFileError("it names a file wrongly")
    check_relative(name)
    path = (folder / name.replace("\\", "/")).resolve()
    check_inside(folder, path, name)
    if not path.is_file():
        raise missing(name)
    return path


def check_relative(name: str) -> None:
    """Before resolving, which on Windows would already contact a network share."""
    if name.startswith(("/", "\\")) or ":" in name:
        raise outside(name)


def check_inside(folder: Path, path: Path, name: str) -> None:
    if not path.resolve().is_relative_to(folder.resolve()):
        raise outside(name)


def missing(name: str) -> SplatFileError:
    return SplatFileError(f"{name!r}, which belongs to it, is missing")


def outside(name: str) -> SplatFileError:
    return SplatFileError(f"it refers to {name!r}, which is outside its own folder")
