"""Where a USD stage shows splat fields."""

from typing import Any, NamedTuple

import numpy as np

from ..common.errors import SplatFileError
from ..common.libraries import require

# Types and attributes go by name, as pxr knows this schema only from 26.03.
FIELD_TYPE = "ParticleField3DGaussianSplat"
MAX_PLACEMENTS = 100_000
MAX_MATRIX_ENTRY = 1e30


class Placement(NamedTuple):
    prim: Any
    matrix: np.ndarray


def first_time(stage: Any) -> Any:
    time_code = require("pxr.Usd").TimeCode
    return time_code(stage.GetStartTimeCode()) if stage.HasAuthoredTimeCodeRange() else time_code.EarliestTime()


def placements(stage: Any, time: Any) -> list[Placement]:
    """Each visible field, once for each of its instances, with its matrix to the world in metres."""
    geometry = require("pxr.UsdGeom")
    # USD's fallback is centimetres, but a converter that states no unit means the capture's own.
    unit = geometry.GetStageMetersPerUnit(stage) if geometry.StageHasAuthoredMetersPerUnit(stage) else 1.0
    if not 0 < unit < MAX_MATRIX_ENTRY:
        raise SplatFileError("its metersPerUnit is invalid")
    to_metres = np.diag([unit, unit, unit, 1])
    found = [Placement(prim, to_metres @ matrix) for prim, matrix in _below(stage.GetPseudoRoot(), np.eye(4), time)]
    for prim, matrix in found:
        if not (np.abs(matrix) < MAX_MATRIX_ENTRY).all():
            raise SplatFileError(f"the transform of {prim.GetPath()} is invalid")
    return found


def _below(parent: Any, matrix: np.ndarray, time: Any) -> list[Placement]:
    usd = require("pxr.Usd")
    found = []
    # Not the default filter, which hides all below an `over`: instancers keep their prototypes there.
    for child in parent.GetFilteredChildren(usd.TraverseInstanceProxies(usd.PrimHasDefiningSpecifier)):
        if child.GetSpecifier() != require("pxr.Sdf").SpecifierClass:
            found += _from(child, matrix, time)
            _check_count(len(found))
    return found


def _from(prim: Any, parent_matrix: np.ndarray, time: Any) -> list[Placement]:
    if not _is_shown(prim, time):
        return []
    transformable = require("pxr.UsdGeom").Xformable(prim)
    matrix = np.array(transformable.GetLocalTransformation(time)).T  # USD multiplies row vectors
    if not transformable.GetResetXformStack():
        matrix = parent_matrix @ matrix
    if prim.GetTypeName() == "PointInstancer":
        return _instances(prim, matrix, time)
    own = [Placement(prim, matrix)] if prim.GetTypeName() == FIELD_TYPE else []
    return own + _below(prim, matrix, time)


def _instances(prim: Any, matrix: np.ndarray, time: Any) -> list[Placement]:
    instancer = require("pxr.UsdGeom").PointInstancer(prim)
    targets = map(prim.GetStage().GetPrimAtPath, instancer.GetPrototypesRel().GetForwardedTargets())
    prototypes = [_from(target, np.eye(4), time) if target else [] for target in targets]
    if not any(prototypes):
        return []
    indices = instancer.GetProtoIndicesAttr().Get(time) or []
    matrices = instancer.ComputeInstanceTransformsAtTime(time, time, instancer.ExcludeProtoXform, instancer.IgnoreMask)
    mask = instancer.ComputeMaskAtTime(time) or [True] * len(indices)
    if not len(indices) == len(matrices) == len(mask):
        raise SplatFileError(f"the instances of {prim.GetPath()} are invalid")
    found = []
    for index, instance, is_shown in zip(indices, matrices, mask, strict=True):
        if is_shown:
            outer = matrix @ np.array(instance).T
            found += [Placement(field, outer @ inner) for field, inner in prototypes[index]]
            _check_count(len(found))
    return found


def _is_shown(prim: Any, time: Any) -> bool:
    visibility, purpose = (prim.GetAttribute(name).Get(time) for name in ("visibility", "purpose"))
    return prim.IsActive() and visibility != "invisible" and purpose not in ("guide", "proxy")


def _check_count(count: int) -> None:
    if count > MAX_PLACEMENTS:
        raise SplatFileError(f"it holds more than {MAX_PLACEMENTS:,} splat fields and instances of them")
