"""Keeps something costly that is derived from splats, for as long as an object has those splats."""

from __future__ import annotations

import hashlib
import weakref
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

import bpy

from ..core import parallel
from ..core.splats import Splats
from ..data import datablock
from ..data.datablock import SplatDataError
from .placements import GeometryKey, Placement, placements

T = TypeVar("T")
Holder = tuple[int, str, int]  # the session_uid of a scene, a view layer's name, the session_uid of an object


def _fingerprint(splats: Splats) -> bytes:
    arrays = [values for _, _, values in datablock.columns(splats)]
    return b"".join(parallel.each(lambda values: hashlib.sha1(values, usedforsecurity=False).digest(), arrays))


class GeometryCache(Generic[T]):
    """Blender reports new geometry for much that changes none, such as undo or entering Edit Mode.
    So a report only has the splats read again, and their content decides whether to build again."""

    def __init__(self, build: Callable[[Splats], T], most_bands: int) -> None:
        self._build = build
        self._most_bands = most_bands
        self._by_content: weakref.WeakValueDictionary[bytes, T] = weakref.WeakValueDictionary()
        self._held: dict[Holder, dict[GeometryKey, T]] = {}

    def fork(self) -> GeometryCache[T]:
        """One that shares what has been built, but holds it for a time of its own."""
        other = GeometryCache(self._build, self._most_bands)
        other._by_content = self._by_content
        return other

    def over(self, depsgraph: bpy.types.Depsgraph, problems: dict[str, str]) -> Iterator[tuple[Placement, T]]:
        """Each placement with its value. Unreadable ones go to `problems`, by their object's name."""
        layer = depsgraph.scene.original.session_uid, depsgraph.view_layer.name
        known: dict[GeometryKey, T | None] = {key: value for held in self._held.values() for key, value in held.items()}
        if depsgraph.mode == "RENDER":  # whose changes nobody reports
            known.clear()
        seen: dict[Holder, dict[GeometryKey, T]] = {}
        for placement in placements(depsgraph):
            if placement.key not in known:
                known[placement.key] = None
                try:
                    known[placement.key] = self._value_for(datablock.read_object(placement.evaluated, self._most_bands))
                except SplatDataError as error:
                    problems[placement.evaluated.name] = str(error)
            if (value := known[placement.key]) is not None:
                seen.setdefault((*layer, placement.owner.session_uid), {})[placement.key] = value
                yield placement, value
        # A hidden object keeps its values, so that showing it again is quick.
        self._held = {
            holder: held for holder, held in self._held.items() if all(key.is_current() for key in held)
        } | seen

    def _value_for(self, splats: Splats) -> T | None:
        if not len(splats):
            return None
        fingerprint = _fingerprint(splats)
        value = self._by_content.get(fingerprint)
        if value is None:
            value = self._by_content[fingerprint] = self._build(splats)
        return value

    def forget_deleted(self) -> None:
        if self._held:
            layers = {(scene.session_uid, layer.name) for scene in bpy.data.scenes for layer in scene.view_layers}
            objects = {obj.session_uid for obj in bpy.data.objects if obj.users}
            self._held = {
                holder: held for holder, held in self._held.items() if holder[:2] in layers and holder[2] in objects
            }

    def clear(self) -> None:
        self._held.clear()
        self._by_content.clear()

    def __bool__(self) -> bool:
        return bool(self._held)
