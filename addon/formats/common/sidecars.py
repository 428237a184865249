"""Files that another file names."""

from pathlib import Path

from .errors import SplatFileError


def sidecar(folder: Path, name: object) -> Path:
    """The named file, which must be in or below `folder`: a download may not read the user's other files."""
    if not isinstance(name, str) or any(letter == "\0" or "\ud800" <= letter <= "\udfff" for letter in name):
        raise SplatFileError("it names a file wrongly")
    # Refused before resolving, which on Windows would already contact a network share.
    is_absolute = name.startswith(("/", "\\")) or ":" in name
    path = folder if is_absolute else (folder / name.replace("\\", "/")).resolve()
    if is_absolute or not path.is_relative_to(folder.resolve()):
        raise SplatFileError(f"it refers to {name!r}, which is outside its own folder")
    if not path.is_file():
        raise SplatFileError(f"{name!r}, which belongs to it, is missing")
    return path
