"""Fewer splats that give nearly the same picture.

In each round, neighbours that are each other's cheapest partner pair up, and the cheaper of all those pairs merge.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from . import quaternions
from .clusters import Clusters, Pairs, Space
from .spatial import morton_order
from .splats import ANTIALIASED, Splats, blocks
from .steps import Steps, between, in_rounds

_BATCH = 65536  # clusters that a thread takes at once. None merges with one of another batch
# The share of a round's pairs that merge. It is greater while the goal is far, since most would merge later anyway.
_LEAST_SHARE, _MOST_SHARE, _HASTE = 0.5, 0.9, 1.4


class Decimation(NamedTuple):
    splats: Splats
    leaders: np.ndarray  # rising. For each, the weighty one of its rows that gave it its extra columns


class _Batch(NamedTuple):
    kind: int
    clusters: Clusters
    pairs: Pairs


_Group = list[tuple[_Batch, np.ndarray]]  # batches that become one, each with a mask of its pairs that merge


def _finite_rows(splats: Splats) -> Steps[np.ndarray]:
    masks = yield from in_rounds(Splats.finite_rows, [splats[some] for some in blocks(len(splats), _BATCH)])
    return np.concatenate([np.zeros(0, bool), *masks])


def _neighbourhoods(rows: np.ndarray, kinds: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    for kind in np.flatnonzero(np.bincount(kinds)):
        own = rows[kinds == kind]
        yield from ((kind, some) for some in np.array_split(own, -(-len(own) // _BATCH)))


def _cheapest(batches: list[_Batch], most: int) -> list[np.ndarray]:
    """For each batch, which of its pairs merge."""
    ranks = np.concatenate([batch.pairs.rank for batch in batches])
    share = np.clip(_HASTE * most / sum(len(batch.clusters.leaders) for batch in batches), _LEAST_SHARE, _MOST_SHARE)
    wanted, is_chosen = min(most, int(share * len(ranks)) + 1), np.zeros(len(ranks), bool)
    is_chosen[np.argpartition(ranks, wanted - 1)[:wanted]] = True
    return np.split(is_chosen, np.cumsum([len(batch.pairs.rank) for batch in batches])[:-1])


def _regrouped(batches: list[_Batch], chosen: list[np.ndarray]) -> list[_Group]:
    """Batches that have shrunk join their neighbours."""
    groups: list[_Group] = []
    room = 0
    for batch, is_chosen in zip(batches, chosen, strict=True):
        size = len(batch.clusters.leaders)
        if size > room or batch.kind != groups[-1][0][0].kind:
            groups.append([])
            room = _BATCH
        groups[-1].append((batch, is_chosen))
        room -= size
    return groups


def _round(parents: np.ndarray, turn: np.ndarray | None, group: _Group) -> _Batch:
    """Merges the chosen pairs and, given a turn, finds the next ones."""
    stays = []
    for (_, clusters, pairs), is_chosen in group:
        heavy, light = clusters.merge(pairs.first[is_chosen], pairs.second[is_chosen])
        parents[clusters.leaders[light]] = clusters.leaders[heavy]
        stays.append(np.ones(len(clusters.leaders), bool))
        stays[-1][light] = False
    (kind, clusters, pairs), *others = (batch for batch, _ in group)
    group.clear()  # or the old tables would be held until the round ends
    for other in others:
        clusters = clusters.joined(other.clusters)
    columns = np.flatnonzero(np.concatenate(stays))
    if turn is None:
        return _Batch(kind, clusters.taken(columns), pairs)
    clusters = clusters.along_curve(columns, turn)
    return _Batch(kind, clusters, clusters.pairs())


def _merged(batches: list[_Batch], count: int, parents: np.ndarray) -> Steps[list[Clusters]]:
    """Takes over the list. `parents` gets, for each row that stops leading, the leader that it joined."""
    random = np.random.default_rng(0)
    excess = first_excess = sum(len(batch.clusters.leaders) for batch in batches) - count
    while excess:
        chosen = _cheapest(batches, excess)
        before, excess = excess, excess - sum(map(np.count_nonzero, chosen))
        turn = quaternions.to_matrices(random.normal(size=(1, 4)))[0].astype(np.float32) if excess else None
        groups = _regrouped(batches, chosen)
        batches.clear()
        steps = in_rounds(partial(_round, parents, turn), groups)
        batches = yield from between(1 - before / first_excess, 1 - excess / first_excess, steps)
    return [batch.clusters for batch in batches]


def _roots(parents: np.ndarray) -> Steps[np.ndarray]:
    while not np.array_equal(further := parents.take(parents), parents):
        parents = further
        yield 0.0
    return parents


def _colours(splats: Splats, fewer: Splats, owners: np.ndarray, shares: np.ndarray) -> Steps[list[None]]:
    """Each cluster gets the mean of its splats' SH. Rows without a cluster are owned by one past the last."""

    def average(entry: tuple[int, int]) -> None:
        column = np.s_[:, entry[0], entry[1]]
        fewer.sh[column] = np.bincount(owners, shares * splats.sh[column], len(fewer))[: len(fewer)]

    return in_rounds(average, list(np.ndindex(splats.sh.shape[1:])))


