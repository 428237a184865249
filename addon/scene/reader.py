"""Reads placements and splats from a depsgraph, and keeps nothing."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import TypeVar

import bpy
import numpy as np
from mathutils import Matrix

from ..core.appearance import CROP, Appearance
from ..core.splats import MAX_DEGREE, Splats
from ..data import datablock, disk, properties
from ..data.extension import session
from ..data.inventory import Inventory, makes_instances
from ..data.lenders import Lender, restyled
from .disk_files import Sample
from .placement import GeometryKey, Look, Placement

T = TypeVar("T")


def stacked(matrices: list) -> np.ndarray:
    """(n, 4, 4), far faster than numpy makes it of Blender's matrices."""
    flat = chain.from_iterable
    return np.fromiter(flat(row[:] for row in flat(matrices)), np.float64).reshape(-1, 4, 4)


class Reader:
    def __init__(self, inventory: Inventory, depsgraph: bpy.types.Depsgraph) -> None:
        self.inventory, self.depsgraph = inventory, depsgraph

    def appearance_of(self, obj: bpy.types.Object) -> Appearance:
        return properties.appearance_of(self._evaluated(obj), crops=self._crops_of(obj))

    def splats_of(self, obj: bpy.types.Object, most_bands: int = MAX_DEGREE) -> Splats:
        """In object space, after modifiers and crops."""
        if excerpt := self.excerpt_of(obj):
            splats = session().disk_files.splats_of(excerpt, most_bands)
        else:
            splats = self.read_own(obj, lambda own: self.restyled(datablock.read_object(own, most_bands), own, obj))
        keep = self.appearance_of(obj).kept(splats.position)
        return splats if keep.all() else splats[keep]

    def excerpt_of(self, obj: bpy.types.Object) -> disk.Excerpt | None:
        """None unless it shows splats from disk. Where something acts on their stand-in, reading that says so."""
        mesh = obj.original.data
        if not datablock.is_on_disk(mesh) or mesh.is_editmode:
            return None
        is_plain = GeometryKey.of(self._evaluated(obj), (), self.inventory, self.depsgraph.mode).part is None
        return disk.excerpt_of(obj, self.depsgraph) if is_plain else None

    def sample_on_disk(self, obj: bpy.types.Object) -> Sample | None:
        """None for an embedded capture."""
        is_on_disk = datablock.is_on_disk(obj.data)
        return session().disk_files.sample_of(disk.excerpt_of(obj, self.depsgraph)) if is_on_disk else None

    def read_own(self, obj: bpy.types.Object, read: Callable[[bpy.types.Object], T]) -> T:
        """From the evaluated object or, if its mesh is empty, from a point cloud that its nodes made instead."""
        evaluated = self._evaluated(obj)
        others = () if len(evaluated.data.vertices) or not makes_instances(obj) else self._batches()
        own = (each.object for each, _ in others if each.parent == each.instance_object == evaluated)
        found = [read(one) for one in own if one.type == "POINTCLOUD" and one.matrix_world == evaluated.matrix_world]
        return found[0] if found else read(evaluated)

    def restyled(self, splats: Splats, source: bpy.types.Object, maker: bpy.types.Object) -> Splats:
        """Those that the maker's nodes took from other captures get the look that they have there."""
        return restyled(splats, source, maker, self._lenders(maker))

    def _is_antialiased(self, maker: bpy.types.Object) -> bool:
        """All that its geometry can come from."""
        captures = filter(datablock.is_splat_object, [maker, *self.inventory.lenders_of(maker)])
        return all(capture.data.splat_layout.antialiased for capture in captures)

    def _lenders(self, maker: bpy.types.Object) -> list[Lender]:
        """Only those whose look differs from the geometry's own."""
        others = self.inventory.lenders_of(maker)
        is_covered = bool(others) and self._is_antialiased(maker)
        found = (Lender.of(obj, self.inventory, self.depsgraph, is_covered) for obj in others)
        return [one for one in found if not one.is_plain]

    def sources(self, placements: Iterable[Placement]) -> Iterator[tuple[Placement, bpy.types.Object]]:
        """For each geometry among them, an object to read it from, which is valid until the next."""
        wanted = {each.key: each for each in sorted(placements, key=lambda each: each.to_owner is None)}
        for each in [each for each in wanted.values() if each.to_owner is None or each.excerpt]:
            yield wanted.pop(each.key), self._evaluated(each.maker)
        for instance, _ in self._batches() if wanted else ():  # to the end, or Blender 4 leaks its list of instances
            if first := wanted.pop(self._key(instance.instance_object, instance), None):
                yield first, instance.object

    def _evaluated(self, obj: bpy.types.Object) -> bpy.types.Object:
        return obj.evaluated_get(self.depsgraph)

    def _crops_of(self, obj: bpy.types.Object) -> np.ndarray:
        return self.inventory.crop_rows(obj, self.depsgraph)

    def _key(self, maker: bpy.types.Object, instance: bpy.types.DepsgraphObjectInstance | None) -> GeometryKey:
        """Not by the mesh's address, which Blender may change without a report."""
        is_own = instance is None or instance.object.data == maker.data
        place = () if instance is None or is_own else (instance.parent.original.session_uid, *instance.persistent_id)
        part = self.depsgraph.as_pointer(), *place, *(one.signature for one in self._lenders(maker.original))
        key = GeometryKey.of(maker, part, self.inventory, self.depsgraph.mode)
        return key._replace(part=self.excerpt_of(maker)) if key.part is None else key

    def _with_current_excerpt(self, each: Placement) -> Placement:
        """Blender reports neither a change on disk, nor what a new frame means for an object with no animation."""
        excerpt = self.excerpt_of(each.maker)
        return each if excerpt == each.excerpt else replace(each, key=each.key._replace(part=excerpt))

    def _look(self, owner: bpy.types.Object, maker: bpy.types.Object, is_instance: bool) -> Look:
        appearance, outer = self.appearance_of(maker), np.zeros(0, CROP)
        if is_instance:
            outer = self._crops_of(owner)
            appearance = replace(appearance, crops=outer[:0]) if maker == owner else appearance
        return Look(appearance, outer, self._evaluated(owner).visible_camera and self._evaluated(maker).visible_camera)

    def _restyled(self, each: Placement) -> Placement:
        look = self._look(each.owner, each.maker, is_instance=True)
        return each if look.signature() == each.look.signature() else replace(each, look=look)

    def _placed(self, maker: bpy.types.Object, instance: bpy.types.DepsgraphObjectInstance | None = None) -> Placement:
        """The settings are the evaluated maker's: reading an instance's own leaks memory."""
        obj, parent = (instance.object, instance.parent) if instance else (maker, None)
        facts = datablock.facts_shown_by(obj)
        if self.inventory.lenders_of(maker.original) and not datablock.is_splat_object(maker.original):
            facts = facts._replace(antialiased=self._is_antialiased(maker.original))
        owner, matrices = (parent or maker).original, np.array([obj.matrix_world], float)
        to_owner = np.array(parent.matrix_world.inverted_safe(), float) if parent else None
        look = self._look(owner, maker.original, parent is not None)
        return Placement(owner, maker.original, self._key(maker, instance), facts, matrices, to_owner, look)

    def _own(self, obj: bpy.types.Object) -> Placement | None:
        is_shown = obj.show_instancer_for_render if self.depsgraph.mode == "RENDER" else obj.show_instancer_for_viewport
        is_shown = is_shown or not (obj.is_instancer or obj.particle_systems)
        return self._placed(obj) if is_shown and datablock.shows_splats(obj.data) else None

    def _batches(self) -> Iterator[tuple[bpy.types.DepsgraphObjectInstance, list]]:
        """The first of each owner's instances of some splats, and a list that gathers all their matrices."""
        carriers = self.inventory.carriers
        owners = {self._evaluated(obj) for obj in carriers.values()}
        batches: dict[tuple, list | None] = {}
        for instance in self.depsgraph.object_instances:
            if (parent := instance.parent) in owners and instance.show_self:
                _, maker, data = kind = parent, instance.instance_object, instance.object.data
                if kind not in batches:
                    batches[kind] = None
                    if datablock.shows_splats(data) and maker.original.session_uid in carriers:
                        batches[kind] = matrices = list[Matrix]()
                        yield instance, matrices
                if (batch := batches[kind]) is not None:
                    batch.append(instance.matrix_world.copy())

    def _walk(self) -> list[Placement]:
        if self.depsgraph.mode != "RENDER" and not any(map(makes_instances, self.inventory.carriers.values())):
            return []
        found = [(self._placed(one.instance_object, one), batch) for one, batch in self._batches()]
        return [replace(each, matrices=stacked(batch)) for each, batch in found]
