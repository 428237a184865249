"""Decides which way is up, and where the ground is, however a capture lies."""

from typing import NamedTuple

import numpy as np

from ...core.splats import Splats
from ...core.transforms import upright
from .cues import evidence
from .ground import STEEPEST, Plane, find_ground, rough_ground
from .surfaces import main_axes, surfaces_of

_SAMPLE = 30_000
_UP = np.array([0.0, 0, 1])
_NO_GROUND = "it shows no flat ground"

# These are amounts of evidence. A lead is how much more one way up has than another.
_FOR_USUAL_AXIS, _FOR_PRESENT_AXIS = 1.5, 1.0  # each halves at a tilt of 27°
_SLIGHT, _ENOUGH, _SURE = 0.6, 1.3, 2.0
_CLEAR = 4.0  # overrules a file's usual axis; the wall of a corridor can lead by 3.5
_A_PLACE, _LAND = 3.5, 5.0  # as a whole; few cut-out objects have that much
_LEAST_HEADROOM = 2.0  # metres; a lower bare room may be a carton or a book


class UndecidedError(Exception):
    """Its text says why."""


class Found(NamedTuple):
    ground: Plane  # its normal is the capture's up
    is_top_sure: bool


class _Choice(NamedTuple):
    up: np.ndarray
    score: float
    end_lead: float
    has_base: bool
    headroom: float

    @property
    def is_a_place(self) -> bool:
        return bool(self.has_base and self.score > _A_PLACE)

    def is_within(self, degrees: float, direction: np.ndarray) -> bool:
        return bool(self.up @ direction > np.cos(np.radians(degrees)))


def sample_of(splats: Splats) -> Splats:
    """Enough to judge by. At random, because every nth row of a regular grid can be one line."""
    rows = np.sort(np.random.default_rng(0).choice(len(splats), min(len(splats), _SAMPLE), replace=False))
    sample = Splats(splats.position, splats.scale, splats.rotation, splats.opacity, splats.sh[:, :1])[rows]
    return sample[sample.finite_rows()]


def _choices(sample: Splats) -> list[_Choice]:
    if (surfaces := surfaces_of(sample)) is None:
        return []
    choices, axes = [], main_axes(surfaces)
    for axis in axes:
        scores, bases, headroom = evidence(surfaces, axis, axes)
        ends = zip((axis, -axis), scores, scores - scores[::-1], bases, strict=True)
        choices += [_Choice(*end, headroom) for end in ends]
    return choices


def _nearest(direction: np.ndarray, choices: list[_Choice]) -> _Choice:
    return max(choices, key=lambda each: each.up @ direction)


def _axis_lead(best: _Choice, choices: list[_Choice]) -> float:
    return best.score - max(each.score for each in choices if abs(each.up @ best.up) < np.cos(np.radians(STEEPEST)))


def _ground_under(sample: Splats, best: _Choice, choices: list[_Choice]) -> Plane | None:
    turn = upright(best.up)
    points = sample.position @ turn.T
    ground = find_ground(points, sample.opacity, steepest=20)
    if ground is None and best.score > _LAND and _axis_lead(best, choices) > _SURE:
        ground = rough_ground(points[sample.opacity >= np.median(sample.opacity)])
    return ground and Plane(ground.point @ turn, ground.normal @ turn)


def _prior(choice: _Choice, usual: np.ndarray) -> float:
    return max(_FOR_PRESENT_AXIS * choice.up[2] ** 6, _FOR_USUAL_AXIS * (choice.up @ usual) ** 6)


def _is_distinct(best: _Choice, choices: list[_Choice], needed: float) -> bool:
    """Whether the splats alone tell its floor from its walls."""
    return _axis_lead(best, choices) > (_ENOUGH if best.headroom >= _LEAST_HEADROOM else needed)


def ground_of(sample: Splats, usual: np.ndarray) -> Found:
    """Of splats in the world. `usual` is the axis, of either sign, that their file most likely stands on."""
    if not (choices := _choices(sample)):
        raise UndecidedError(_NO_GROUND)
    best = max(choices, key=lambda each: each.score + _prior(each, usual))
    if best.is_within(STEEPEST, -_UP) and best.end_lead < _SLIGHT:
        best = _nearest(-best.up, choices)
    if (ground := _ground_under(sample, best, choices)) is None:
        raise UndecidedError(_NO_GROUND)
    # What is likely can settle a doubt, but hardly overrule what the splats show.
    is_distinct = _is_distinct(best, choices, _SURE)
    if not (is_distinct or _axis_lead(best, choices) + _prior(best, usual) > _ENOUGH):
        raise UndecidedError("its floor cannot be told from its walls")
    is_told = best.is_a_place and (best.end_lead > (_ENOUGH if is_distinct else _CLEAR) or best.headroom)
    if not (is_told or best.is_within(STEEPEST, _UP)):
        raise UndecidedError("nothing shows which side of it is the top")
    return Found(ground, best.end_lead > _SURE)


def standing_axis(sample: Splats, usual: np.ndarray) -> np.ndarray | None:
    """The one of the six axes that a file's splats clearly stand on. None where they do not tell."""
    choices = _choices(sample)
    if not (best := max(choices, key=lambda each: each.score, default=None)):
        return None
    # In doubt it is the usual end of the usual axis, or +X or +Z, since hardly any program writes their opposites.
    if best.up @ (2 * usual + 1) < 0 and best.end_lead < (_SURE if best.is_within(STEEPEST, -usual) else _ENOUGH):
        best = _nearest(-best.up, choices)
    axis = np.sign(best.up) * (np.abs(best.up) == np.abs(best.up).max())
    if not (best.is_a_place and best.is_within(30, axis)):
        return None
    # Only a scanner that knows where gravity points lines the floor up with an axis, and not the walls.
    is_levelled = best.is_within(4, axis) and not _nearest(usual, choices).is_within(4, usual)
    has_top = is_levelled or best.headroom >= _LEAST_HEADROOM or best.end_lead > (_CLEAR if best.headroom else _ENOUGH)
    if not (has_top and _is_distinct(best, choices, _SURE if is_levelled else _CLEAR)):
        return None
    return axis if axis @ usual > 0 or _ground_under(sample, best, choices) else None
