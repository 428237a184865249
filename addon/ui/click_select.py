"""Selecting a splat object by clicking on its splats, which Blender's own picking cannot see."""

import bpy
import numpy as np

from ..scene import picking, viewport

_BLUR = 1.5  # pixels, so that sparse splats and points can be hit
_OPACITY = 0.3
_WIRE_RADIUS = 5  # pixels within which Blender's own click takes a wire

_KEYMAPS = ["3D View", "3D View Tool: Tweak"]
_items: list[tuple[bpy.types.KeyMap, bpy.types.KeyMapItem]] = []


def _users_select_item(context: bpy.types.Context, event: bpy.types.Event, keymap: str) -> bpy.types.KeyMapItem | None:
    """The user's own binding of this event to selecting, whichever button and keymap they use."""
    found = context.window_manager.keyconfigs.user.keymaps.get(keymap)
    pressed = event.type, event.value, event.shift, event.ctrl, event.alt, event.oskey
    for item in found.keymap_items if found else []:
        bound = item.type, item.value, item.shift, item.ctrl, item.alt, item.oskey
        if item.active and item.idname == "view3d.select" and bound == pressed:
            return None if item.properties.enumerate or item.properties.center else item
    return None


def _select(context: bpy.types.Context, obj: bpy.types.Object, how: bpy.types.OperatorProperties) -> None:
    is_active = obj.select_get() and context.view_layer.objects.active == obj
    if how.deselect or (how.toggle and is_active):
        obj.select_set(False)
        return
    if not (how.extend or how.toggle or (how.select_passthrough and obj.select_get())):
        for other in context.selected_objects:
            other.select_set(False)
    obj.select_set(True)
    context.view_layer.objects.active = obj


class SelectSplats(bpy.types.Operator):
    """Select the splat object under the mouse"""

    bl_idname = "view3d.select_splats"
    bl_label = "Select"
    bl_options = {"INTERNAL"}

    keymap: bpy.props.StringProperty(options={"HIDDEN"})

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return context.mode == "OBJECT" and context.region_data is not None and viewport.shows_splats(context.region)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        item = _users_select_item(context, event, self.keymap)
        if item is None or not context.space_data.show_object_select_mesh:
            return {"PASS_THROUGH"}
        pixel = event.mouse_region_x, event.mouse_region_y
        hit = picking.cast(context, picking.ray_at(context.region, pixel, _BLUR), _OPACITY, context.space_data)
        radius = round(_WIRE_RADIUS * context.preferences.system.ui_scale)
        if not hit or hit.owner.hide_select or viewport.is_hidden(context.region, pixel, radius, hit.location):
            return {"PASS_THROUGH"}
        how = item.properties
        # What shows through the splats is not in the depth buffer, so Blender gets the first try.
        options = {name: getattr(how, name) for name in ("extend", "deselect", "toggle")}
        see_through = viewport.splat_strength(context.space_data.shading) < 1
        if not (see_through and "FINISHED" in bpy.ops.view3d.select(location=pixel, **options)):
            _select(context, hit.owner, how)
        bpy.ops.ed.undo_push(message="Select")
        if event.value != "PRESS":
            return {"FINISHED"}
        # Passing the press on would let Blender deselect again, so a drag has to be noticed here.
        self._button, self._start = event.type, np.array([event.mouse_x, event.mouse_y])
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if event.type == self._button and event.value == "RELEASE":
            return {"FINISHED"}
        if np.abs(self._start - (event.mouse_x, event.mouse_y)).max() > context.preferences.inputs.drag_threshold_mouse:
            bpy.ops.transform.translate("INVOKE_DEFAULT", True, release_confirm=True)
            return {"FINISHED"}
        return {"RUNNING_MODAL"}


CLASSES = [SelectSplats]


def register() -> None:
    config = bpy.context.window_manager.keyconfigs.addon
    for name in _KEYMAPS if config else []:
        keymap = config.keymaps.new(name=name, space_type="VIEW_3D")
        for button in ("LEFTMOUSE", "RIGHTMOUSE"):
            for value in ("PRESS", "CLICK"):
                item = keymap.keymap_items.new(SelectSplats.bl_idname, button, value, any=True)
                item.properties.keymap = name
                _items.append((keymap, item))


def unregister() -> None:
    while _items:
        keymap, item = _items.pop()
        keymap.keymap_items.remove(item)
