"""Where a render's files go, whether they can, and which frames are this process's to render."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile

import bpy

from ..data.overrides import changed
from ..formats.common.permissions import is_read_only
from . import output, results
from .errors import ShotError

PLAYBLAST_FOLDER = "playblast"


@dataclass
class Destination:
    scene: bpy.types.Scene
    is_playblast: bool = False
    writes_still: bool = True
    saved: list[Path] = field(default_factory=list)
    skipped: int = 0

    def still(self) -> Path:
        return self._placed(output.still_path(self.scene))

    def frame(self, frame: int) -> Path:
        return self._placed(Path(self.scene.render.frame_path(frame=frame)))

    def video(self, frames: Sequence[int]) -> Path:
        with changed(self.scene, frame_start=frames[0], frame_end=frames[-1]):
            return self._placed(Path(self.scene.render.frame_path()))

    def _placed(self, path: Path) -> Path:
        return path.parent / PLAYBLAST_FOLDER / path.name if self.is_playblast else path

    def is_taken(self, path: Path) -> bool:
        with _naming(path):
            return not self.scene.render.use_overwrite and any(
                map(Path.is_file, [path, *results.view_files(self.scene, path)])
            )

    @contextmanager
    def claimed(self, path: Path) -> Iterator[bool]:
        """Whether to render this frame of an animation, by the scene's Overwrite and Placeholders."""
        has_placeholder = False
        if self.scene.render.use_placeholder:
            path.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):  # in one step, so that two machines cannot both win
                path.touch(exist_ok=False)
                has_placeholder = True
        is_ours = has_placeholder or not self.is_taken(path)
        self.skipped += not is_ours
        try:
            yield is_ours
        finally:
            if has_placeholder and path.is_file() and not path.stat().st_size:
                path.unlink()

    def _first_files(self) -> str:
        first = self.saved[0]
        return str(first) if first.exists() else " and ".join(map(str, results.view_files(self.scene, first)))

    def summary(self) -> str:
        said = []
        if self.saved:
            what = f"{len(self.saved):,} frames " if len(self.saved) > 1 else ""
            said.append(f"Rendered {what}to {self.saved[0].parent if what else self._first_files()}")
        if self.skipped:
            said.append(f"Skipped {self.skipped:,} existing frame{'s' * (self.skipped > 1)}, as Overwrite is off")
        return ". ".join(said) or "Nothing was rendered"


def prepare(paths: Iterable[Path]) -> None:
    """Makes their folders, and refuses what cannot be written."""
    ready = set()
    for path in paths:
        with _naming(path):
            if path.parent not in ready and not path.exists():
                _prepare_folder(path.parent)
                ready.add(path.parent)
            if path.is_dir():
                raise ShotError(f"{path} is a folder")
            if path.exists() and is_read_only(path):
                raise ShotError(f"{path} is read-only")


def _prepare_folder(folder: Path) -> None:
    nearest = next((place for place in (folder, *folder.parents) if place.exists()), None)
    if nearest and not nearest.is_dir():
        raise ShotError(f"{nearest} is a file, where the output needs a folder")
    if nearest and is_read_only(nearest):
        raise ShotError(f"the folder {nearest} is read-only")
    folder.mkdir(parents=True, exist_ok=True)
    TemporaryFile(dir=folder).close()  # only trying shows what access lists and network shares allow


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ShotError(f"{path} cannot be written ({error.strerror or error})") from error
