"""What a .blend stores beside the attributes. docs/data-block.md describes it."""

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty, IntProperty, PointerProperty

from ..render.store.packing import MAX_DRAWN_DEGREE
from .anchors import ANCHOR_COUNT


def _show_change(settings: bpy.types.PropertyGroup, context: bpy.types.Context) -> None:
    """Blender does this by itself for a change made in the UI, but not for one made by a script."""
    owner = settings.id_data
    owner.update_tag(refresh={"OBJECT"} if isinstance(owner, bpy.types.Object) else set())
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            area.tag_redraw()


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

    display: EnumProperty(
        name="Display As",
        description="How each splat is drawn",
        items=[
            ("SPLATS", "Splats", "The capture as it was trained"),
            ("POINTS", "Points", "Each splat's centre, in its colour"),
            ("RINGS", "Rings", "The outline of each splat's ellipse"),
        ],
        update=_show_change,
    )
    size: FloatProperty(
        name="Splat Size", description="Scales each splat", default=1, min=0, soft_max=2, max=100, update=_show_change
    )
    opacity: FloatProperty(
        name="Opacity",
        description="Scales each splat's opacity",
        default=1,
        min=0,
        max=1,
        subtype="FACTOR",
        update=_show_change,
    )
    bands: IntProperty(
        name="SH Bands",
        description="How many bands of view-dependent colour are shown",
        default=MAX_DRAWN_DEGREE,
        min=0,
        max=MAX_DRAWN_DEGREE,
        update=_show_change,
    )
    exposure: FloatProperty(
        name="Exposure", description="In stops", soft_min=-3, soft_max=3, min=-10, max=10, update=_show_change
    )
    tint: FloatVectorProperty(
        name="Tint",
        description="Multiplies the colours, to match the white balance of another capture",
        subtype="COLOR",
        default=(1, 1, 1),
        min=0,
        soft_max=1,
        max=100,
        update=_show_change,
    )
    saturation: FloatProperty(
        name="Saturation", description="0 is grey", default=1, min=0, soft_max=2, max=10, update=_show_change
    )
    crop: EnumProperty(
        name="Keep",
        description="Which of its parent's splats this empty keeps",
        items=[
            ("OFF", "All", "It crops nothing"),
            ("INSIDE", "Inside", "The splats whose centres are inside it"),
            ("OUTSIDE", "Outside", "The splats whose centres are outside it"),
        ],
        update=_show_change,
    )
    is_surface: BoolProperty(description="A mesh that stands for its parent's splats", options={"HIDDEN"})
    shown_as_bounds: BoolProperty(description="The extension has set Display As to Bounds", options={"HIDDEN"})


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
