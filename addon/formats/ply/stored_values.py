"""Whether a PLY holds its scales and opacities as they are trained or as they are drawn. Its header seldom says."""

from typing import NamedTuple

import numpy as np

from ...core.splats import Splats, blocks
from ...core.transforms import thinned
from ..common.activation import MAX_LOGIT
from .properties import Layout

SAMPLE_SIZE = 4096
ENOUGH = 32  # different values; at most about one trained logit in three lies within 0..1
FEWEST_FOR_A_RADIUS = 8
SMALL = 0.25  # with a median below this, logarithms would make half the splats 1 to 1.3 units wide, and none less
OPAQUE = (100, 255, 65535)  # in the ranges that people count opacity in


class Activated(NamedTuple):
    scale: bool = False
    opacity: bool = False
    notes: tuple[str, ...] = ()


def find_opaque(splats: Splats, usable: np.ndarray) -> int | None:
    """The value of a fully opaque splat, where the opacities are counted up to more than 1."""
    if not (usable.any() and _all_within(splats.opacity[:, None], usable, 0, OPAQUE[-1])):
        return None
    highest, opacities = splats.opacity[usable].max(), splats.opacity[thinned(np.flatnonzero(usable), SAMPLE_SIZE)]
    opaque = next(value for value in OPAQUE if value >= highest)
    # As logits, all these would be the same: fully opaque.
    beyond = opacities[opacities > MAX_LOGIT]
    is_spread = len(beyond) > len(opacities) / 4 and len(np.unique(beyond)) >= ENOUGH / 4
    return opaque if is_spread and highest > opaque / 2 else None


def find_activated(splats: Splats, usable: np.ndarray, layout: Layout) -> Activated:
    """Of values as they are stored. In doubt they count as trained, which is how other programs take them."""
    scale = splats.scale[:, : layout.axes]
    may_be_sizes = _all_within(scale, usable, 0, np.inf)
    may_be_opacities = not layout.is_opacity_linear and _all_within(splats.opacity[:, None], usable, 0, 1)
    if not (may_be_sizes or may_be_opacities) or not usable.any():
        return Activated()

    rows = thinned(np.flatnonzero(usable), SAMPLE_SIZE)
    is_large = len(rows) >= ENOUGH
    are_sizes = may_be_sizes and _fit_only_as_sizes(scale[rows], splats.position[rows])
    # As logarithms and logits, these would all be splats larger than a unit and 50 to 73% opaque.
    if may_be_opacities and (are_sizes or _all_within(scale, usable, np.finfo(np.float32).smallest_subnormal, np.inf)):
        return Activated(True, True, ("scales and opacities already activated",))
    # Every trained capture has faint splats, whereas test scenes draw their logits from 0.5 to 1.
    opacities = np.unique(splats.opacity[rows])
    are_opacities = may_be_opacities and len(opacities) >= ENOUGH and bool(opacities[0] < 0.5)
    notes = {
        "scales already activated": are_sizes,
        "opacities already activated": are_opacities,
        "scales taken as logarithms, though none is negative and they may be sizes": (
            may_be_sizes and is_large and not are_sizes and _could_be_sizes(scale[rows], splats.position[rows])
        ),
        "opacities taken as logits, though all are within 0..1 and may be activated": (
            may_be_opacities and is_large and not are_opacities and opacities.any()
        ),
    }
    return Activated(are_sizes, are_opacities, tuple(note for note, applies in notes.items() if applies))


def _all_within(values: np.ndarray, usable: np.ndarray, low: float | np.floating, high: float) -> bool:
    """An ordinary file fails in its first block."""
    return not any(
        (((values[rows] < low) | (values[rows] > high)).any(axis=1) & usable[rows]).any()
        for rows in blocks(len(usable))
    )


def _radius(position: np.ndarray) -> float:
    return float(np.median(np.linalg.norm(position - np.median(position, axis=0).astype(np.float64), axis=1)))


def _could_be_sizes(scale: np.ndarray, position: np.ndarray) -> bool:
    return len(scale) >= FEWEST_FOR_A_RADIUS and bool(0 < np.median(scale) < _radius(position) / 4)


def _fit_only_as_sizes(scale: np.ndarray, position: np.ndarray) -> bool:
    """A survey's splats may all be larger than a unit, so positive values alone prove nothing."""
    if not _could_be_sizes(scale, position):
        return False
    low, middle, high = np.quantile(scale, [0.05, 0.5, 0.95]).astype(np.float64)
    radius = _radius(position)
    would_fill_the_cloud = np.exp(middle) > radius or np.exp(high) > 10 * radius
    # Sizes crowd against zero and have a long tail. Their logarithms spread evenly, and would cross zero.
    crowd_against_zero = middle < SMALL or (low < middle / 2 and high - middle > 2 * (middle - low))
    return bool(would_fill_the_cloud or (crowd_against_zero and len(np.unique(scale)) >= ENOUGH))