def _assembled(
    splats: Splats, parts: list[Clusters], parents: np.ndarray, masses: np.ndarray, space: Space
) -> Steps[Decimation]:
    is_leader = (parents == np.arange(len(parents))) & (masses > 0)
    leaders = np.flatnonzero(is_leader)
    places = np.full(len(parents), len(leaders))
    places[leaders] = np.arange(len(leaders))
    owners = places.take((yield from _roots(parents)))
    fewer, is_merged = Splats.empty(len(leaders), splats.degree), np.bincount(owners) > 1
    fewer.extras = {name: column[leaders] for name, column in splats.extras.items()}

    def shape(clusters: Clusters) -> None:
        rows = places.take(clusters.leaders)
        merged, alone = np.flatnonzero(is_merged[rows]), rows[~is_merged[rows]]
        clusters.taken(merged).write(fewer, rows[merged], space)
        for name in "position", "scale", "rotation", "opacity":
            fewer.arrays[name][alone] = splats.arrays[name].take(leaders[alone], axis=0)

    yield from between(0.1, 0.5, in_rounds(shape, parts))
    shares = masses / np.maximum(np.bincount(owners, masses), 1e-300).take(owners)
    yield from between(0.5, 1, _colours(splats, fewer, owners, shares))
    return Decimation(fewer, leaders)


def merging(splats: Splats, count: int, apart: tuple[np.ndarray, ...] = ()) -> Steps[Decimation]:
    """`count` splats in the order of their leaders, or all the finite ones if those are fewer.

    Each mask of `apart` parts the splats in two sorts, which merge only if `count` leaves no other way.
    """
    if count < 1:
        raise ValueError("count must be 1 or more")
    is_finite = yield from between(0, 0.03, _finite_rows(splats))
    if len(rows := np.flatnonzero(is_finite)) <= count:
        return Decimation(splats[rows], rows)
    rows = morton_order(splats.position)
    rows, kinds = rows[is_finite.take(rows)], np.zeros(len(splats), np.uint8)
    for mask in (*apart, splats.extras.get(ANTIALIASED, False)):
        kinds = 2 * kinds + np.not_equal(mask, 0).astype(np.uint8)
    kinds = kinds.take(rows)
    kinds *= np.count_nonzero(np.bincount(kinds)) <= count
    space, masses, parents = Space.of(splats, rows), np.zeros(len(splats)), np.arange(len(splats))
    yield 0.08

    def start(neighbourhood: tuple[int, np.ndarray]) -> _Batch:
        kind, own = neighbourhood
        clusters = Clusters.of(splats, own, space)
        masses[own] = clusters.masses
        return _Batch(kind, clusters, clusters.pairs())

    batches = yield from between(0.08, 0.25, in_rounds(start, list(_neighbourhoods(rows, kinds))))
    parts = yield from between(0.25, 0.8, _merged(batches, count, parents))
    return (yield from between(0.8, 1, _assembled(splats, parts, parents, masses, space)))


def decimating(splats: Splats, count: int) -> Steps[Splats]:
    """At most `count` splats. The given ones are not changed, and are the result if they are few enough."""
    return splats if len(splats) <= count else (yield from merging(splats, count)).splats
