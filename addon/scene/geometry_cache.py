"""Keeps something costly that is derived from splats, for as long as an object has those splats."""

from __future__ import annotations

import weakref
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar, cast

import bpy

from ..core.splats import Splats
from ..data import datablock
from ..data.disk import Excerpt
from ..data.extension import session
from ..data.inventory import Inventory
from .frame_cache import FrameCache
from .placement import GeometryKey, Placement
from .snapshot import Snapshot

T = TypeVar("T")
Holder = tuple[int, int]  # a depsgraph's address, and an object's session_uid


class GeometryCache(Generic[T]):
    """Blender reports new geometry for much that changes none, such as undo or entering Edit Mode.
    So a report only has the splats read again, and their content decides whether to build again."""

    def __init__(
        self, build: Callable[[Splats, T | None], T], most_bands: int, frames: FrameCache | None = None
    ) -> None:
        """`build` also gets what the same object had before, if anything. `frames` keeps those of sequences longer."""
        self._build, self._most_bands, self._frames = build, most_bands, frames
        self._by_content: weakref.WeakValueDictionary[bytes | Excerpt, T] = weakref.WeakValueDictionary()
        self._held: dict[Holder, dict[GeometryKey, T | str]] = {}  # a text says why there is no value, unless empty

    def fork(self) -> GeometryCache[T]:
        """One that shares what has been built, but holds it for a time of its own, and builds from scratch."""
        other: GeometryCache[T] = GeometryCache(lambda splats, _: self._build(splats, None), self._most_bands)
        other._by_content = self._by_content
        return other

    def of(
        self, snapshot: Snapshot, placements: Sequence[Placement]
    ) -> tuple[dict[T, list[Placement]], dict[str, str]]:
        """The placements of each value, and what is wrong with the unreadable ones, by their object's name."""
        known = {key: value for held in self._held.values() for key, value in held.items()}
        found, problems, address = defaultdict(list), {}, snapshot.depsgraph.as_pointer()
        for each, source in snapshot.sources(each for each in placements if each.key not in known):
            if each.excerpt:
                known[each.key] = self._value_on_disk(each.excerpt, each.maker)
                continue
            before = self._held.get((address, each.owner.session_uid), {}).values()
            earlier = next((one for one in before if not isinstance(one, str)), None)
            known[each.key] = self._value_of(snapshot, source, each.maker, earlier)
        seen: dict[Holder, dict[GeometryKey, T | str]] = defaultdict(dict)
        for each in placements:
            seen[address, each.owner.session_uid][each.key] = value = known[each.key]
            if not isinstance(value, str):
                found[value].append(each)
            elif value:
                problems[each.maker.name] = value
        # A hidden object keeps its values, so that showing it again is quick.
        kept = self._held.items()
        self._held = {holder: held for holder, held in kept if all(key.is_current(snapshot.inventory) for key in held)}
        self._held |= seen
        return found, problems

    def _value_of(
        self, snapshot: Snapshot, source: bpy.types.Object, maker: bpy.types.Object, earlier: T | None
    ) -> T | str:
        try:
            splats = snapshot.restyled(datablock.read_object(source, self._most_bands), source, maker)
        except datablock.SplatDataError as error:
            return str(error)
        if not len(splats):
            return ""
        value = self._by_content.get(fingerprint := datablock.fingerprint(splats))
        if value is None:
            value = self._by_content[fingerprint] = self._build(splats, earlier)
        return value

    def _value_on_disk(self, excerpt: Excerpt, maker: bpy.types.Object) -> T | str:
        if (value := self._by_content.get(excerpt)) is None:
            try:
                splats = session().disk_files.splats_of(excerpt, self._most_bands)
            except datablock.SplatDataError as error:
                return str(error)
            if not len(splats):
                return ""
            value = self._by_content[excerpt] = self._build(splats, None)
        if self._frames and excerpt.is_frame:
            self._frames.keep(excerpt, value, maker.session_uid)
        return value

    def exchange(self, key: GeometryKey, change: Callable[[T], T]) -> None:
        """For an edit whose outcome is known without reading the splats again."""
        holders = [held for held in self._held.values() if not isinstance(held.get(key, ""), str)]
        changed = change(cast(T, holders[0][key])) if holders else ""
        for held in holders:
            held[key] = changed

    def carry_over(self, key: GeometryKey, new_key: GeometryKey, change: Callable[[T], T | None]) -> None:
        """As `exchange`, for an edit that Blender has reported. With None, the splats are read again after all."""
        holders = [held for held in self._held.values() if not isinstance(held.get(key, ""), str)]
        if holders and (changed := change(cast(T, holders[0][key]))) is not None:
            for held in holders:
                del held[key]
                held[new_key] = changed

    def forget_deleted(self, inventory: Inventory) -> None:
        self._held = {holder: held for holder, held in self._held.items() if holder[1] in inventory.carriers}

    def clear(self) -> None:
        self._held.clear()
        self._by_content.clear()

    def __bool__(self) -> bool:
        return bool(self._held)
