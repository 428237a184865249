"""The files of a SOG, in a folder or in an archive."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from ..common.archives import Archive
from ..common.errors import SplatFileError
from ..common.json_values import parse
from ..common.sidecars import sidecar

MAX_JSON_BYTES = 64 << 20


class Folder:
    def __init__(self, meta_path: Path) -> None:
        self.folder = meta_path.parent
        self.meta_name = meta_path.name
        self.meta = _read_meta(meta_path)

    def has(self, name: str) -> bool:
        return (self.folder / name).is_file()

    def stored_size(self, name: str) -> int:
        return self._path(name).stat().st_size

    @contextmanager
    def on_disk(self, name: str, most_bytes: int) -> Iterator[Path]:
        _check_size(name, self.stored_size(name), most_bytes)
        yield self._path(name)

    def _path(self, name: str) -> Path:
        try:
            return sidecar(self.folder, name)
        except UnicodeError as error:  # JSON can spell characters that no file system can
            raise SplatFileError("it names a file wrongly") from error


class Bundle:
    def __init__(self, archive: Archive, meta_name: str) -> None:
        self.archive, self.meta_name = archive, meta_name
        self.meta = meta_of(self, meta_name)

    def has(self, name: str) -> bool:
        return name in self.archive.entries

    def stored_size(self, name: str) -> int:
        return self.archive.entry(name).stored_size

    @contextmanager
    def on_disk(self, name: str, most_bytes: int) -> Iterator[Path]:
        """OpenImageIO's Python module reads only from a path."""
        _check_size(name, self.archive.entry(name).size, most_bytes)
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            suffix = PurePosixPath(name).suffix
            path = Path(folder, "entry" + (suffix if suffix[1:].isalnum() else ""))
            self.archive.copy(name, path)
            yield path


Files = Folder | Bundle


def beside(meta_name: str, name: str) -> str:
    return posixpath.join(posixpath.dirname(meta_name), name)


def meta_of(files: Files, name: str) -> dict:
    with files.on_disk(name, MAX_JSON_BYTES) as path:
        return _read_meta(path)


def _read_meta(path: Path) -> dict:
    _check_size(path.name, path.stat().st_size, MAX_JSON_BYTES)
    meta = parse(path.read_bytes())
    if not isinstance(meta, dict) or not meta.keys() & {"means", "lodLevels"}:
        raise SplatFileError("it is not the meta.json or lod-meta.json of a SOG")
    return meta


def _check_size(name: str, size: int, most_bytes: int) -> None:
    if size > most_bytes:
        raise SplatFileError(f"{name!r} is far larger than it can need to be ({size:,} bytes)")
