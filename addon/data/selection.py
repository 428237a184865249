"""Which splats of a data block are selected, and which are hidden: two Boolean point attributes."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
import numpy as np

from . import attributes, datablock
from .attributes import Points
from .extension import session

SELECTED, HIDDEN = "splat_selected", "splat_hidden"  # with no dot, or nodes could not read them


def flags_of(data: Points, name: str) -> np.ndarray:
    """Nodes and scripts may have stored it as numbers."""
    if attributes.count(data) and any(attributes.has(data, name, kind) for kind in ("BOOLEAN", "INT", "FLOAT")):
        return attributes.read(data, name) > 0
    return np.zeros(attributes.count(data), bool)


def _stored(obj: bpy.types.Object, name: str) -> np.ndarray:
    with datablock.temporary_mesh(obj) as mesh:  # which leaves the array shared with the undo steps
        return flags_of(mesh, name)


def hidden_of(obj: bpy.types.Object) -> np.ndarray:
    """A bool for each stored row."""
    return _stored(obj, HIDDEN)


def selection_of(obj: bpy.types.Object) -> np.ndarray:
    """A bool for each stored row. A hidden splat is never selected."""
    return _stored(obj, SELECTED) & ~hidden_of(obj)


def check_markable(obj: bpy.types.Object) -> None:
    datablock.check_editable(obj)
    if obj.data.is_editmode:
        raise datablock.SplatDataError("it is in Edit Mode")


def _write(obj: bpy.types.Object, flags: dict[str, np.ndarray]) -> None:
    check_markable(obj)
    mesh = obj.data
    if changed := {name: mask for name, mask in flags.items() if not np.array_equal(mask, _stored(obj, name))}:
        with session().inventory.keeping_splats(mesh):
            for name, mask in changed.items():
                attributes.write(mesh, name, "BOOLEAN", mask)
    session().inventory.marks_revision = object()  # also to end a stroke's preview
    session().viewports.redraw()


def select(obj: bpy.types.Object, mask: np.ndarray) -> None:
    """These rows and no others, but for the hidden ones. It evaluates the view layer."""
    datablock.check_embedded(obj)
    _write(obj, {SELECTED: mask & ~hidden_of(obj)})


def hide(obj: bpy.types.Object, mask: np.ndarray) -> None:
    """These rows as well."""
    _write(obj, {HIDDEN: hidden_of(obj) | mask, SELECTED: selection_of(obj) & ~mask})


@contextmanager
def hidden_for_now(obj: bpy.types.Object) -> Iterator[None]:
    """The selected rows."""
    mesh, hidden, had_attribute = obj.data, hidden_of(obj), HIDDEN in obj.data.attributes
    _write(obj, {HIDDEN: hidden | selection_of(obj)})
    try:
        yield
    finally:
        _write(obj, {HIDDEN: hidden})
        if not had_attribute and HIDDEN in mesh.attributes:
            with session().inventory.keeping_splats(mesh):
                mesh.attributes.remove(mesh.attributes[HIDDEN])


def reveal(obj: bpy.types.Object, selects: bool) -> None:
    hidden = hidden_of(obj)
    _write(obj, {HIDDEN: np.zeros_like(hidden), SELECTED: selection_of(obj) | (hidden & selects)})
