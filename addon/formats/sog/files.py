"""The files of a SOG, in a folder or in a zip archive."""

import posixpath
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from ..common.errors import SplatFileError
from ..common.sidecars import sidecar
from .json_values import parse

MAX_JSON_BYTES = 64 << 20
META_NAMES = ("lod-meta.json", "meta.json")
# The last three: an offset before the start, an unknown version of zip, a password.
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, RuntimeError)


class Folder:
    def __init__(self, meta_path: Path) -> None:
        self.folder = meta_path.parent
        self.meta_name = meta_path.name
        self.meta = _read_meta(meta_path)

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
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        # The outermost, as people zip the enclosing folder too. macOS's extra entries are named ._meta.json.
        found = [name for name in archive.namelist() if posixpath.basename(name) in META_NAMES]
        if not found:
            raise SplatFileError("it is a zip archive with no meta.json, so not a SOG file")
        self.meta_name = min(found, key=lambda name: (name.count("/"), posixpath.basename(name)))
        depth = self.meta_name.count("/")
        if len({posixpath.dirname(name) for name in found if name.count("/") == depth}) > 1:
            raise SplatFileError("it holds several captures; unzip it and import one meta.json")
        self.meta = meta_of(self, self.meta_name)

    def stored_size(self, name: str) -> int:
        return self._entry(name).compress_size

    @contextmanager
    def on_disk(self, name: str, most_bytes: int) -> Iterator[Path]:
        """OpenImageIO's Python module reads only from a path."""
        entry = self._entry(name)
        _check_size(name, entry.file_size, most_bytes)
        # zipfile stops these at the declared size, but expands bzip2 and LZMA first.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise SplatFileError("its zip archive uses a compression other than deflate")
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            suffix = PurePosixPath(name).suffix
            path = Path(folder, "entry" + (suffix if suffix[1:].isalnum() else ""))
            with _zip_errors(), self.archive.open(entry) as source, path.open("wb") as copy:
                shutil.copyfileobj(source, copy)
            yield path

    def _entry(self, name: str) -> zipfile.ZipInfo:
        try:
            return self.archive.getinfo(posixpath.normpath(name))
        except KeyError:
            raise SplatFileError(f"{name!r}, which belongs to it, is missing") from None


Files = Folder | Bundle


@contextmanager
def open_bundle(path: Path) -> Iterator[Bundle]:
    with _zip_errors():
        archive = zipfile.ZipFile(path)
    with archive:
        yield Bundle(archive)


def beside(meta_name: str, name: str) -> str:
    return posixpath.join(posixpath.dirname(meta_name), name)


def meta_of(files: Files, name: str) -> dict:
    with files.on_disk(name, MAX_JSON_BYTES) as path:
        return _read_meta(path)


def _read_meta(path: Path) -> dict:
    _check_size(path.name, path.stat().st_size, MAX_JSON_BYTES)
    return parse(path.read_bytes())


def _check_size(name: str, size: int, most_bytes: int) -> None:
    if size > most_bytes:
        raise SplatFileError(f"{name!r} is far larger than it can need to be ({size:,} bytes)")


@contextmanager
def _zip_errors() -> Iterator[None]:
    try:
        yield
    except ZIP_ERRORS as error:
        raise SplatFileError("its zip archive is cut short, damaged or encrypted") from error
