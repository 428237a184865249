"""Copies of one set of splats, as the snapshot holds them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import bpy
import numpy as np

from ..core.appearance import CROP, Appearance
from ..data.datablock import Facts
from ..data.disk import Excerpt
from ..data.inventory import Inventory
from ..render.inputs import copies_of


class GeometryKey(NamedTuple):
    """Equal keys mean equal geometry."""

    source: int  # the session_uid of the mesh, or of the object where its modifiers make the geometry
    revision: object
    part: object  # tells apart the meshes that one object's modifiers make, or is an `Excerpt`

    @classmethod
    def of(cls, maker: bpy.types.Object, part: object, inventory: Inventory, mode: str) -> "GeometryKey":
        """`maker` is the evaluated object that the geometry comes from."""
        original = maker.original
        is_modified = any(each.show_render if mode == "RENDER" else each.show_viewport for each in maker.modifiers)
        is_plain = original.type == "MESH" and not is_modified and not original.data.shape_keys
        source = (original.data if is_plain else original).session_uid
        return cls(source, inventory.revision(source), None if is_plain else part)

    @classmethod
    def of_mesh(cls, mesh: bpy.types.Mesh, inventory: Inventory) -> "GeometryKey":
        """As objects without modifiers show it."""
        return cls(mesh.session_uid, inventory.revision(mesh.session_uid), None)

    def is_current(self, inventory: Inventory) -> bool:
        return self.revision is inventory.revision(self.source)


class Look(NamedTuple):
    appearance: Appearance
    instancer_crops: np.ndarray  # of CROP, in the owner's space
    is_seen_by_camera: bool

    def signature(self) -> tuple:
        crops = self.appearance.crops.tobytes(), self.instancer_crops.tobytes()
        return self.appearance.numbers(), self.appearance.shadows, crops, self.is_seen_by_camera


@dataclass(frozen=True, eq=False)
class Placement:
    """An object's own splats, or all its instances of some. It refers to nothing evaluated, so it can be kept."""

    owner: bpy.types.Object  # which the user selects and hides
    maker: bpy.types.Object  # whose geometry and settings these are
    key: GeometryKey
    facts: Facts
    matrices: np.ndarray  # (copies, 4, 4), to world space
    to_owner: np.ndarray | None  # from world space, for instances only
    look: Look

    @property
    def excerpt(self) -> Excerpt | None:
        """Where its splats are on disk."""
        return self.key.part if isinstance(self.key.part, Excerpt) else None

    @cached_property
    def crops(self) -> np.ndarray:
        """(copies, crops) of CROP, in the splats' own space."""
        own, outer = self.look.appearance.crops, self.look.instancer_crops
        crops = np.empty((len(self.matrices), len(own) + len(outer)), CROP)
        crops[:, : len(own)], crops[:, len(own) :] = own, outer
        if len(outer):
            crops["to_unit"][:, len(own) :] = outer["to_unit"] @ (self.to_owner @ self.matrices)[:, None]
        return crops

    def appearance(self, copy: int) -> Appearance:
        return replace(self.look.appearance, crops=self.crops[copy])

    @cached_property
    def packed(self) -> tuple[bytes, bytes]:
        """Its copies and its crops for the renderer. Bytes join far faster than structured arrays."""
        copies = copies_of(self.matrices, self.appearance(0), self.facts.stretch, self.facts.antialiased)
        return copies.tobytes(), self.crops.tobytes()
