"""Moving one capture onto another."""

import bpy
import numpy as np

from ...core.steps import Steps, between
from ...data.datablock import SplatDataError
from ...data.objects import move, world_matrix
from ...scene.snapshot import snapshot_of
from . import fitting, similarity
from .clouds import Scan


def scan_of(context: bpy.types.Context, obj: bpy.types.Object) -> Scan:
    """As its modifiers and crops leave it."""
    matrix = world_matrix(obj)
    scan = Scan(snapshot_of(context).splats_of(obj, most_bands=0), matrix)
    if not similarity.scale_of(matrix) or not scan.body():
        raise SplatDataError(f"{obj.name} shows no splats, or none that span a space")
    return scan


def by_points(points: np.ndarray, targets: np.ndarray) -> np.ndarray:
    if not (similarity.is_triangle(points) and similarity.is_triangle(targets)):
        raise SplatDataError("the three points lie on one line")
    return similarity.through(points, targets)


def fitted(
    context: bpy.types.Context,
    obj: bpy.types.Object,
    reference: bpy.types.Object,
    clicks: tuple[np.ndarray, np.ndarray] | None = None,
) -> Steps[fitting.Fit]:
    """From three world points on each, or from where they stand. It moves nothing."""
    start = np.eye(4) if clicks is None else by_points(*clicks)
    splats, matrix = scan_of(context, obj)
    yield 0.1
    fixed = scan_of(context, reference)
    yield 0.2
    try:
        fit = yield from between(0.2, 1, fitting.fit(Scan(splats, start @ matrix), fixed, clicks and clicks[1]))
    except fitting.NoFitError:
        where = "at those points" if clicks else "where it stands"
        raise SplatDataError(
            f"it does not overlap {reference.name} {where}, or only by a plain surface such as a floor"
        ) from None
    return fit._replace(motion=fit.motion @ start)


def move_beside(obj: bpy.types.Object, reference: bpy.types.Object, motion: np.ndarray) -> None:
    """Refuses if the reference would come along."""
    before, place = (obj.matrix_basis.copy(), obj.matrix_parent_inverse.copy()), world_matrix(reference)
    move(obj, motion)
    if not np.array_equal(world_matrix(reference), place):
        obj.matrix_basis, obj.matrix_parent_inverse = before
        bpy.context.view_layer.update()
        raise SplatDataError(f"{reference.name} moves with it, as its child or by a constraint")
