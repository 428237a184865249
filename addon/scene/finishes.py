"""What a material can show besides itself. Whatever a texture decides counts as possible."""

from collections.abc import Iterable
from typing import NamedTuple

import bpy

from .shader_graph import Groups, constant_at, has_nodes, output_of, shaders_at

_POLISHED = 0.35  # a roughness, up to which a surface that is no metal shows its surroundings
_MIRRORS = ("BSDF_GLOSSY", "BSDF_ANISOTROPIC", "BSDF_METALLIC", "EEVEE_SPECULAR")


class Finish(NamedTuple):
    reflects: bool = False
    refracts: bool = False
    is_blended: bool = False  # rays pass it unbent

    @classmethod
    def any(cls, finishes: Iterable["Finish"]) -> "Finish":
        return cls(*map(any, zip(*finishes, strict=True)))


def _of_principled(node: bpy.types.Node, groups: Groups) -> Finish:
    def can_be(name: str, low: float = 0, high: float = 1) -> bool:
        value = constant_at(node.inputs[name], groups)
        return value is None or low <= value <= high

    some, not_all = {"low": 0.01}, {"high": 0.99}
    is_polished = can_be("Specular IOR Level", **some) and can_be("Roughness", high=_POLISHED)
    is_coated = can_be("Coat Weight", **some) and can_be("Coat Roughness", high=_POLISHED)
    return Finish(
        reflects=can_be("Metallic", **some) or is_polished or is_coated,
        refracts=can_be("Transmission Weight", **some) and can_be("Metallic", **not_all),
        is_blended=can_be("Alpha", **not_all),
    )


def _of_shader(node: bpy.types.Node, groups: Groups) -> Finish:
    if node.type == "BSDF_PRINCIPLED":
        return _of_principled(node, groups)
    refracts = node.type in ("BSDF_GLASS", "BSDF_REFRACTION")
    return Finish(node.type in (*_MIRRORS, "BSDF_GLASS"), refracts, node.type == "BSDF_TRANSPARENT")


def finish_of(material: bpy.types.Material | None, engine: str) -> Finish:
    if material is None:
        return Finish()
    if not has_nodes(material):
        return Finish(
            reflects=material.metallic > 0 or (material.specular_intensity > 0 and material.roughness <= _POLISHED)
        )
    if not (output := output_of(material, engine)):
        return Finish()
    return Finish.any(_of_shader(*each) for each in shaders_at(output.inputs["Surface"], ()))
