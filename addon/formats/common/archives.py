"""Zip, tar and gzip files: what they hold, and copies of it within our limits."""

import gzip
import posixpath
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from .errors import SplatFileError
from .limits import EXPANSION, FREE_EXPANSION_BYTES, at_most_files
from .progress import Progress, no_progress
from .sidecars import check_inside, missing, outside

ZIP_MAGIC, EMPTY_ZIP_MAGIC, GZIP_MAGIC = b"PK\x03\x04", b"PK\x05\x06", b"\x1f\x8b"
OTHER_MAGICS = {
    b"7z\xbc\xaf\x27\x1c": "7z",
    b"Rar!\x1a\x07": "RAR",
    b"\xfd7zXZ\0": "xz",
    b"\x28\xb5\x2f\xfd": "zstd",
} | {b"BZh%d1AY&SY" % level: "bzip2" for level in range(1, 10)}
CHUNK_BYTES = 1 << 18  # stays in the processor's cache from inflating to the checksum and the write
# The last three: an offset before the start, an unknown version of zip, a password.
ERRORS = (
    *(zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError),
    *(ValueError, NotImplementedError, RuntimeError),
)


class Entry(NamedTuple):
    size: int
    stored_size: int
    open: Callable[[], Any]


class Archive:
    """The plain files of a zip or a tar. A link in one is never followed."""

    def __init__(self, entries: Iterable[tuple[str, Entry]]) -> None:
        self.entries = {_plain_name(name): entry for name, entry in entries}

    def entry(self, name: str) -> Entry:
        if (found := self.entries.get(posixpath.normpath(name))) is None:
            raise missing(name)
        return found

    def opening(self, name: str, size: int) -> bytes:
        with _damage(), self.entry(name).open() as stream:
            return stream.read(size)

    def copy(self, name: str, target: Path, copied: Callable[[int], None] = no_progress) -> None:
        """Both libraries stop at the size that the entry declares."""
        with _damage(), self.entry(name).open() as stream:
            _copy(stream, target, copied)

    def extract(self, names: list[str], folder: Path, most_bytes: int, progress: Progress) -> None:
        total, done = sum(self.entry(name).size for name in names), 0
        _check_expansion(total, most_bytes)
        if total > shutil.disk_usage(folder).free:
            raise SplatFileError(f"the temporary folder has no room for the {total:,} bytes that it expands to")

        def copied(count: int) -> None:
            progress((done + count) / total)

        for name in names:
            check_inside(folder, folder / name, name)
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            self.copy(name, folder / name, copied)
            done += self.entry(name).size


def has_magic(opening: bytes) -> bool:
    return opening.startswith((ZIP_MAGIC, EMPTY_ZIP_MAGIC, GZIP_MAGIC)) or opening[257:263] in (b"ustar\0", b"ustar ")


def other_packing(opening: bytes) -> str | None:
    """The name of a packing that is not read."""
    return next((name for magic, name in OTHER_MAGICS.items() if opening.startswith(magic)), None)


def most_expanded(stored_bytes: int) -> int:
    return FREE_EXPANSION_BYTES + EXPANSION * stored_bytes


@contextmanager
def open_archive(path: Path, opening: bytes) -> Iterator[Archive]:
    with path.open("rb") as stream:
        with _damage():
            archive = Archive(_zip_entries(stream) if opening.startswith(b"PK") else _tar_entries(stream))
        yield archive


def gzip_opening(opening: bytes, size: int) -> bytes:
    """The start of the content, from the start of the file. Nothing, if that is damaged."""
    try:
        return zlib.decompressobj(wbits=31).decompress(opening, size)
    except zlib.error:
        return b""


def expand_gzip(path: Path, target: Path, most_bytes: int, progress: Progress) -> None:
    """gzip states no size that can be trusted, so the limit applies to each part that has been read."""
    size = path.stat().st_size
    with path.open("rb") as packed, _damage(), gzip.GzipFile(fileobj=packed) as stream:

        def copied(count: int) -> None:
            _check_expansion(count, min(most_bytes, most_expanded(packed.tell())))
            progress(packed.tell() / size)

        _copy(stream, target, copied)


def _zip_entries(stream: IO[bytes]) -> Iterator[tuple[str, Entry]]:
    archive = zipfile.ZipFile(stream)
    for info in at_most_files(archive.infolist()):
        if not info.filename.endswith(("/", "\\")):
            yield info.filename, Entry(info.file_size, info.compress_size, partial(_open_zipped, archive, info))


def _open_zipped(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    # zipfile expands bzip2 and LZMA before it looks at the declared size.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise SplatFileError("its zip archive uses a compression other than deflate; unzip it first")
    return archive.open(info)


def _tar_entries(stream: IO[bytes]) -> Iterator[tuple[str, Entry]]:
    archive = tarfile.TarFile(fileobj=stream)
    for info in at_most_files(archive):
        if info.isfile():
            yield info.name, Entry(info.size, 0 if info.issparse() else info.size, partial(archive.extractfile, info))


def _plain_name(name: str) -> str:
    """Windows tools write backslashes, and on Windows a colon would name a drive."""
    plain = posixpath.normpath(name.replace("\\", "/").replace(":", "_").replace("\0", "_").lstrip("/"))
    if plain.partition("/")[0] == "..":
        raise outside(name)
    return plain


def _copy(stream: Any, target: Path, copied: Callable[[int], None]) -> None:
    with target.open("wb") as copy:
        while chunk := stream.read(CHUNK_BYTES):
            copy.write(chunk)
            copied(copy.tell())


def _check_expansion(size: int, most_bytes: int) -> None:
    if size > most_bytes:
        raise SplatFileError(
            f"it expands to more than the limit of {FREE_EXPANSION_BYTES >> 20} MiB and {EXPANSION} times its size"
        )


@contextmanager
def _damage() -> Iterator[None]:
    try:
        yield
    except ERRORS as error:
        raise SplatFileError("its archive is cut short, damaged or encrypted") from error
