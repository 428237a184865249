"""Chooses the space in which the cameras belong to the splats, and says how sure that is."""

from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from ...core.photos import Basis, Shoot, Space
from ...core.transforms import bulk_box, moved, thinned
from .overlap import Cloud, Overlap
from .rivals import winner
from .sight import Sight, sight

_ENOUGH = 100  # points or splats, to judge by
_MOST_POINTS = 20_000
_WHOLE, _PARTIAL = 0.7, 0.6  # of `Sight.wholeness`
_TURNED = "turned to the capture's axes"
_SIGNED = (
    np.diag([*signs, 1.0])[[*order, 3]] for order in permutations(range(3)) for signs in product((1, -1), repeat=3)
)
# Converting splats to another format often changes their axes. The first turn is none.
_TURNS = [turn for turn in _SIGNED if np.linalg.det(turn) > 0]
# To +Y up: from -Y up as SPZ and as splat-transform's GLB do it, and from +Z up.
_USUAL_TURNS = [np.diag([1.0, -1, -1, 1]), np.diag([-1.0, -1, 1, 1]), np.diag([1.0, -1, 1, 1])[[0, 2, 1, 3]]]


class Target(NamedTuple):
    """A capture, in its file's axes."""

    positions: np.ndarray
    offset: np.ndarray  # taken off its survey coordinates
    is_from_nerfstudio: bool
    colours: np.ndarray | None = None


class Match(NamedTuple):
    matrix: np.ndarray  # from the photos' coordinates to the target's
    notes: list[str]
    doubt: str = ""  # why the cameras may be in the wrong place


def match(shoot: Shoot, target: Target) -> Match:
    rows = np.isfinite(target.positions).all(axis=1)
    colours = None if target.colours is None else target.colours[rows]
    target = target._replace(positions=target.positions[rows], colours=colours)
    matcher, expected = _Matcher(shoot, target), _expected(shoot.spaces, target.is_from_nerfstudio)
    if len(target.positions) < _ENOUGH:
        return matcher.placed(expected[0], note="too few splats to check them against")
    if len(shoot.points) < _ENOUGH or _is_random(shoot.points):
        return matcher.by_sight(expected)
    # That a run lies nearby is too little to move the cameras by, unless the capture says that it came from one.
    fallback = expected[0] if target.is_from_nerfstudio else expected[-1]
    return matcher.by_points(expected) or matcher.placed(fallback)._replace(
        doubt="their sparse points do not fit its splats. It is of another scene, or was moved before its import"
    )


def _expected(spaces: list[Space], is_from_nerfstudio: bool) -> list[Space]:
    """What the files alone suggest, the likeliest first."""
    stated, runs, recomputed, in_file = (
        [space for space in spaces if space.basis is basis]
        for basis in (Basis.STATED, Basis.RUN, Basis.NERFSTUDIO, Basis.FILE)
    )
    if stated:
        return stated
    if is_from_nerfstudio:
        return runs or recomputed + in_file
    return [run for run in runs if not np.allclose(run.matrix, np.eye(4))] + in_file


def _is_random(points: np.ndarray) -> bool:
    """Without triangulated points, trainers start from a box that is evenly filled."""
    marks = np.quantile(thinned(points, _MOST_POINTS), np.linspace(0, 1, 6), axis=0)
    return bool((np.abs(np.diff(marks, axis=0) - np.ptp(marks, axis=0) / 5) <= np.ptp(marks, axis=0) / 30).all())


class _Matcher:
    def __init__(self, shoot: Shoot, target: Target) -> None:
        self._shoot, self._target = shoot, target
        self._centre = np.mean([photo.position for photo in shoot.photos], axis=0)

    def placed(self, space: Space, turn: np.ndarray = _TURNS[0], note: str = "") -> Match:
        matrix = turn @ space.matrix
        centre = moved(self._centre, matrix)
        if np.abs(centre - self._target.offset).sum() < np.abs(centre).sum():  # or else they are local already
            matrix[:3, 3] -= self._target.offset
        return Match(matrix, [text for text in (space.note, _TURNED * (turn is not _TURNS[0]), note) if text])

    def by_points(self, expected: list[Space]) -> Match | None:
        shoot, target = self._shoot, self._target
        colours = None if shoot.colours is None else thinned(shoot.colours, _MOST_POINTS)
        overlap = Overlap(Cloud(target.positions, target.colours), Cloud(thinned(shoot.points, _MOST_POINTS), colours))
        spaces = expected + [space for space in shoot.spaces if all(space is not one for one in expected)]
        tried = [
            self.placed(space, turn, "their sparse points fit the splats") for turn, space in product(_TURNS, spaces)
        ]
        index = winner(overlap, [each.matrix for each in tried], len(expected))
        return None if index is None else tried[index]

    def by_sight(self, expected: list[Space]) -> Match:
        sample = thinned(self._target.positions, 4000).astype(np.float64)
        low, high = bulk_box(sample)
        body = sample[((sample >= low) & (sample <= high)).all(axis=1)]
        photos = self._shoot.photos[:: len(self._shoot.photos) // 150 + 1]

        def seen_from(placed: Match) -> Sight:
            return sight([photo.moved(placed.matrix) for photo in photos], body)

        likely = [(space, seen_from(self.placed(space))) for space in expected]
        plausible = [(space, seen) for space, seen in likely if seen.is_plausible]
        space, seen = (plausible or likely)[0]
        turned = (seen_from(self.placed(space, turn)) for turn in _USUAL_TURNS)
        if (not seen.is_plausible or seen.wholeness < _PARTIAL) and any(_is_better(other, seen) for other in turned):
            return self.placed(space)._replace(doubt="its axes seem changed, and no sparse points tell how")
        normalised = (self.placed(other) for other in self._shoot.spaces if other.basis is Basis.NERFSTUDIO)
        if not plausible:
            doubt = "they do not look at it. It is of another scene, or its trainer moved it"
        elif len(plausible) > 1:
            doubt = "no sparse points tell which Nerfstudio run, if any, made it. Choose that run's folder"
        elif space.basis is Basis.FILE and any(
            seen_from(other).wholeness > max(_WHOLE, 2 * seen.wholeness) for other in normalised
        ):
            doubt = "it fills little of their pictures. If Nerfstudio trained it, choose that run's folder"
        else:
            return self.placed(space, note="they look at the capture, but no sparse points confirm their place")
        return self.placed(space)._replace(doubt=doubt)


def _is_better(turned: Sight, seen: Sight) -> bool:
    if not seen.is_plausible:
        return min(turned.seen, turned.seeing) > 0.9
    # A crop also empties the pictures, but leaves no splat unseen.
    return turned.wholeness > _WHOLE and turned.seen > seen.seen + 0.1
