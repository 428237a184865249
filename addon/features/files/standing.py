"""Chooses the up axis of each file of an import."""

import re
from collections.abc import Sequence

import numpy as np

from ...core.capture import Capture
from ...core.transforms import bulk_box
from ..level.orientation import standing_axis

AXES = {sign + name: np.eye(3)[axis] * int(f"{sign}1") for axis, name in enumerate("XYZ") for sign in ("", "-")}
_USUAL = "as is usual for the format"


def _name(up: Sequence[float]) -> str:
    names = [name for name, axis in AXES.items() if np.allclose(axis, up)]
    return f"{names[0]:+>2}" if names else "({:.2f} {:.2f} {:.2f})".format(*up)


def _are_neighbours(one: Capture, other: Capture) -> bool:
    """As tiles of one site are: they touch, and neither lies within the other."""
    a, b = (bulk_box(each.splats.position) + each.offset for each in (one, other))
    apart, halves = np.abs(a.mean(axis=0) - b.mean(axis=0)), np.array([a[1] - a[0], b[1] - b[0]]) / 2
    return bool((apart < 1.2 * halves.sum(axis=0)).all() and (apart > halves.max(axis=0)).any())


def stand(captures: Sequence[Capture], names: Sequence[str], chosen: str) -> list[str]:
    """Sets the `up` of captures that hold samples of their splats. Returns a phrase on it for each.

    `chosen` is one of AXES, or anything else to go by the files.
    """
    reasons: dict[Capture, str] = {}
    turned = []
    for capture in captures:
        if chosen in AXES:
            capture.up, reasons[capture] = tuple(AXES[chosen]), "as chosen"
        elif capture.states_up:
            reasons[capture] = "as the file states"
        elif (axis := standing_axis(capture.splats, np.array(capture.up))) is not None:
            is_usual = axis @ capture.up > 0
            reasons[capture] = (
                _USUAL if is_usual else f"as the capture stands on it, and not the usual {_name(capture.up)}"
            )
            if not is_usual:
                capture.up = tuple(axis + 0.0)
                turned.append(capture)
    sites = {capture: re.sub(r"[-\d]", "", name) for capture, name in zip(captures, names, strict=True)}
    for tile in turned:  # the list grows as its neighbours follow
        for other in captures:
            if other not in reasons and sites[other] == sites[tile] and _are_neighbours(tile, other):
                other.up, reasons[other] = tile.up, "as for the tile beside it"
                turned.append(other)
    return [f"{_name(capture.up)} is up, {reasons.get(capture, _USUAL)}" for capture in captures]
