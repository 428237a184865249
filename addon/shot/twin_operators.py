"""What F12, Ctrl+F12, F11 and their entries in the Render menu run, where Blender's own would leave the splats out."""

from contextlib import ExitStack

import bpy
from bpy.props import BoolProperty, IntProperty, StringProperty

from ..data.extension import session
from ..features.common import keys, menu_swaps
from ..features.common.reasons import needs
from . import render_view
from .errors import ShotError
from .operators import cause_of, refuse
from .shown_scenes import shown_with_splats

_OUR_OPTIONS = ("animation", "use_viewport", "frame_start", "frame_end")  # which `render.splats` takes too
_OPTIONS = (*_OUR_OPTIONS, "write_still", "use_sequencer_scene", "scene", "layer")


def _given(properties: bpy.types.OperatorProperties, names: tuple[str, ...] = _OPTIONS) -> dict:
    known = (name for name in names if hasattr(properties, name))  # Blender 4 has fewer
    return {name: getattr(properties, name) for name in known if properties.is_property_set(name)}


class Render(bpy.types.Operator):
    """Render the scene with its splats"""

    bl_idname = "render.splats_render"
    bl_label = "Render"
    bl_options = {"INTERNAL"}

    # As those of Blender's operator.
    animation: BoolProperty(options={"SKIP_SAVE"})
    write_still: BoolProperty(options={"SKIP_SAVE"})
    use_viewport: BoolProperty(options={"SKIP_SAVE"})
    use_sequencer_scene: BoolProperty(options={"SKIP_SAVE"})
    scene: StringProperty(options={"SKIP_SAVE"})
    layer: StringProperty(options={"SKIP_SAVE"})
    frame_start: IntProperty(options={"SKIP_SAVE"})
    frame_end: IntProperty(options={"SKIP_SAVE"})
    ahead: StringProperty(description="The operators that its key tries first", options={"HIDDEN", "SKIP_SAVE"})

    @classmethod
    def poll(cls, _context: bpy.types.Context) -> bool:
        """Only the options tell which scene is meant."""
        return needs(cls, session().inventory.current().captures or render_view.is_current(), "Import a capture first")

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        if keys.is_taken(self.ahead):
            return {"PASS_THROUGH"}
        usual = context.sequencer_scene if self.use_sequencer_scene else context.scene
        scene = bpy.data.scenes.get(self.scene, usual)
        try:
            if scene and shown_with_splats(scene, session().inventory):
                return self._with_splats(context, scene)
            render_view.hand_back()
            bpy.ops.render.render("INVOKE_DEFAULT", **_given(self.properties))
        except RuntimeError as error:  # either operator's report
            self.report({"ERROR"}, f"{cause_of(error)}.")
            return {"CANCELLED"}
        return {"FINISHED"}

    def _with_splats(self, context: bpy.types.Context, scene: bpy.types.Scene) -> set[str]:
        render = bpy.ops.render.splats  # type: ignore[attr-defined]
        with context.temp_override(scene=scene):
            if not render.poll():
                return refuse(self, ShotError("the scene has no camera"))
            render("INVOKE_DEFAULT", write_still=self.write_still, **_given(self.properties, _OUR_OPTIONS))
        return {"FINISHED"}


class ViewRender(bpy.types.Operator):
    """Show or hide the last render, with its splats"""

    bl_idname = "render.splats_view_show"
    bl_label = "Show/Hide Render View"
    bl_options = {"INTERNAL"}

    ahead: StringProperty(description="The operators that its key tries first", options={"HIDDEN", "SKIP_SAVE"})

    @classmethod
    def poll(cls, _context: bpy.types.Context) -> bool:
        return needs(cls, render_view.is_current(), "The last render had no splats")

    def invoke(self, _context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        if keys.is_taken(self.ahead):
            return {"PASS_THROUGH"}
        render_view.toggle()
        return {"FINISHED"}


_REPLACED = {"render.render": Render, "render.view_show": ViewRender}


def _twin(keymap: bpy.types.KeyMap, item: bpy.types.KeyMapItem) -> tuple[str, dict]:
    ours = {each.bl_idname for each in _REPLACED.values()}
    return _REPLACED[item.idname].bl_idname, _given(item.properties) | keys.ahead_option(item, keymap, ours)


def start(on_close: ExitStack) -> None:
    keys.mirror(_REPLACED, _twin, on_close, in_all_editors=True)
    menu_swaps.swap_in("TOPBAR_MT_render", _REPLACED, on_close)


CLASSES = [Render, ViewRender]
