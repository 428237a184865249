"""A capture while it is being read, and the ending that every reader goes through."""

from collections.abc import Callable

import numpy as np

from ...core.capture import Capture, Vector
from ...core.splats import Splats, blocks
from .activation import FLAT_THICKNESS
from .commented import single_lines
from .errors import SplatFileError
from .limits import allocate
from .progress import in_parallel
from .survey import survey_offset


class Draft:
    """A reader checks that its file can hold `count` splats, fills `splats`, and returns `finish()`."""

    def __init__(self, count: int, degree: int, up: Vector = Capture.up, antialiased: bool = False) -> None:
        self.splats = allocate(count, degree)
        self.up, self.antialiased = up, antialiased
        self.states_up = False
        self.is_flat = False  # 2DGS: whatever the third scale holds is replaced
        self.usable = np.ones(count, bool)
        self.notes: list[str] = []
        self.comments: list[str] = []
        self.offset = Capture.offset  # what the file's writer has already taken off
        self.filler: list[slice] = []  # transparent rows here are dropped without a note
        self._is_screened = False

    def screen(self, rows: slice) -> None:
        """Marks NaN and infinity, except an infinite scale or opacity. A normalised zero rotation is NaN.

        `finish` does it, unless the reader has: for every row, while it was in the processor's cache.
        """
        self._is_screened = True
        part, usable = self.splats[rows], self.usable[rows]
        if self.is_flat:
            part.scale[:, 2] = FLAT_THICKNESS
        for block in blocks(len(part)):
            finite = (np.isfinite(array[block]) for array in (part.position, part.rotation, part.sh))
            for good in (~np.isnan(part.opacity[block, None]), ~np.isnan(part.scale[block]), *finite):
                if not good.all():  # far faster than reducing row by row, and nearly always enough
                    usable[block] &= good.all(axis=1).reshape(len(good), -1).all(axis=1)

    def finish(
        self,
        place: Callable[[Vector], None] | None = None,
        landmarks: np.ndarray | None = None,
        origin: Vector | None = None,
    ) -> Capture:
        """Recentres a survey, drops the unusable rows, and notes both.

        `place(offset)` stores the positions less the offset, where the file is more exact than float32.
        With `landmarks`, points that show where the splats will be, it is called even for a zero offset, and
        screens the rows. `origin` is an offset that the file suggests.
        """
        splats, usable = self.splats, self.usable
        place = place or self._shift
        if landmarks is not None:
            offset = survey_offset(landmarks, np.abs(landmarks).max(axis=1) <= np.finfo(np.float32).max, origin)
            place(offset)
        else:
            if not self._is_screened:
                in_parallel(self.screen, len(splats))
            offset = survey_offset(splats.position, usable, origin)
            if any(offset):
                place(offset)
                usable &= np.isfinite(splats.position).all(axis=1)

        dropped = len(splats) - int(np.count_nonzero(usable))
        for rows in self.filler:
            usable[rows] &= splats.opacity[rows] > 0
        if not usable.any():
            raise SplatFileError("it holds no usable splats: each has an invalid number or a zero rotation")

        x, y, z = np.add(offset, self.offset).tolist()
        notes = {
            "flat 2DGS splats": self.is_flat,
            f"survey coordinates recentred on ({x:.0f}, {y:.0f}, {z:.0f})": x or y or z,
            "trained with antialiasing": self.antialiased,
            f"dropped {dropped:,} splat{'s' * (dropped != 1)} with an invalid number or a zero rotation": dropped,
        }
        self.notes += [note for note, applies in notes.items() if applies]
        distinct, comments = list(dict.fromkeys(self.notes)), single_lines(self.comments)
        return Capture(_only(splats, usable), self.up, self.antialiased, (x, y, z), distinct, comments, self.states_up)

    def _shift(self, offset: Vector) -> None:
        self.splats.position -= np.array(offset)


def _only(splats: Splats, usable: np.ndarray) -> Splats:
    """Closes the gaps in place, keeping the order, and returns a view of the rows that are left."""
    if usable.all():
        return splats
    arrays = (splats.position, splats.scale, splats.rotation, splats.opacity, *splats.sh.transpose(1, 0, 2))
    end = 0
    for rows in blocks(len(splats)):
        kept = np.flatnonzero(usable[rows])
        if end + len(kept) < rows.stop:
            for array in (*arrays, *splats.extras.values()):
                source = array[rows] if len(kept) == len(usable[rows]) else array[rows].take(kept, axis=0)
                array[end : end + len(kept)] = source
        end += len(kept)
    return splats[:end]
