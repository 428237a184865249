"""Describes a capture as a USD layer with one ParticleField3DGaussianSplat."""

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from ...core import parallel
from ...core.capture import Capture
from ...core.splats import Splats, blocks
from ...core.transforms import bounding_box
from ..common.commented import comments_of
from ..common.interleaving import by_splat
from ..common.libraries import require
from .field import ANTIALIASED_KEY, COEFFICIENTS, DEGREE
from .scene import FIELD_TYPE

PRIM = "Splats"
_REACH = 3  # standard deviations of a splat that lie within the extent


class Column(NamedTuple):
    name: str
    type_name: str
    values: Callable[[Splats], np.ndarray]

    def rows(self, splats: Splats) -> np.ndarray:
        return np.ascontiguousarray(self.values(splats), "<f4")

    def array(self, splats: Splats) -> Any:
        return require("pxr.Sdf").ValueTypeNames.Find(self.type_name).type.pythonClass.FromNumpy(self.rows(splats))


COLUMNS = (
    Column("positions", "point3f[]", lambda splats: splats.position),
    Column("scales", "float3[]", lambda splats: splats.scale),
    Column("orientations", "quatf[]", lambda splats: np.roll(splats.rotation, -1, axis=1)),  # pxr keeps w last
    Column("opacities", "float[]", lambda splats: splats.opacity),
    Column(COEFFICIENTS, "float3[]", lambda splats: by_splat(splats.sh).reshape(-1, 3)),
)


def values_per_splat(degree: int) -> int:
    return sum(column.values(Splats.zeros(1, degree)).size for column in COLUMNS)


def empty_layer(capture: Capture) -> Any:
    """With everything but the values of the `COLUMNS`."""
    sdf, splats = require("pxr.Sdf"), capture.splats
    layer = sdf.Layer.CreateAnonymous(".usdc")
    prim = sdf.PrimSpec(layer, PRIM, sdf.SpecifierDef, FIELD_TYPE)
    layer.defaultPrim = PRIM
    require("pxr.UsdGeom")  # which declares these two
    layer.pseudoRoot.SetInfo("upAxis", "Z")
    layer.pseudoRoot.SetInfo("metersPerUnit", 1.0)
    if comments := comments_of(capture):
        layer.customLayerData = {"copyright": "\n".join(comments)}
    if capture.antialiased:
        prim.customData[ANTIALIASED_KEY] = True

    def add(name: str, type_name: str, value: object, variability: Any = sdf.VariabilityVarying) -> Any:
        attribute = sdf.AttributeSpec(prim, name, sdf.ValueTypeNames.Find(type_name), variability)
        attribute.default = value
        return attribute

    added = {column.name: add(column.name, column.type_name, column.array(splats[:0])) for column in COLUMNS}
    added[COEFFICIENTS].SetInfo("elementSize", splats.sh.shape[1])
    added[COEFFICIENTS].SetInfo("interpolation", "vertex")
    add(DEGREE, "int", splats.degree, sdf.VariabilityUniform)
    add("extent", "float3[]", require("pxr.Vt").Vec3fArray.FromNumpy(_extent(splats)))
    if any(capture.offset):
        add("xformOp:translate", "double3", require("pxr.Gf").Vec3d(*map(float, capture.offset)))
        add("xformOpOrder", "token[]", ["xformOp:translate"], sdf.VariabilityUniform)
    return layer


def _extent(splats: Splats) -> np.ndarray:
    def corners(rows: slice) -> tuple[list[float], list[float]]:
        reach, axes = _REACH * reduce(np.maximum, splats.scale[rows].T), splats.position[rows].T
        return [(axis - reach).min() for axis in axes], [(axis + reach).max() for axis in axes]

    return bounding_box(np.concatenate(parallel.each(corners, list(blocks(len(splats), 65536))), dtype=np.float32))
