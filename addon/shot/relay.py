"""A render engine that only calls us.

Nothing else lets Python into a render's own depsgraph at any time of the shutter, or put pixels where the compositor,
the sequencer and the burn-in find them.
"""

from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import bpy

from ..data.overrides import changed, with_engine
from ..formats.exr import Dump
from . import results
from .framing import is_large

_NAME = "SPLAT_LAYOUT_RELAY"

Work = Callable[[bpy.types.RenderEngine, bpy.types.Depsgraph], None]  # for one view layer
Passes = Mapping[tuple[str, str], Mapping[str, str]]  # by scene and layer, the letters of each


def render(scene: bpy.types.Scene, relayed: Collection[bpy.types.Scene], work: Work, passes: Passes) -> None:
    """Runs Blender's render of a scene, with `work` in place of the engines of the relayed ones."""
    errors: list[Exception] = []
    given: dict[str, Any] = {"work": work, "passes": passes}

    class Relay(bpy.types.RenderEngine):
        bl_idname, bl_label = _NAME, "Splat Layout"
        bl_use_postprocess = bl_use_eevee_viewport = True

        def render(self, depsgraph: bpy.types.Depsgraph) -> None:
            try:
                if not errors:
                    given["work"](self, depsgraph)
            except Exception as error:  # Blender would only print it
                errors.append(error)

        def update_render_passes(self, scene: bpy.types.Scene, layer: bpy.types.ViewLayer) -> None:  # type: ignore[override]
            known = given["passes"].get((scene.name_full, layer.name), {"Combined": "RGBA"})
            for name, letters in known.items():
                kind: Any = "VALUE" if len(letters) == 1 else "COLOR" if letters[0] in "Rr" else "VECTOR"
                self.register_pass(scene, layer, name, len(letters), letters, kind)

    with ExitStack() as stack:
        stack.callback(given.clear)  # a class lives until the next collection of cycles
        bpy.utils.register_class(Relay)  # only for now, or it would be in the menu of engines
        stack.callback(bpy.utils.unregister_class, Relay)
        for each in relayed:
            stack.enter_context(with_engine(each, _NAME))
            stack.enter_context(changed(each.render, use_freestyle=False))
        # Blender draws these after any engine, and the real one's picture has them already.
        for obj in (obj for obj in bpy.data.objects if obj.type in ("GPENCIL", "GREASEPENCIL")):
            if not obj.users_scene or any(each in relayed for each in obj.users_scene):
                stack.enter_context(changed(obj, hide_render=True))
        results.render(scene)
    if errors:
        raise errors.pop()  # any name for it here would keep the uploads alive in a cycle


def taken(scene: bpy.types.Scene, path: Path) -> dict[str, Dump]:
    """The passes of its last render, by view. A large one is then freed, which takes another render."""
    dumps = results.dumps_of(scene, path)
    if is_large(scene):
        render(scene, [scene], lambda *_: None, {})
    return dumps
