"""A stroke of paint. It shows on a twin of the upload, and the data block is written once, at its end."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core.splats import Splats
from ...data import attributes, datablock, selection
from ...data.extension import session
from ...render.routes import Part as Pass
from ...render.routes import works
from ...render.store.upload import Upload
from ...scene.placement import GeometryKey
from ..select.parts import Part
from ..select.sight import Sight
from ..select.strokes import Stroke


class Paint(NamedTuple):
    attribute: str  # the DC term, or the opacity
    value: np.ndarray | float
    strength: float
    hardness: float  # the share of the radius within which it does not fade

    def amounts(self, shares: np.ndarray) -> np.ndarray:
        fade = ((1 - shares) / max(1 - self.hardness, 1e-6)).clip(0, 1)
        return (self.strength * fade * fade * (3 - 2 * fade)).astype(np.float32)

    def over(self, values: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        return (values.T * (1 - amounts) + np.multiply.outer(np.float32(self.value), amounts)).T


@dataclass
class _Preview:
    part: Part
    key: GeometryKey
    splats: Splats  # as they were
    before: Upload
    twin: Upload


class PaintStroke(Stroke):
    """A splat takes the most paint that any dab gave it, so the speed of the mouse does not matter."""

    def __init__(self, sight: Sight, paint: Paint, only_selected: bool = False) -> None:
        self._obj, self._paint, self._amounts = sight.obj, paint, np.zeros(len(sight.obj.data.vertices), np.float32)
        self._allowed = selection.selection_of(sight.obj) if only_selected else None
        if self._allowed is not None and not self._allowed.any():
            raise datablock.SplatDataError("no splats are selected, so switch off Only Selected")
        drawing, snapshot, self._previews = session().drawing, sight.snapshot, list[_Preview]()
        parts = {part.placements[0].key: part for part in sight.parts}
        # Where the GPU holds only some of the splats, or cannot patch them, the paint shows once the stroke ends.
        loaded = drawing.uploads.of(snapshot, sight.shown)[0] if works(Pass.PATCHING, drawing.renderer.broken) else {}
        uploads = {
            each.key: upload for upload, placements in loaded.items() for each in placements if upload.stride == 1
        }
        for each, source in snapshot.sources(parts[key].placements[0] for key in parts.keys() & uploads.keys()):
            splats, upload = snapshot.restyled(datablock.read_object(source, 0), source, each.maker), uploads[each.key]
            self._previews.append(_Preview(parts[each.key], each.key, splats, upload, upload.for_painting()))
        for preview in self._previews:
            drawing.uploads.exchange(preview.key, lambda _, twin=preview.twin: twin)  # type: ignore[misc]

    def dab(self, rows: np.ndarray, shares: np.ndarray) -> None:
        amounts = self._paint.amounts(shares)
        is_more = (amounts > self._amounts[rows]) & (True if self._allowed is None else self._allowed[rows])
        np.maximum.at(self._amounts, rows := rows[is_more], amounts[is_more])
        if any(preview.twin.stride != 1 for preview in self._previews):  # memory has run short
            self.cancel()
        for preview in self._previews if len(rows) else ():
            if len(shown := preview.part.shown(rows)):
                some = preview.splats[shown]
                values = some.opacity if self._paint.attribute == "opacity" else some.sh[:, 0]
                values[:] = self._paint.over(values, self._amounts[preview.part.stored(shown)])
                preview.twin.repaint(shown, some)

    def finish(self) -> None:
        if not len(rows := np.flatnonzero(self._amounts)):
            return self.cancel()
        name, mesh, inventory = self._paint.attribute, self._obj.data, session().inventory
        values = datablock.stored_column(self._obj, name)
        values[rows] = self._paint.over(values[rows], self._amounts[rows])
        with inventory.keeping_splats(mesh, is_painted=True):
            attributes.write(mesh, name, mesh.attributes[name].data_type, values)
        plain = next((preview for preview in self._previews if preview.part.origins is None), None)
        if plain is None:
            inventory.forget_geometry({mesh.name})
            session().forget_objects()
        else:
            plain.twin.forget_levels()
            if name == "opacity":
                session().ray_indexes.exchange(plain.key, lambda index: index.with_opacity(values))
        return None

    def cancel(self) -> None:
        while self._previews:
            preview = self._previews.pop()
            session().drawing.uploads.exchange(preview.key, lambda _, before=preview.before: before)  # type: ignore[misc]
