"""Selecting a splat object by clicking on its splats, which Blender's own picking cannot see."""

from collections.abc import Iterator
from itertools import product

import bpy
import numpy as np

from ...data.extension import session
from ...render.passes.occluders import Rectangle
from ...render.renderer import Picture
from ...scene import picking
from ...viewport import draw_handlers
from ..common import keys

_BLUR = 1.5  # pixels, so that sparse splats and points can be hit
_OPACITY = 0.3  # with nothing behind them
_OPACITY_OVER_MESH = 0.5  # the click goes to whichever shows more
_WIRE_RADIUS = 5  # pixels within which Blender's own click takes a wire

_KEYMAPS = ["3D View", "3D View Tool: Tweak"]


def _picture(region: bpy.types.Region) -> Picture | None:
    return session().viewports.regions.state_of(region).pacer.picture


def _hidden_share(region: bpy.types.Region, pixel: tuple[int, int], radius: int, hit: picking.Hit | None) -> float:
    """How much of the last redraw, within `radius` of a pixel, was nearer than the hit. With none, all geometry is."""
    picture, (x, y) = _picture(region), pixel
    around = Rectangle(x, y, x + 1, y + 1).grown(radius).overlap(Rectangle(0, 0, region.width, region.height))
    if not picture or not picture.occluders or not around:
        return 0.0
    to_clip = np.array(region.data.window_matrix, float) @ np.array(region.data.view_matrix, float)
    z, w = to_clip[2:] @ (*hit.location, 1) if hit else (1, 1)
    return np.count_nonzero(picture.occluders.within(around) < min((z / w + 1) / 2, 1)) / around.area


def _users_select_item(event: bpy.types.Event, keymap: str) -> bpy.types.KeyMapItem | None:
    """The user's own binding of this event to selecting, whichever button and keymap they use."""
    item = next(iter(keys.bound_to("view3d.select", keymap, event)), None)
    return None if not item or item.properties.enumerate or item.properties.center else item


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


def _let_blender_select(context: bpy.types.Context, pixel: tuple[int, int], how: bpy.types.OperatorProperties) -> bool:
    """Whether it found an object. With `select_passthrough` it would not say, so that is done here."""
    before = context.selected_objects
    options = {name: getattr(how, name) for name in ("extend", "deselect", "toggle")}
    if "FINISHED" not in bpy.ops.view3d.select(location=pixel, **options):
        return False
    if how.select_passthrough and context.view_layer.objects.active in before:
        for obj in before:
            obj.select_set(True)
    return True


def _keep_only_active(context: bpy.types.Context) -> None:
    others = set(context.selected_objects) - {context.view_layer.objects.active}
    for obj in others:
        obj.select_set(False)
    if others:
        bpy.ops.ed.undo_push(message="Select")


class SelectSplats(bpy.types.Operator):
    """Select the splat object under the mouse"""

    bl_idname = "view3d.select_splats"
    bl_label = "Select"
    bl_options = {"INTERNAL"}

    keymap: bpy.props.StringProperty(options={"HIDDEN"})

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Needs a viewport that shows splats, in Object Mode")
        return context.mode == "OBJECT" and context.region_data is not None and _picture(context.region) is not None

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        item = _users_select_item(event, self.keymap)
        if item is None or not context.space_data.show_object_select_mesh:
            return {"PASS_THROUGH"}
        pixel = event.mouse_region_x, event.mouse_region_y
        ray = picking.ray_at(context.region, pixel, _BLUR)
        covering = picking.cast(context, ray, _OPACITY_OVER_MESH, context.space_data)
        hit = covering or picking.cast(context, ray, _OPACITY, context.space_data)
        if not hit or hit.owner.hide_select or not hit.owner.visible_get():  # as in a background scene
            return {"PASS_THROUGH"}
        radius = round(_WIRE_RADIUS * context.preferences.system.ui_scale)
        hidden = _hidden_share(context.region, pixel, radius, covering)
        if hidden == 1:
            return {"PASS_THROUGH"}
        how = item.properties
        # Blender gets the first try where depth cannot tell: a line in front may be an object or only the
        # grid, and what shows through the splats has no depth.
        is_in_doubt = hidden > 0 or draw_handlers.splat_strength(context.space_data.shading) < 1
        if not (is_in_doubt and _let_blender_select(context, pixel, how)):
            _select(context, hit.owner, how)
        bpy.ops.ed.undo_push(message="Select")
        if event.value != "PRESS":
            return {"FINISHED"}
        # Passing the press on would let Blender deselect again, so a drag has to be noticed here.
        self._button, self._start = event.type, np.array([event.mouse_x, event.mouse_y])
        self._kept_others_for_drag = how.select_passthrough and not (how.extend or how.toggle or how.deselect)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if event.type == self._button and event.value == "RELEASE":
            if self._kept_others_for_drag:
                _keep_only_active(context)
            return {"FINISHED"}
        if np.abs(self._start - (event.mouse_x, event.mouse_y)).max() > context.preferences.inputs.drag_threshold_mouse:
            bpy.ops.transform.translate("INVOKE_DEFAULT", True, release_confirm=True)
            return {"FINISHED"}
        return {"RUNNING_MODAL"}


CLASSES = [SelectSplats]


def add_keys(config: bpy.types.KeyConfig) -> Iterator[tuple[bpy.types.KeyMap, bpy.types.KeyMapItem]]:
    for name, button, value in product(_KEYMAPS, ("LEFTMOUSE", "RIGHTMOUSE"), ("PRESS", "CLICK")):
        keymap = config.keymaps.new(name=name, space_type="VIEW_3D")
        item = keymap.keymap_items.new(SelectSplats.bl_idname, button, value, any=True)
        item.properties.keymap = name
        yield keymap, item
