"""Tells the console when Blender's own render runs on splats, as it does for `blender -b -f` and for scripts."""

import bpy
from bpy.app.handlers import persistent

from ..data.extension import session
from ..data.inventory import Inventory
from ..features.native import converting, f12
from . import command
from .shown_scenes import carriers_in, shown_with_splats


def _has_blenders_splats(scene: bpy.types.Scene, inventory: Inventory) -> bool:
    modifiers = (obj.modifiers.get(f12.MODIFIER_NAME) for obj in inventory.captures.values())
    can_draw = converting.is_available() and scene.render.engine in ("CYCLES", "BLENDER_EEVEE")
    return can_draw and any(modifier and modifier.show_render for modifier in modifiers)


def _may_render(obj: bpy.types.Object) -> bool:
    return not obj.hide_render or obj.animation_data is not None


@persistent
def _before_render(scene: bpy.types.Scene, *_: object) -> None:
    """Once for each scene, since `-f 1..9` is nine renders."""
    if session().f12.is_suspended:
        return
    session().last_render = None
    inventory, told = Inventory(), session().told_of_plain_render  # a new one, since this may be the render's thread
    due = [
        each
        for each in shown_with_splats(scene, inventory)
        if each.session_uid not in told and any(map(_may_render, carriers_in(each, inventory)))
    ]
    if not due:
        return
    told.update(each.session_uid for each in due)
    is_grainy = all(_has_blenders_splats(each, inventory) for each in due)
    outcome = "shows Blender's own, grainier splats" if is_grainy else "leaves the splats out"
    print(
        f"Splat Layout: this render {outcome}. For the full picture, run "
        f'`blender -c {command.NAME} "{bpy.data.filepath or "FILE.blend"}"`, or in a script bpy.ops.render.splats().',
        flush=True,
    )


HANDLERS = {"render_init": _before_render}
