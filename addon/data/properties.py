"""What a .blend stores beside the attributes. docs/data-block.md describes it."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty, IntProperty, PointerProperty

from ..core.appearance import SETTINGS, Appearance
from .anchors import ANCHOR_COUNT
from .extension import session


def _show_change(settings: bpy.types.PropertyGroup, context: bpy.types.Context) -> None:
    """Blender does this by itself for a change made in the UI, but not for one made by a script."""
    owner = settings.id_data
    owner.update_tag(refresh={"OBJECT"} if isinstance(owner, bpy.types.Object) else set())
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            area.tag_redraw()


def _show_new_crop(settings: bpy.types.PropertyGroup, context: bpy.types.Context) -> None:
    session().forget_objects()  # an empty that becomes a crop changes none of Blender's relations
    _show_change(settings, context)


def _property(default: object, panel: str, choices: dict[str, str] | None = None, **options: Any) -> Any:
    if choices:
        options["items"] = [(name, name.title(), description) for name, description in choices.items()]
    kinds = {str: EnumProperty, bool: BoolProperty, int: IntProperty, float: FloatProperty, tuple: FloatVectorProperty}
    declare: Any = kinds[type(default)]
    return declare(default=default, update=_show_change, **options)


def appearance_of(obj: bpy.types.Object, **crops: Any) -> Appearance:
    values = {name: getattr(obj.splat_layout, name) for name in SETTINGS}
    plain: dict[str, Any] = {
        name: value if isinstance(value, str | int | float) else tuple(value) for name, value in values.items()
    }
    return Appearance(**plain, **crops)


class SplatData(bpy.types.PropertyGroup):
    """Facts about the capture, on its mesh."""

    version: IntProperty(
        name="Format Version", description="0 on an ordinary mesh", options={"HIDDEN"}, update=_show_change
    )
    antialiased: BoolProperty(
        name="Antialiased",
        description="Trained with antialiasing (Mip-Splatting), which fades splats smaller than a pixel",
        options=set(),
        update=_show_change,
    )
    ply_up: FloatVectorProperty(
        description="The up axis of the PLY file that it came from, which an export to PLY keeps",
        default=(0, -1, 0),
        options={"HIDDEN"},
    )
    anchor_count: IntProperty(description="How many splats there were when the anchors were taken", options={"HIDDEN"})
    anchors: FloatVectorProperty(
        description="Earlier positions, from which an applied transform is recovered",
        size=(ANCHOR_COUNT + 1, 3),
        options={"HIDDEN"},
    )
    applied: FloatVectorProperty(
        description="All the transforms applied since the import, as one matrix",
        size=16,
        default=[float(index % 5 == 0) for index in range(16)],
        options={"HIDDEN"},
    )
    stretch: FloatVectorProperty(
        description="What remains of applied uneven scales: directions go through it before the SH are evaluated",
        size=9,
        default=(1, 0, 0, 0, 1, 0, 0, 0, 1),
        options={"HIDDEN"},
    )


class SplatDisplay(bpy.types.PropertyGroup):
    """On the object: changing a property of a mesh makes Blender treat all its geometry as new."""

    crop: EnumProperty(
        name="Keep",
        description="Which of its parent's splats this empty keeps",
        items=[
            ("OFF", "All", "It crops nothing"),
            ("INSIDE", "Inside", "The splats whose centres are inside it"),
            ("OUTSIDE", "Outside", "The splats whose centres are outside it"),
        ],
        update=_show_new_crop,
    )
    is_surface: BoolProperty(description="A mesh that stands for its parent's splats", options={"HIDDEN"})
    shown_as_bounds: BoolProperty(description="The extension has set Display As to Bounds", options={"HIDDEN"})


SplatDisplay.__annotations__ |= {name: _property(**options) for name, options in SETTINGS.items()}


def register() -> None:
    bpy.utils.register_class(SplatData)
    bpy.utils.register_class(SplatDisplay)
    bpy.types.Mesh.splat_layout = PointerProperty(type=SplatData)
    bpy.types.Object.splat_layout = PointerProperty(type=SplatDisplay)


def unregister() -> None:
    del bpy.types.Object.splat_layout
    del bpy.types.Mesh.splat_layout
    bpy.utils.unregister_class(SplatDisplay)
    bpy.utils.unregister_class(SplatData)
