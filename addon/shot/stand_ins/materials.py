"""The stand-ins' materials, which also decide which relief a ray sees.

Reliefs of the same splats lie close together, so a ray must see only one. It is chosen by where the ray starts and
where it heads, which are the same at every relief that it crosses.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, reduce

import bpy
import numpy as np
from bpy.types import NodeSocket

from ...data.node_builder import Builder
from . import world
from .optics import Site
from .stage import Stage
from .windows import Window

PLACE = "place"  # the attribute that holds `Relief.places`
_ON_MIRROR = 0.002  # of its size, beyond its thickness


class Ray:
    """Conditions on the ray that has hit, each 0 or 1."""

    def __init__(self, nodes: Builder) -> None:
        self._nodes = nodes
        self._hit, self._path = (nodes.node(f"ShaderNode{kind}").outputs for kind in ("NewGeometry", "LightPath"))

    def _along(self, start: NodeSocket, length: object) -> NodeSocket:
        """So far back from the start."""
        step = self._nodes.vector("SCALE", self._hit["Incoming"], None, None, length)
        return self._nodes.vector("ADD", start, step)

    @cached_property
    def _start(self) -> NodeSocket:
        return self._along(self._hit["Position"], self._path["Ray Length"])

    def _is_above(self, point: NodeSocket, plane: np.ndarray) -> NodeSocket:
        return self._nodes.math("GREATER_THAN", self._nodes.vector("DOT_PRODUCT", point, plane[:3]), -plane[3])

    def all(self, *conditions: NodeSocket) -> NodeSocket:
        return reduce(lambda one, other: self._nodes.math("MULTIPLY", one, other), conditions)

    def no(self, condition: NodeSocket) -> NodeSocket:
        return self._nodes.math("LESS_THAN", condition, 0.5)

    def only_looks(self) -> NodeSocket:
        """It brings no light to a matte surface, as it would by way of glass or a mirror."""
        return self.all(self.no(self._path["Diffuse Depth"]), self.no(self._path["Is Diffuse Ray"]))

    def comes_from(self, site: Site, sites: Sequence[Site]) -> NodeSocket:
        """It starts nearer to that site than to the others, and meets its shell from within."""
        eye, others = site.eye, (other.eye for other in sites if other is not site)
        halfways = (np.append(eye - other, (other - eye) @ (eye + other) / 2) for other in others)
        return self.all(self.no(self._hit["Backfacing"]), *(self._is_above(self._start, each) for each in halfways))

    def stays_in(self, window: Window) -> NodeSocket:
        """Then it cannot miss the window's relief."""
        camera, relief = window.camera, window.relief
        x, y, _, w = camera.projection @ camera.view
        end = self._along(self._start, -float(np.linalg.norm(relief.points - window.props.centres[0], axis=2).max()))
        tests = [self._is_above(end, side) for side in (w + x, w - x, w + y, w - y)]
        tests.append(self._is_above(self._hit["Incoming"], np.append(camera.view[2, :3], 0)))
        if window.mirror is None:
            return self.all(self._path["Is Transmission Ray"], *tests)
        thickness, _, size = window.props.sides[0]
        slack = np.array([0, 0, 0, _ON_MIRROR * size])
        slab = window.mirror + slack + [0, 0, 0, thickness], slack - window.mirror
        return self.all(self._path["Is Reflection Ray"], *tests, *(self._is_above(self._start, each) for each in slab))


def glowing(
    stage: Stage, light: np.ndarray, is_seen: Callable[[Ray], NodeSocket], world_from: float | None
) -> bpy.types.Material:
    """`light` is a premultiplied picture. From that opacity on, the world is painted behind it and no ray passes."""
    material, nodes = stage.material()
    place, shown = nodes.node("ShaderNodeAttribute", attribute_name=PLACE).outputs["Vector"], is_seen(Ray(nodes))
    flat = nodes.vector("DIVIDE", place, nodes.parts(place)[2])
    colour, alpha = nodes.node("ShaderNodeTexImage", flat, image=stage.image(light), extension="EXTEND").outputs
    behind = clear = nodes.add("ShaderNodeBsdfTransparent")
    if world_from is not None:
        is_painted = nodes.math("GREATER_THAN", alpha, world_from)
        behind = nodes.add("ShaderNodeMixShader", is_painted, clear, world.shader_of(stage, nodes))
    through, glow = nodes.add("ShaderNodeMixShader", alpha, behind), nodes.add("ShaderNodeEmission", colour)
    seen = nodes.add("ShaderNodeAddShader", glow, through)
    nodes.node("ShaderNodeOutputMaterial", nodes.add("ShaderNodeMixShader", shown, clear, seen))
    material.cycles.emission_sampling = "NONE"  # type: ignore[attr-defined]
    return material


def holdout(stage: Stage) -> bpy.types.Material:
    material, nodes = stage.material()
    nodes.node("ShaderNodeOutputMaterial", nodes.add("ShaderNodeHoldout"))
    return material
