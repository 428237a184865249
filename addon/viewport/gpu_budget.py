"""Keeps what is shown within the GPU's memory, by thinning it. Blender cannot tell how much there is."""

import math
import time
import weakref
from collections.abc import Mapping, Sequence

from ..data.extension import preferences
from ..render.store.upload import Upload

Demand = Mapping[Upload, int]  # how many copies of each one view shows

_WORKING_BYTES = 45  # for each drawn splat: its record, the sort and the bins
_SPARE_BYTES = 600_000  # for the ends of the tables' last rows, which thinning does not shorten
_LONGEST_TABLE = 120_000_000  # a little under what a texture of TABLE_WIDTH by 16384 holds
_HOPELESS_STRIDE = 64
_FIRST_WAIT, _LONGEST_WAIT = 2.0, 60.0  # seconds from a refusal to the next try


def _drawn(views: Sequence[Demand]) -> int:
    """The views take turns with the working buffers."""
    return max((sum(upload.slots * copies for upload, copies in view.items()) for view in views), default=0)


def bytes_needed(views: Sequence[Demand]) -> int:
    stored = sum(upload.bytes_at(1) for upload in set().union(*views))
    return stored + _WORKING_BYTES * _drawn(views) + _SPARE_BYTES


def _preferred_limit() -> float:
    return preferences().gpu_memory * 1e6


def stride_within(views: Sequence[Demand], ceiling: float = math.inf) -> int:
    """Every so-manyth splat fits."""
    room = max(min(_preferred_limit(), ceiling) - _SPARE_BYTES, _SPARE_BYTES)
    shares = (bytes_needed(views) - _SPARE_BYTES) / room, _drawn(views) / _LONGEST_TABLE
    return math.ceil(max(*shares, 1))


class Budget:
    def __init__(self) -> None:
        self.ceiling = math.inf  # in bytes, while the GPU gives less than the preferences allow
        self._retry_at, self._wait = 0.0, _FIRST_WAIT
        self._on_gpu: weakref.WeakSet[Upload] = weakref.WeakSet()
        self._shown: weakref.WeakSet[Upload] = weakref.WeakSet()
        self._planned, self.stride = 0.0, 1

    def make_room(self, views: Sequence[Demand], stride: int) -> None:
        """What no view shows stays on the GPU only while it fits too, so that showing it again is quick."""
        self._shown = weakref.WeakSet(upload for view in views for upload in view)
        self._planned, self.stride = bytes_needed(views) / stride, stride
        self._on_gpu |= self._shown
        for upload in self._shown:
            if upload.stride not in (0, stride):
                upload.evict()
        idle = sum(upload.bytes_at(upload.stride) for upload in self._idle())
        if self._planned + idle > min(_preferred_limit(), self.ceiling):
            self._evict_idle()

    def _idle(self) -> list[Upload]:
        return [upload for upload in self._on_gpu if upload.stride and upload not in self._shown]

    def _evict_idle(self) -> None:
        for upload in self._idle():
            upload.evict()

    def note_refusal(self) -> bool:
        """Asks for less after the GPU refused an allocation. False once that is hopeless."""
        if self._idle():
            self._evict_idle()
            return True
        # With no smaller plan since the last refusal, the caller cannot or will not thin.
        if self.stride >= _HOPELESS_STRIDE or not 0 < self._planned <= self.ceiling:
            return False
        if self.ceiling == math.inf:
            # Memory that stays short is tried ever more rarely, since each try stalls the view.
            is_relapse = time.monotonic() < self._retry_at + _LONGEST_WAIT
            self._wait = min(2 * self._wait, _LONGEST_WAIT) if is_relapse else _FIRST_WAIT
            self._retry_at = time.monotonic() + self._wait
        self.ceiling = self._planned / 2
        return True

    def forget_refusals_when_due(self) -> None:
        if time.monotonic() >= self._retry_at:
            self.forget_refusals()

    def forget_refusals(self) -> None:
        self.ceiling = math.inf
