"""Which of the splats that a placement shows are selected or hidden. A change to those reads nothing else."""

import bpy
import numpy as np

from ..data import attributes, datablock, selection
from ..data.inventory import Inventory
from ..render.store.marks import HIDDEN, SELECTED, Marks
from .placement import GeometryKey, Placement
from .snapshot import Snapshot


def as_shown(snapshot: Snapshot, source: bpy.types.Object, maker: bpy.types.Object, column: np.ndarray) -> np.ndarray:
    """A value for each point of `source`, without those that the crops of other captures take from its nodes."""
    if not snapshot.inventory.lenders_of(maker):
        return column
    return snapshot.restyled(datablock.read_object(source, 0, {"column": column}), source, maker).extras["column"]


def _flags_of(snapshot: Snapshot, source: bpy.types.Object, maker: bpy.types.Object) -> np.ndarray | None:
    if not any(attributes.named(source.data, name) for name in (selection.SELECTED, selection.HIDDEN)):
        return None
    with datablock.points_of(source) as data:
        is_selected, is_hidden = (selection.flags_of(data, name) for name in (selection.SELECTED, selection.HIDDEN))
    flags = (is_selected & ~is_hidden) * np.uint8(SELECTED) | is_hidden * np.uint8(HIDDEN)
    return as_shown(snapshot, source, maker, flags) if flags.any() else None


class MarkCache:
    def __init__(self) -> None:
        self._known: dict[GeometryKey, tuple[object, Marks | None]] = {}  # with the revision that they were read at

    def of(self, snapshot: Snapshot, placement: Placement) -> Marks | None:
        """None where no splat has a mark."""
        if placement.excerpt:
            return None
        inventory = snapshot.inventory
        revision, marks = self._known.get(placement.key, (None, None))
        if revision is inventory.marks_revision:
            return marks
        (flags,) = [_flags_of(snapshot, source, each.maker) for each, source in snapshot.sources([placement])] or [None]
        if marks and flags is not None:
            marks.become(flags)
        else:
            marks = None if flags is None else Marks(flags)
        self._known[placement.key] = inventory.marks_revision, marks
        return marks

    def for_preview(self, snapshot: Snapshot, placement: Placement, count: int) -> Marks:
        """What a stroke does to them shows at once, and lasts until the inventory's `marks_revision` changes."""
        marks = self.of(snapshot, placement) or Marks(np.zeros(count, np.uint8))
        self._known[placement.key] = snapshot.inventory.marks_revision, marks
        return marks

    def forget_changed(self, inventory: Inventory) -> None:
        self._known = {key: known for key, known in self._known.items() if key.is_current(inventory)}

    def clear(self) -> None:
        self._known.clear()
