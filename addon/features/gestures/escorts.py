"""What goes before each event of a move or of the depth eyedropper, to put a mesh where Blender is about to look."""

from contextlib import ExitStack

import bpy

from . import depth_pass
from .patch import Patch
from .probe import Pixel, Probe
from .view_probe import probe_of

_PROJECTING = {"FACE_PROJECT", "FACE_NEAREST"}  # these look wherever the moved things are, and not under the mouse
_MODIFIERS = ("_CTRL", "_SHIFT", "_ALT", "OSKEY")


def _bound_to(context: bpy.types.Context, keymap: str, event: bpy.types.Event) -> list[str]:
    """What the event may mean in one of the user's modal keymaps."""
    items = context.window_manager.keyconfigs.user.keymaps[keymap].keymap_items
    return [
        item.propvalue
        for item in items
        if item.active and item.type == event.type and item.value in (event.value, "ANY")
    ]


class Eyedropping:
    follows_mouse = True  # into any viewport

    @staticmethod
    def is_for(operator: bpy.types.Operator) -> bool:
        return operator.bl_idname == "UI_OT_eyedropper_depth"

    def __init__(self, _operator: bpy.types.Operator, _event: bpy.types.Event) -> None:
        self._is_sampling = False

    def before(self, context: bpy.types.Context, event: bpy.types.Event, pixel: Pixel) -> None:
        meanings = _bound_to(context, "Eyedropper Modal Map", event)
        self._is_sampling |= "SAMPLE_BEGIN" in meanings
        if not ({"SAMPLE_BEGIN", "SAMPLE_RESET"} & {*meanings} or (self._is_sampling and event.type == "MOUSEMOVE")):
            return
        probe = probe_of(context)
        if (point := probe.point_at(pixel)) is not None:
            with ExitStack() as restore:
                patch = Patch(context, is_seen=True)
                restore.callback(patch.remove)
                patch.lay(point, probe.camera.view[2, :3], probe.width_of(max(probe.camera.size), point))
                depth_pass.set_for_now(restore, context.space_data.overlay, show_overlays=False)
                depth_pass.draw(context, pixel)

    def end(self) -> None:
        pass


class Snapping:
    follows_mouse = False

    @staticmethod
    def is_for(operator: bpy.types.Operator) -> bool:
        parts = [operator, *operator.macros]
        return any(part.bl_idname.startswith("TRANSFORM_OT_") for part in parts)

    @staticmethod
    def is_set_up(scene: bpy.types.Scene) -> bool:
        return bool(scene.tool_settings.snap_elements & {"FACE", *_PROJECTING})

    def __init__(self, operator: bpy.types.Operator, event: bpy.types.Event) -> None:
        self._moves_cursor = getattr(operator.properties, "cursor_transform", False)
        settings = bpy.context.scene.tool_settings
        self._may_snap = event.ctrl or settings.use_snap
        self._is_affected = {
            "TRANSFORM_OT_rotate": settings.use_snap_rotate,
            "TRANSFORM_OT_resize": settings.use_snap_scale,
        }.get(operator.bl_idname, True)
        self._pressed: set[str] = set()
        self._patch: Patch | None = None
        self._tiles: tuple[tuple, Patch] | None = None

    def before(self, context: bpy.types.Context, event: bpy.types.Event, pixel: Pixel) -> None:
        meanings = _bound_to(context, "Transform Modal Map", event)
        self._may_snap |= any("SNAP" in each for each in meanings)
        self._is_affected |= not {"TRANSLATE", "ROTATE", "RESIZE"}.isdisjoint(meanings)
        if event.value == "PRESS":
            self._pressed.add(event.type)
        # A drag ends with the release of whatever began it.
        is_let_go = event.value == "RELEASE" and event.type not in self._pressed and not event.type.endswith(_MODIFIERS)
        if is_let_go or {"CONFIRM", "CANCEL"} & {*meanings}:
            self.end()
        elif self._may_snap and self._is_affected and (meanings or event.type == "MOUSEMOVE"):
            probe, elements = probe_of(context, self._is_no_target), context.tool_settings.snap_elements
            if elements & _PROJECTING:
                self._spread_tiles(context, probe)
            else:
                self._lay_patch(context, probe, pixel)
            context.view_layer.update()

    def _is_no_target(self, obj: bpy.types.Object) -> bool:
        """As for a mesh: what moves along, and what the user has excluded."""
        if self._moves_cursor:
            return False
        if obj.hide_select and bpy.context.tool_settings.use_snap_selectable:
            return True
        if bpy.context.mode != "OBJECT":
            return obj.mode == "EDIT"
        while obj.parent and not obj.select_get():
            obj = obj.parent
        return obj.select_get()

    def _lay_patch(self, context: bpy.types.Context, probe: Probe, pixel: Pixel) -> None:
        if (point := probe.point_at(pixel)) is not None:
            self._patch = self._patch or Patch(context, is_seen=False)
            # So large that its corners and edges are too far away to be snapped to.
            self._patch.lay(point, probe.normal_at(pixel, point), probe.width_of(max(probe.camera.size) / 2, point))
        elif self._patch:
            self._patch.fold()

    def _spread_tiles(self, context: bpy.types.Context, probe: Probe) -> None:
        if not self._tiles or self._tiles[0] != probe.camera.signature():
            self.end()
            self._tiles = probe.camera.signature(), Patch(context, False, probe.tiles())

    def end(self) -> None:
        for each in filter(None, [self._patch, self._tiles and self._tiles[1]]):
            each.remove()
        self._patch = self._tiles = None
