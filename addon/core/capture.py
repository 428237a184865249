"""What a splat file holds."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from .splats import Splats

Vector = tuple[float, float, float]
USUAL_UP = (0.0, -1.0, 0.0)
ONE_MOMENT = "one moment of a 4D capture"  # begins a note that does not hold once its clip plays


class Clip(NamedTuple):
    """Splats that move and fade with time."""

    at: Callable[[float], Splats]  # those that can be seen at a time, all finite, in arrays of their own
    span: tuple[float, float]  # its first and last time
    up: Vector  # as a capture's
    offset: Vector


@dataclass(eq=False)
class Capture:
    splats: Splats  # in the file's own axes and row order
    up: Vector = USUAL_UP  # the file's direction that becomes world +Z
    antialiased: bool = False  # trained with Mip-Splatting's opacity compensation
    offset: Vector = (0.0, 0.0, 0.0)  # taken off survey coordinates, which float32 cannot hold
    notes: list[str] = field(default_factory=list)  # what the reader recognised or dropped, as short phrases
    comments: list[str] = field(default_factory=list)  # the file's own, such as a credit or a licence
    states_up: bool = False  # if not, `up` is only what is usual for the format
    format: str = ""  # its name in the table of formats
    clip: Clip | None = None  # of a 4D capture, whose `splats` are one moment
