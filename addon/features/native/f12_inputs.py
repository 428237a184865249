"""The numbers that the render modifier's nodes follow: an object's display settings and its crops."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import bpy

SETTINGS = ("size", "opacity", "bands", "exposure", "saturation")
KEEPS = ("OFF", "INSIDE", "OUTSIDE")  # in the order of their numbers, which a driver reads


class Input(NamedTuple):
    """Only what is animated gets a driver, which makes Blender run all modifiers whenever `source` moves."""

    name: str
    value: float
    source: bpy.types.Object | None = None
    path: str = ""


def _curves(animation: bpy.types.AnimData) -> Iterator[bpy.types.FCurve]:
    yield from animation.drivers
    actions = [animation.action, *(strip.action for track in animation.nla_tracks for strip in track.strips)]
    for action in filter(None, actions):
        for strip in (strip for layer in action.layers for strip in layer.strips):
            for bag in strip.channelbags:
                yield from bag.fcurves


def _of_settings(obj: bpy.types.Object) -> Iterator[Input]:
    animated = {curve.data_path for curve in _curves(obj.animation_data)} if obj.animation_data else set()
    for name in SETTINGS:
        path = f"splat_layout.{name}"
        yield Input(name, getattr(obj.splat_layout, name), obj if path in animated else None, path)
    for channel, value in enumerate(obj.splat_layout.tint):
        source = obj if "splat_layout.tint" in animated else None
        yield Input(f"tint {channel}", value, source, f"splat_layout.tint[{channel}]")


def _of_crop(crop: bpy.types.Object, prefix: str) -> Iterator[Input]:
    # Not an Object Info node: as a user of the crop, it would keep a deleted one alive.
    source = crop if crop.animation_data or crop.constraints else None
    yield Input(f"{prefix} keeps", KEEPS.index(crop.splat_layout.crop), source, "splat_layout.crop")
    yield Input(f"{prefix} size", crop.empty_display_size, source, "empty_display_size")
    yield Input(f"{prefix} is sphere", crop.empty_display_type == "SPHERE")
    local = crop.matrix_parent_inverse @ crop.matrix_basis
    for column in range(4):
        for row in range(3):
            yield Input(f"{prefix} {column} {row}", local[row][column], source, f"matrix_local[{column}][{row}]")


def inputs_of(obj: bpy.types.Object, crops: Sequence[bpy.types.Object]) -> list[Input]:
    return [*_of_settings(obj), *(one for index, crop in enumerate(crops) for one in _of_crop(crop, f"crop {index}"))]


def _is_driven(tree: bpy.types.NodeTree, one: Input) -> bool:
    return one.source is not None and bool(one.source.library or not tree.library)  # linked cannot refer to local


def add_nodes(tree: bpy.types.NodeTree, inputs: Sequence[Input]) -> None:
    for one in inputs:
        node = tree.nodes.new("ShaderNodeValue")
        node.name = node.label = one.name
        if _is_driven(tree, one):
            curve = node.outputs[0].driver_add("default_value")
            curve.keyframe_points.clear()
            curve.driver.type = "SUM"  # needs no permission to run scripts
            target = curve.driver.variables.new().targets[0]
            target.id, target.data_path = one.source, one.path


def update_nodes(tree: bpy.types.NodeTree, inputs: Sequence[Input]) -> None:
    for one in inputs:
        socket = tree.nodes[one.name].outputs[0]
        if not _is_driven(tree, one) and socket.default_value != one.value:
            socket.default_value = one.value
