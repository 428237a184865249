"""Reads the splats of captures on disk."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import bpy
import numpy as np

from .. import formats
from ..core.baking import resample_colours, reshape
from ..core.capture import Capture, Clip
from ..core.splats import ANTIALIASED, MAX_DEGREE, Splats, blocks
from ..core.transforms import inverse_directions, is_identity, moved, thinned, turn_and_stretch
from ..data import datablock, extension
from ..data.datablock import SplatDataError
from ..data.disk import Excerpt, File
from ..data.inventory import Inventory
from ..formats.common.errors import NoSplatsError, plain_errors

_SAMPLE_SIZE = 200_000


def _read_packed(file: File) -> Capture:
    holder = next(image for image in bpy.data.images if image.session_uid == file.holder)
    with plain_errors("unpack"), TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        (path := Path(folder, file.path.name or "packed")).write_bytes(holder.packed_file.data)
        return formats.read(path, level=file.level)


def _apply(splats: Splats, matrix: np.ndarray) -> None:
    """As Apply Transform does to a data block, whose `stretch` holds the rest."""
    if not np.array_equal(matrix, np.eye(4)):
        for rows in blocks(len(splats)):
            splats.position[rows] = moved(splats.position[rows], matrix)
    if not is_identity(matrix[:3, :3]):
        reshape(splats, matrix[:3, :3])
        resample_colours(splats, turn_and_stretch(inverse_directions(matrix[:3, :3]))[0])


class Sample(NamedTuple):
    """Enough of an excerpt to frame it, to match cameras to it, and to foresee its export."""

    position: np.ndarray
    dc: np.ndarray
    total: int
    degree: int
    widths: dict[str, int]  # of its extra columns, in bytes

    @classmethod
    def of(cls, splats: Splats, whole: Splats) -> "Sample":
        position, dc = (thinned(values, _SAMPLE_SIZE).copy() for values in (splats.position, splats.sh[:, 0]))
        return cls(position, dc, len(whole), whole.degree, {name: each.itemsize for name, each in whole.extras.items()})


class DiskFiles:
    """Keeps little: for each holder a sample of what it last gave, and the motion of a 4D capture."""

    def __init__(self) -> None:
        self._has_libraries = False
        self.clear()

    def clear(self) -> None:
        self._offered: dict[File, Capture] = {}
        self._clips: dict[int, tuple[File, Clip]] = {}
        self._samples: dict[int, tuple[Excerpt, Sample]] = {}

    def forget_deleted(self, inventory: Inventory) -> None:
        if self._offered or self._clips or self._samples:
            meshes = [obj.data for obj in inventory.captures.values() if datablock.is_on_disk(obj.data)]
            used = {(mesh.splat_layout.disk.holder or mesh).session_uid for mesh in meshes}
            self._offered = {file: capture for file, capture in self._offered.items() if file.holder in used}
            self._clips = {uid: clip for uid, clip in self._clips.items() if uid in used}
            self._samples = {uid: sample for uid, sample in self._samples.items() if uid in used}

    def offer(self, file: File, capture: Capture) -> None:
        """Spares the first picture after an import a second reading. The next reader takes the capture over."""
        self._offered = {file: capture}

    def capture_in(self, file: File) -> Capture:
        """As the file has it. A frame may be empty."""
        offered, self._offered = self._offered.get(file), {}
        if offered:
            return offered
        if not file.stamp:
            raise SplatDataError(f"its file {file.path} is missing")
        if not self._has_libraries:
            extension.expose_bundled_libraries()
            self._has_libraries = True
        try:
            return _read_packed(file) if file.is_packed else formats.read(file.path, level=file.level)
        except NoSplatsError:
            return Capture(Splats.empty(0, 0))
        except formats.SplatFileError as error:
            raise SplatDataError(f"its file {file.path} cannot be read: {error}") from None

    def _at(self, file: File, time: float | None) -> Capture:
        known, clip = self._clips.get(file.holder, (None, None))
        if known != file or time is None:
            capture = self.capture_in(file)
            if not (clip := capture.clip) or time is None:
                return capture
            self._clips[file.holder] = file, clip
        assert clip
        return Capture(clip.at(time), clip.up, offset=clip.offset)

    def splats_of(self, excerpt: Excerpt, most_bands: int = MAX_DEGREE, with_extras: bool = False) -> Splats:
        """As `datablock.read_object` gives those of an embedded capture. The caller may change them."""
        capture = self._at(excerpt.file, excerpt.time)
        splats = replace(capture.splats, sh=capture.splats.sh[:, : (most_bands + 1) ** 2])
        if not with_extras:
            splats.extras = {name: column != 0 for name, column in splats.extras.items() if name == ANTIALIASED}
        _apply(splats, excerpt.matrix_for(capture))
        self._samples[excerpt.file.holder] = excerpt, Sample.of(splats, capture.splats)
        return splats

    def sample_of(self, excerpt: Excerpt) -> Sample:
        """What has just been drawn is not read again."""
        if self._samples.get(excerpt.file.holder, (None,))[0] != excerpt:
            self.splats_of(excerpt, most_bands=0)
        return self._samples[excerpt.file.holder][1]
