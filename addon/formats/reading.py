"""Reads a file with the reader that recognises its content, also from within a folder or an archive."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ..core.capture import Capture
from ..core.steps import Steps
from .common import archives
from .common.errors import SplatFileError, plain_errors
from .common.limits import MAX_ARCHIVE_DEPTH, at_most_files
from .common.progress import Progress, in_steps, no_progress, stage
from .finding import choose, files_below
from .recognising import OPENING_BYTES, format_of, is_archive, opening_of, unrecognised
from .table import load

UNPACKING = 0.8  # of the progress


class _Job(NamedTuple):
    progress: Progress
    level: int
    most_bytes: int  # that an archive may expand to; one within another gets no more
    depth: int = 0

    def unpacked(self) -> "_Job":
        return self._replace(progress=stage(self.progress, UNPACKING, 1), depth=self.depth + 1)


def read(path: Path, progress: Progress = no_progress, level: int = 0) -> Capture:
    """The splats of a file or a folder, all finite, or a `SplatFileError`.

    `progress` rises to 1 on the calling thread. `level` picks the level of detail, where a file has several; 0 is
    the finest.
    """
    with plain_errors("read"):
        try:
            capture = (_read_folder if path.is_dir() else _read_outermost)(path, progress, level)
        except FileNotFoundError as error:
            raise SplatFileError("it does not exist") from error
    progress(1.0)
    return capture


def read_in_steps(path: Path, level: int = 0) -> Steps[Capture]:
    """As `read`. Closed early, it leaves no thread and no temporary file."""
    return in_steps(lambda progress: read(path, progress, level))


def _read_folder(folder: Path, progress: Progress, level: int) -> Capture:
    names = list(at_most_files(files_below(folder)))
    name, notes = choose(names, lambda name, size: opening_of(folder / name, size), "a folder")
    with _blaming(name):
        capture = _read_outermost(folder / name, progress, level)
    capture.notes[:0] = notes
    return capture


def _read_outermost(path: Path, progress: Progress, level: int) -> Capture:
    return _read_file(path, _Job(progress, level, archives.most_expanded(path.stat().st_size)))


def _read_file(path: Path, job: _Job) -> Capture:
    opening = opening_of(path)
    if not opening:
        raise SplatFileError("it is empty")
    if is_archive(path, opening):
        if job.depth == MAX_ARCHIVE_DEPTH:
            raise SplatFileError(f"its archives lie more than {MAX_ARCHIVE_DEPTH} deep in each other")
        return (_read_gzip if opening.startswith(archives.GZIP_MAGIC) else _read_archive)(path, opening, job)
    if (entry := format_of(path, opening)) is None:
        raise unrecognised(path, opening)
    reader = load(entry.reader)
    has_levels = hasattr(reader, "read_level")
    capture = reader.read_level(path, job.progress, job.level) if has_levels else reader.read(path, job.progress)
    capture.format = entry.name
    return capture


def _read_gzip(path: Path, _opening: bytes, job: _Job) -> Capture:
    name = Path(path.stem if path.suffix.lower() == ".gz" else path.name)
    content = archives.gzip_opening(opening_of(path, 4 * OPENING_BYTES), OPENING_BYTES)
    if content and not is_archive(name, content) and not format_of(name, content):  # before expanding it
        raise unrecognised(name, content)
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        target = Path(folder, "content" + name.suffix)
        archives.expand_gzip(path, target, job.most_bytes, stage(job.progress, 0, UNPACKING))
        return _read_file(target, job.unpacked())


def _read_archive(path: Path, opening: bytes, job: _Job) -> Capture:
    with archives.open_archive(path, opening) as archive:
        name, notes = choose(archive.entries, archive.opening, "an archive")
        content = archive.opening(name, OPENING_BYTES)
        entry = None if is_archive(Path(name), content) else format_of(Path(name), content)
        if entry and hasattr(reader := load(entry.reader), "read_bundle"):
            capture = reader.read_bundle(archive, name, job.progress, job.level)
            capture.format = entry.name
        else:
            # A file can name only those in or below its own folder.
            home = PurePosixPath(name).parent
            near = [other for other in archive.entries if home in PurePosixPath(other).parents]
            needed = near if entry and not entry.stands_alone else [name]
            with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                archive.extract(needed, Path(folder), job.most_bytes, stage(job.progress, 0, UNPACKING))
                with _blaming(name):
                    capture = _read_file(Path(folder, name), job.unpacked())
    capture.notes[:0] = notes
    return capture


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except SplatFileError as error:
        raise SplatFileError(f"it holds {name!r}, but {error}") from error
