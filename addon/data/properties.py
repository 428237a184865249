"""What a .blend stores beside the attributes. docs/data-block.md describes it."""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ..core.appearance import SETTINGS, Appearance
from ..core.capture import USUAL_UP
from .extension import session

_OVERRIDABLE: Any = {"LIBRARY_OVERRIDABLE"}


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
    return declare(default=default, update=_show_change, override=_OVERRIDABLE, **options)


def appearance_of(obj: bpy.types.Object, **crops: Any) -> Appearance:
    values = {name: getattr(obj.splat_layout, name) for name in SETTINGS}
    plain: dict[str, Any] = {
        name: value if isinstance(value, str | int | float) else tuple(value) for name, value in values.items()
    }
    return Appearance(**plain, **crops)


class OnDisk(bpy.types.PropertyGroup):
    """Where the splats are, if not in the mesh."""

    points: IntProperty(description="How many of the mesh's points stand in for them. 0 for an embedded capture")
    holder: PointerProperty(type=bpy.types.Image, description="Has the file's path, and its bytes if it is packed")
    level: IntProperty(description="The level of detail that is read")
    up: FloatVectorProperty(description="The up axis that the imported file gave, to which others are turned")
    count: IntProperty(description="The splats in that file, at the import or the last Reload")
    degree: IntProperty(description="Their SH degree")
    is_sequence: BoolProperty(description="Reload looks for numbered files")
    numbers: StringProperty(description="The digits in each frame's path, with spaces between")
    slot: IntProperty(description="Which run of digits in the path those replace, from 0 for the last")
    moments: IntProperty(description="How many frames a 4D file lasts. 0 for any other")
    first_time: FloatProperty(description="A 4D file's own time at its start")
    last_time: FloatProperty(description="And at its end")
    reloaded: StringProperty(description="Differs after each Reload")


class SplatData(bpy.types.PropertyGroup):
    """Facts about the capture, on its mesh."""

    version: IntProperty(
        name="Format Version", description="0 on an ordinary mesh", options={"HIDDEN"}, update=_show_change
    )
    antialiased: BoolProperty(
        name="Antialiased",
        description="Trained with antialiasing (Mip-Splatting), which fades splats smaller than a pixel",
        options=set(),
        override=_OVERRIDABLE,
        update=_show_change,
    )
    source: StringProperty(description="The file that the splats were imported from", options={"HIDDEN"})
    disk: PointerProperty(type=OnDisk, options={"HIDDEN"})
    ply_up: FloatVectorProperty(
        description="The up axis of the PLY file that it came from, which an export to PLY keeps",
        default=USUAL_UP,
        options={"HIDDEN"},
    )
    is_new: BoolProperty(
        description="Just imported or edited, so the next update need not look at it", options={"HIDDEN"}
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


class CropLink(bpy.types.PropertyGroup):
    """Blender copies, links and appends an object with what it refers to, but without its children."""

    crop: PointerProperty(type=bpy.types.Object, override=_OVERRIDABLE)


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
        override=_OVERRIDABLE,
        update=_show_new_crop,
    )
    crops: CollectionProperty(type=CropLink, options={"HIDDEN"}, override=_OVERRIDABLE)
    frame_start: IntProperty(
        name="Start",
        description="The scene's frame at which a sequence begins to play",
        default=1,
        override=_OVERRIDABLE,
        update=_show_change,
    )
    speed: FloatProperty(
        name="Speed",
        description="How many of a sequence's frames pass in each of the scene's. Below 0, it plays backwards",
        default=1,
        min=-1000,
        max=1000,
        soft_min=-4,
        soft_max=4,
        override=_OVERRIDABLE,
        update=_show_change,
    )
    loop: BoolProperty(
        name="Loop",
        description="Repeat a sequence. Otherwise it holds its first and its last frame",
        override=_OVERRIDABLE,
        update=_show_change,
    )
    is_surface: BoolProperty(description="A mesh that stands for its parent's splats", options={"HIDDEN"})
    shown_as_bounds: BoolProperty(description="The extension has set Display As to Bounds", options={"HIDDEN"})


SplatDisplay.__annotations__ |= {name: _property(**options) for name, options in SETTINGS.items()}


def register() -> None:
    bpy.utils.register_class(OnDisk)
    bpy.utils.register_class(SplatData)
    bpy.utils.register_class(CropLink)
    bpy.utils.register_class(SplatDisplay)
    bpy.types.Mesh.splat_layout = PointerProperty(type=SplatData, override=_OVERRIDABLE)
    bpy.types.Object.splat_layout = PointerProperty(type=SplatDisplay, override=_OVERRIDABLE)


def unregister() -> None:
    del bpy.types.Object.splat_layout
    del bpy.types.Mesh.splat_layout
    bpy.utils.unregister_class(SplatDisplay)
    bpy.utils.unregister_class(CropLink)
    bpy.utils.unregister_class(SplatData)
    bpy.utils.unregister_class(OnDisk)
