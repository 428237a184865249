"""The captures on which every operator and function is timed. Each has Z up."""

from collections.abc import Callable

import numpy as np

from addon.core.splats import Splats
from addon.core.transforms import bulk_box
from support.scenes import room

from .scenes import GARDEN, PARK, ROOM, read_scan, unit_capture

COUNT = 2_000_000


def _middle(repository: str) -> Splats:
    """A part of a real scan, at its own density."""
    splats = read_scan(repository)
    distances = np.linalg.norm(splats.position - np.median(splats.position, axis=0), axis=1)
    return Splats.joined([splats[np.sort(np.argpartition(distances, COUNT)[:COUNT])]])


def _at_degree_3(splats: Splats) -> Splats:
    """No large scan that can be had holds SH. So it borrows a real capture's two bands, and repeats some as a third."""
    raised, lent = Splats.empty(len(splats), 3), unit_capture().sh
    raised[:] = splats
    for index in range(1, 16):
        raised.sh[:, index] = np.resize(np.roll(lent[:, 1 + (index - 1) % 8], 9 * (index > 8), 0), (len(splats), 3))
    raised.sh[:, 1:] *= np.random.default_rng(0).uniform(0.5, 1.5, (len(splats), 1, 1)).astype(np.float32)
    return raised


def _tenfold(splats: Splats) -> Splats:
    whole, (low, high) = Splats.joined([splats] * 10), bulk_box(splats.position)
    for index, copy in enumerate(np.split(whole.position, 10)):
        copy[:, :2] += np.multiply(divmod((index + 5) % 10, 3), (high - low)[:2])
    return whole


def _varied_sizes() -> Splats:
    """A room whose splats span three orders of magnitude, and overlap hundreds of times."""
    splats, random = room(577), np.random.default_rng(0)
    sizes = np.exp(random.normal(0, 1, (len(splats), 1)) + random.normal(0, 0.3, (len(splats), 3)))
    splats.scale[:] = 0.02 * sizes * (1, 1, 0.05)
    splats.position += random.normal(0, 0.003, splats.position.shape)
    splats.rotation += random.normal(0, 0.02, splats.rotation.shape)
    splats.opacity[:] = random.uniform(0.05, 0.99, len(splats))
    return splats


SCANS: dict[str, Callable[[], Splats]] = {
    "park": lambda: _middle(PARK),
    "room+SH": lambda: _at_degree_3(_middle(ROOM)),
    "park-tenfold": lambda: _tenfold(_middle(PARK)),
    "garden": lambda: _middle(GARDEN),
    "garden+SH": lambda: _at_degree_3(_middle(GARDEN)),
    "garden-tenfold": lambda: _tenfold(_middle(GARDEN)),
    "varied": _varied_sizes,
}
