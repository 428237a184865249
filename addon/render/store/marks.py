"""Which splats are selected or hidden, in a small table beside their upload. See shaders/store/marks.glsl."""

import numpy as np

from ..device import words
from ..device.state import Device
from ..device.textures import Texture, padded_length, table_of
from .chunks import CHUNK, FAN_IN, in_groups
from .scattering import scatter
from .upload import Upload

SELECTED, HIDDEN = 1, 2

_IN_A_WORD = 8
_WORTH_PATCHING = 0.02  # of the splats

DEFINES = {"SELECTED_BIT": f"{SELECTED}u", "HIDDEN_BIT": f"{HIDDEN}u", "MARKS_IN_A_WORD": f"{_IN_A_WORD}u"}


def _words(eights: np.ndarray) -> np.ndarray:
    """Two bits of each byte, from (n,) uint64."""
    for shift, mask in ((6, 0x000F000F000F000F), (12, 0x000000FF000000FF), (24, 0xFFFF)):
        eights = (eights | eights >> np.uint64(shift)) & np.uint64(mask)
    return words.from_indices(eights)


def blank_table(device: Device) -> Texture:
    return table_of(device, _words(np.zeros(1, np.uint64)), brief=True)


class Marks:
    """It touches no texture before `load`."""

    table: Texture

    def __init__(self, flags: np.ndarray) -> None:
        """A uint8 of SELECTED and HIDDEN for each splat, in the file's order."""
        self.flags, self.has_hidden = flags, bool(flags.max(initial=0) & HIDDEN)
        self.identity = object()  # it changes with the flags
        self._pending: list[np.ndarray] = []
        self._layout: tuple[np.ndarray, int] | None = None  # the upload's order and stride, as the table has them

    def become(self, flags: np.ndarray) -> None:
        rows = np.flatnonzero(flags != self.flags)
        if ((flags[rows] ^ self.flags[rows]) & HIDDEN).any():
            self.has_hidden, self._layout = bool(flags.max() & HIDDEN), None
        self._set(rows, flags[rows])

    def select(self, rows: np.ndarray, is_selected: bool) -> None:
        rows = rows[self.flags[rows] == (0 if is_selected else SELECTED)]
        self._set(rows, SELECTED * is_selected)

    def _set(self, rows: np.ndarray, flags: np.ndarray | int) -> None:
        if len(rows):
            self.flags[rows], self.identity = flags, object()
            self._pending.append(rows)
        if sum(map(len, self._pending)) > _WORTH_PATCHING * len(self.flags):
            self._pending, self._layout = [], None

    def load(self, upload: Upload, may_patch: bool) -> None:
        pending, self._pending, layout, self._layout = self._pending, [], self._layout, None
        is_laid_out = layout is not None and layout[0] is upload.places and layout[1] == upload.stride
        if not is_laid_out or (pending and not (may_patch and upload.stride == 1)):
            self._upload_all(upload)
        elif pending:
            rows = np.concatenate(pending)
            self._stored[upload.places[rows]] = self.flags[rows]
            touched = np.unique(upload.places[rows] // _IN_A_WORD)
            scatter(self.table, touched, _words(self._stored.view(np.uint64)[touched]))
            upload.device.counts["uploaded marks"] += _IN_A_WORD * len(touched)
        self._layout = upload.places, upload.stride

    def _upload_all(self, upload: Upload) -> None:
        ordered, rows = np.zeros(upload.count, np.uint8), np.flatnonzero(self.flags)
        ordered[upload.places[rows]] = self.flags[rows]
        ordered = ordered[:: upload.stride]
        length = _IN_A_WORD * padded_length(-(-len(ordered) // _IN_A_WORD))
        self._stored = np.pad(ordered, (0, length - len(ordered)), "edge")  # a merged splat may look past the end
        self.table = table_of(upload.device, _words(self._stored.view(np.uint64)))
        upload.device.counts["uploaded marks"] += len(ordered)
        self._partly_hidden: list[np.ndarray] = []  # for each level's chunks
        if self.has_hidden:
            least = most = ordered >= HIDDEN
            for size in [CHUNK] + [FAN_IN] * (len(upload.chunks) - 1):
                least, most = in_groups(least, size).min(axis=1), in_groups(most, size).max(axis=1)
                self._partly_hidden.append(least != most)

    def may_merge(self, level: int, chunks: np.ndarray) -> np.ndarray | bool:
        """A merged splat takes the marks of one of its splats, which will do for a tint but not for hiding."""
        return ~self._partly_hidden[level][chunks] if self._partly_hidden else True
