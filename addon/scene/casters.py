"""The meshes and the lights that cast shadows on splats."""

from collections.abc import Collection
from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

from ..data.inventory import Changes, makes_instances
from ..render.shadows.bodies import Meshes
from ..render.shadows.lamps import Lamp
from ..render.triangles import Triangles
from .lamps import lamp_of
from .meshes import MeshCache, is_solid
from .opacity import opacity_of
from .reader import stacked
from .snapshot import Snapshot

_MATRIX_BYTES = 16 * 8
_CLEAR = 0.01  # an opacity that casts nothing
_MAKE_NO_FACES = ("MESH", "LIGHT", "CAMERA", "ARMATURE")  # as instances, unless they instance something


class _Shape(NamedTuple):
    faces: Triangles
    opacity: float


class _Copies(NamedTuple):
    shape: _Shape
    matrices: bytes  # which join far faster than arrays

    @classmethod
    def of(cls, shape: _Shape, matrices: list[Matrix]) -> "_Copies":
        return cls(shape, stacked(matrices).tobytes())


def _joined(copies: Collection[_Copies]) -> Meshes | None:
    if not copies:
        return None
    shapes, matrices = zip(*copies, strict=True)
    kinds = np.repeat(np.arange(len(shapes)), [len(each) // _MATRIX_BYTES for each in matrices])
    faces, opacities = zip(*shapes, strict=True)
    return Meshes(faces, kinds, np.frombuffer(b"".join(matrices)).reshape(-1, 4, 4), np.take(opacities, kinds))


class _Reader(NamedTuple):
    snapshot: Snapshot
    viewport: bpy.types.SpaceView3D | None
    cache: MeshCache
    opacities: dict[bpy.types.Material | None, float]
    override: float | None

    def opacity(self, material: bpy.types.Material | None) -> float:
        if self.override is not None:
            return self.override
        if material not in self.opacities:
            self.opacities[material] = opacity_of(material)
        return self.opacities[material]

    def shows(self, obj: bpy.types.Object) -> bool:
        return self.snapshot.shows(obj.original, self.viewport)

    def shape_of(self, obj: bpy.types.Object, maker: bpy.types.Object, owner: bpy.types.Object) -> _Shape | None:
        """If it casts. A cutter that is shown as wires has no faces in a preview."""
        if not (is_solid(obj) and obj.visible_shadow and owner.visible_shadow and self.shows(owner)):
            return None
        is_wire = obj.display_type in ("WIRE", "BOUNDS") and self.viewport and self.viewport.shading.type != "RENDERED"
        if is_wire or (maker.original.is_property_set("splat_layout") and maker.original.splat_layout.is_surface):
            return None
        # A shape has one opacity, so a window casts its frame and a tumbler its glass.
        opacities = [self.opacity(slot.material) for slot in obj.material_slots]
        while (most := max(opacities, default=self.opacity(None))) > _CLEAR:
            slots = [each > most / 2 for each in opacities]
            faces = self.cache.of(obj, maker, self.snapshot.inventory, self.snapshot.depsgraph.mode, slots)
            if faces.has_faces:
                return _Shape(faces, most)
            opacities = [0.0 if each == most else each for each in opacities or [most]]  # no face has that material
        return None

    def alone(self, obj: bpy.types.Object) -> _Copies | Lamp | None:
        if obj.type == "LIGHT":
            return lamp_of(obj) if self.shows(obj) else None
        shape = self.shape_of(obj, obj, obj)
        return _Copies.of(shape, [obj.matrix_world]) if shape else None


class Casters:
    """Of one view. Python can list instances only all together, so it reads an object alone where that is enough."""

    def __init__(self, cache: MeshCache, override: float | None = None) -> None:
        """`override` is the opacity of a material that replaces all others."""
        self._cache, self._override, self._is_stale, self._has_scene = cache, override, True, False
        self._own: dict[int, _Copies | Lamp | None] = {}  # of each object, by its session_uid
        self._objects: Meshes | None = None
        self._instances: Meshes | None = None
        self._lamps: list[Lamp] = []
        self._instanced_lamps: list[Lamp] = []
        self._alone: dict[int, bpy.types.Object] = {}  # the objects that have no part in those instances
        self._others: set[int] = set()  # the file's other objects
        self._due: set[int] = set()
        self._shown: list[bool] = []
        self._switches: list[tuple[bpy.types.Object, bool, bool]] = []

    def follow(self, changes: Changes) -> None:
        reshaped = (self._alone[uid] for uid in changes.reshaped & self._alone.keys())
        self._is_stale = (
            self._is_stale
            or changes.is_structural
            or changes.has_collections
            or not changes.touched.isdisjoint(self._others)
            or any(obj.type not in _MAKE_NO_FACES or makes_instances(obj) for obj in reshaped)
        )
        self._has_scene |= changes.has_scene
        self._due |= changes.touched & self._alone.keys()

    def current(self, snapshot: Snapshot, viewport: bpy.types.SpaceView3D | None) -> tuple[list[Meshes], list[Lamp]]:
        """Objects and instances come apart, and each stays the same `Meshes` until it changes."""
        reader = _Reader(snapshot, viewport, self._cache, {}, self._override)
        if self._is_stale or self._has_toggled(reader):
            self._is_stale = True  # until it is whole
            self._cache.forget_changed(snapshot.inventory)
            self._walk(reader)
            self._join()
        elif self._due:
            self._cache.forget_changed(snapshot.inventory)
            fresh = {uid: reader.alone(self._alone[uid].evaluated_get(snapshot.depsgraph)) for uid in self._due}
            if any(self._own[uid] != each for uid, each in fresh.items()):
                self._own |= fresh
                self._join()
        self._is_stale, self._has_scene, self._due = False, False, set()
        return [each for each in (self._objects, self._instances) if each], self._lamps

    def _has_toggled(self, reader: _Reader) -> bool:
        """Blender reports no more than the scene when an object is hidden, and nothing when keyframes disable one."""
        if self._has_scene and self._shown != list(map(reader.shows, bpy.data.objects)):
            return True
        return any([obj.hide_viewport, obj.visible_shadow] != before for obj, *before in self._switches)

    def _join(self) -> None:
        self._objects = _joined([each for each in self._own.values() if isinstance(each, _Copies)])
        self._lamps = [each for each in self._own.values() if isinstance(each, Lamp)] + self._instanced_lamps

    def _walk(self, reader: _Reader) -> None:
        self._own, self._alone, self._instanced_lamps = {}, {}, []
        batches: dict[tuple, tuple[_Shape, list[Matrix]] | None] = {}
        involved: set[bpy.types.Object] = set()
        for instance in reader.snapshot.depsgraph.object_instances:
            obj, parent = instance.object, instance.parent
            if not instance.show_self:
                continue
            if not parent:
                uid = obj.original.session_uid
                self._own[uid], self._alone[uid] = reader.alone(obj), obj.original
                continue
            if (kind := (parent, instance.instance_object, obj.data)) not in batches:
                shape = reader.shape_of(obj, instance.instance_object, parent)
                batches[kind] = (shape, []) if shape else None
                if obj.type == "LIGHT" or is_solid(obj):
                    involved |= {parent.original, instance.instance_object.original}
            if batch := batches[kind]:
                batch[1].append(instance.matrix_world.copy())
            elif obj.type == "LIGHT" and reader.shows(parent) and (lamp := lamp_of(obj)):
                self._instanced_lamps.append(lamp)
        self._instances = _joined([_Copies.of(*batch) for batch in batches.values() if batch])
        if reader.viewport:
            objects = bpy.data.objects
            self._alone = {uid: obj for uid, obj in self._alone.items() if obj not in involved}
            self._others = {obj.session_uid for obj in objects} - self._alone.keys()
            self._switches = [(obj, obj.hide_viewport, obj.visible_shadow) for obj in objects if obj.animation_data]
            self._shown = list(map(reader.shows, objects))
            self._cache.forget_deleted()
