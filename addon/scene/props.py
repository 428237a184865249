"""The meshes and volumes that a render's camera sees."""

from collections import defaultdict
from dataclasses import dataclass
from enum import Enum, auto

import bpy
import numpy as np
from mathutils import Matrix

from ..core.transforms import box_corners
from ..render.triangles import Triangles
from .finishes import finish_of
from .meshes import MeshCache, is_solid
from .reader import stacked
from .shader_graph import output_of, override_of, shaders_at
from .snapshot import Snapshot

_BOX_FACES = np.array([(0, a, a | b, 7, 7 ^ a, 7 ^ (a | b)) for a in (1, 2, 4) for b in (1, 2, 4) if a != b])


class Kind(Enum):
    SURFACE = auto()
    HOLDOUT = auto()  # wherever the engine does not shade it
    MATTE = auto()  # a holdout that may be clear in places, which only the engine can tell
    VOLUME = auto()  # its triangles only hold it


@dataclass(frozen=True, eq=False)
class Prop:
    """The faces of one kind in an object, or in all its instances of one mesh."""

    shape: Triangles
    matrices: np.ndarray  # (copies, 4, 4), to world space
    kind: Kind
    materials: tuple[bpy.types.Material, ...]  # the originals

    def signature(self) -> tuple:
        """A Volume object's box is made anew each time."""
        return self.shape.box.tobytes() if self.kind == Kind.VOLUME else self.shape, self.matrices.tobytes()

    @property
    def corners(self) -> np.ndarray:
        """(copies, 8, 3), of its box in the world."""
        return box_corners(self.shape.box) @ self.matrices[:, :3, :3].transpose(0, 2, 1) + self.matrices[:, None, :3, 3]


def _kind_of(material: bpy.types.Material | None, engine: str) -> Kind:
    if not (output := output_of(material, engine)):
        return Kind.SURFACE
    if (surface := output.inputs["Surface"]).is_linked:
        if all(node.type != "HOLDOUT" for node, _ in shaders_at(surface, ())):
            return Kind.SURFACE
        return Kind.MATTE if finish_of(material, engine).is_blended else Kind.HOLDOUT
    return Kind.VOLUME if output.inputs["Volume"].is_linked else Kind.SURFACE


def _is_seen(obj: bpy.types.Object, owner: bpy.types.Object, layer: bpy.types.ViewLayer, engine: str) -> bool:
    if engine == "BLENDER_WORKBENCH":  # it knows nothing of rays
        return True
    is_catcher = engine == "CYCLES" and (obj.is_shadow_catcher or owner.is_shadow_catcher)
    is_indirect = owner.original.indirect_only_get(view_layer=layer)
    return obj.visible_camera and owner.visible_camera and not is_catcher and not is_indirect


def _parts(
    instance: bpy.types.DepsgraphObjectInstance, snapshot: Snapshot, cache: MeshCache, engine: str
) -> list[tuple[Triangles, Kind, tuple]]:
    obj, owner, layer = instance.object, instance.parent or instance.object, snapshot.depsgraph.view_layer
    if not (obj.type == "VOLUME" or is_solid(obj)) or not _is_seen(obj, owner, layer, engine):
        return []
    override = override_of(layer, engine)
    materials = [override or (slot.material and slot.material.original) for slot in obj.material_slots] or [override]
    if obj.type == "VOLUME":
        box = np.sort(np.array(obj.bound_box), axis=0)[[0, -1]]
        return [(Triangles(box_corners(box), _BOX_FACES.reshape(-1, 3)), Kind.VOLUME, ())]
    if engine == "BLENDER_WORKBENCH":
        kinds = [Kind.SURFACE] * len(materials)
    elif obj.is_holdout or owner.original.holdout_get(view_layer=layer):
        kinds, materials = [Kind.HOLDOUT] * len(materials), [None] * len(materials)
    else:
        kinds = [_kind_of(material, engine) for material in materials]
    maker, parts = instance.instance_object or obj, []
    for kind in dict.fromkeys(kinds):
        slots = [each == kind for each in kinds]
        used = tuple(material for material, is_used in zip(materials, slots, strict=True) if is_used and material)
        parts.append((cache.of(obj, maker, snapshot.inventory, "RENDER", slots), kind, used))
    return [part for part in parts if part[0].has_faces]


def props_of(snapshot: Snapshot, cache: MeshCache, engine: str) -> list[Prop]:
    """As this engine shows them."""
    parts: dict[tuple, list[tuple[Triangles, Kind, tuple]]] = {}
    matrices: dict[tuple, list[Matrix]] = defaultdict(list)
    for instance in snapshot.depsgraph.object_instances:
        if instance.show_self:
            obj = instance.object
            key = (instance.parent, instance.instance_object, obj.data) if instance.parent else (obj,)
            if key not in parts:
                parts[key] = _parts(instance, snapshot, cache, engine)
            if parts[key]:
                matrices[key].append(instance.matrix_world.copy())
    # What the engine tells of mattes includes every holdout.
    has_mattes = any(kind == Kind.MATTE for each in parts.values() for _, kind, _ in each)
    return [
        Prop(shape, stacked(copies), Kind.MATTE if has_mattes and kind == Kind.HOLDOUT else kind, materials)
        for key, copies in matrices.items()
        for shape, kind, materials in parts[key]
    ]
