"""Notices the edits that other scripts make in their own handlers, which Blender evaluates but never reports."""

from collections.abc import Callable, Sequence

import bpy


class LateEdits:
    """Compares what is tagged after the extension's handler, which runs first, with that after all the others."""

    def __init__(self, events: Sequence[str], on_edit: Callable[[set[str]], None]) -> None:
        """`on_edit` gets the names of the data blocks whose geometry was edited."""
        self._lists, self._on_edit = [getattr(bpy.app.handlers, event) for event in events], on_edit
        self._before: set[tuple] | None = None
        self._in_detail = False

    def _tagged(self, depsgraph: bpy.types.Depsgraph) -> set[tuple]:
        tagged: set[tuple] = {(kind, False) for kind in ("COLLECTION", "MESH") if depsgraph.id_type_updated(kind)}
        if self._in_detail:  # by name, since a handler may have freed an original
            tagged.add((len(bpy.data.objects), False))
            for one in depsgraph.updates:
                tagged.add((one.id.name, one.is_updated_geometry, one.is_updated_transform, one.id.as_pointer()))
        return tagged

    def watch(self, depsgraph: bpy.types.Depsgraph, in_detail: bool) -> None:
        self.stop()
        for handlers in self._lists:
            if len(handlers) > 1:
                handlers.append(self._compare)
                self._in_detail = in_detail
                self._before = self._before or self._tagged(depsgraph)

    def _compare(self, _scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
        if (
            depsgraph.mode == "VIEWPORT"
            and self._before is not None
            and (new := self._tagged(depsgraph) - self._before)
        ):
            self._on_edit({name for name, is_reshaped, *_ in new if is_reshaped})

    def stop(self) -> None:
        self._before = None
        for handlers in self._lists:
            if self._compare in handlers:
                handlers.remove(self._compare)
