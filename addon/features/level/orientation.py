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
_STEEPEST_GROUND = 20  # degrees, from the way up that the splats show
_NO_GROUND = "it shows no flat ground"

# These are amounts of evidence. A lead is how much more one way up has than another.
_FOR_USUAL_AXIS, _FOR_PRESENT_AXIS = 1.5, 0.7  # each halves at a tilt of 27°
_SLIGHT, _FAIR, _GOOD = 0.6, 1.3, 1.8
_CLEAR = 4.0  # the wall of a corridor or a facade can lead by 3, and so can the ceiling of a room's corner
_A_PLACE = 3.5  # as a whole; few cut-out objects have that much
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

    def is_within(self, degrees: float, direction: np.ndarray) -> bool:
        return bool(self.up @ direction > np.cos(np.radians(degrees)))


def sample_of(splats: Splats) -> Splats:
    """Enough to judge by. At random, because every nth row of a regular grid can be one line."""
    rows = np.sort(np.random.default_rng(0).choice(len(splats), min(len(splats), _SAMPLE), replace=False))
    sample = Splats(splats.position, splats.scale, splats.rotation, splats.opacity, splats.sh[:, :1])[rows]
    return sample[sample.finite_rows()]


def solid_centres(sample: Splats) -> np.ndarray:
    return sample.position[sample.opacity >= min(np.median(sample.opacity), 0.2)]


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


def _is_a_place(best: _Choice, choices: list[_Choice]) -> bool:
    return bool(best.has_base and (best.score > _A_PLACE or _axis_lead(best, choices) > _CLEAR))


def _is_a_room(best: _Choice, choices: list[_Choice]) -> bool:
    return best.headroom >= _LEAST_HEADROOM and _axis_lead(best, choices) > _FAIR


def _ground_under(sample: Splats, best: _Choice, choices: list[_Choice]) -> Plane | None:
    turn = upright(best.up)
    points = sample.position @ turn.T
    ground = find_ground(points, sample.opacity, _STEEPEST_GROUND)
    if ground is None and _axis_lead(best, choices) > _CLEAR:
        ground = rough_ground(points[sample.opacity >= np.median(sample.opacity)])
        if ground.normal[2] < np.cos(np.radians(_STEEPEST_GROUND / 2)):  # too little ground shows among the buildings
            ground = Plane(np.array([*ground.point[:2], np.quantile(points[:, 2], 0.02)]), _UP)
    return ground and Plane(ground.point @ turn, ground.normal @ turn)


def _prior(choice: _Choice, usual: np.ndarray) -> float:
    return max(_FOR_PRESENT_AXIS * choice.up[2] ** 6, _FOR_USUAL_AXIS * (choice.up @ usual) ** 6)


def ground_of(sample: Splats, usual: np.ndarray) -> Found:
    """Of splats in the world. `usual` is the axis, of either sign, that their file most likely stands on."""
    if not (choices := _choices(sample)):
        raise UndecidedError(_NO_GROUND)
    likely = [each._replace(score=each.score + _prior(each, usual)) for each in choices]
    likeliest = max(likely, key=lambda each: each.score)
    best = _nearest(likeliest.up, choices)
    if best.is_within(STEEPEST, -_UP) and best.end_lead < _SLIGHT:
        best = _nearest(-best.up, choices)
    if (ground := _ground_under(sample, best, choices)) is None:
        raise UndecidedError(_NO_GROUND)
    if _axis_lead(likeliest, likely) < _GOOD and not _is_a_room(best, choices):
        raise UndecidedError("its floor cannot be told from its walls")
    is_upside_down = best.is_within(STEEPEST, -_UP)
    # A ceiling can pass for a floor, so turning over takes more, unless it is open ground.
    needed = _FAIR if _axis_lead(best, choices) > (1.5 * _CLEAR if is_upside_down else _GOOD) else 0.9 * _CLEAR
    is_told = _is_a_place(best, choices) and (best.end_lead > needed or (best.headroom and not is_upside_down))
    if not (is_told or best.is_within(STEEPEST, _UP)):
        raise UndecidedError("nothing shows which side of it is the top")
    return Found(ground, best.end_lead > (_GOOD if best.is_within(STEEPEST, _UP) else _CLEAR))


def standing_axis(sample: Splats, usual: np.ndarray) -> np.ndarray | None:
    """The one of the six axes that a file's splats clearly stand on. None where they do not tell."""
    choices = _choices(sample)
    if not (best := max(choices, key=lambda each: each.score, default=None)):
        return None
    # In doubt it is the usual end of the usual axis, or +X or +Z, since hardly any program writes their opposites.
    is_upside_down = best.is_within(STEEPEST, -usual)
    if best.up @ (2 * usual + 1) < 0 and best.end_lead < (_CLEAR if is_upside_down else _FAIR):
        best = _nearest(-best.up, choices)
    axis = np.sign(best.up) * (np.abs(best.up) == np.abs(best.up).max())
    if not (_is_a_place(best, choices) and best.is_within(30, axis)):
        return None
    # Only a scanner that knows where gravity points lines the floor up with an axis, and not the walls.
    is_in_line = [np.abs(each.up).max() > np.cos(np.radians(4)) for each in choices]
    is_levelled = best.is_within(4, axis) and sum(is_in_line) == 2
    has_top = is_levelled or best.end_lead > (_CLEAR if best.headroom else _FAIR)
    needed = _GOOD if is_levelled else 0.75 * _CLEAR if axis @ usual else _CLEAR
    if not (_is_a_room(best, choices) or (has_top and _axis_lead(best, choices) > needed)):
        return None
    return axis if axis @ usual > 0 or _ground_under(sample, best, choices) else None
