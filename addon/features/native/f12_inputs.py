"""The numbers on the render modifier: an object's appearance, with drivers for what is animated."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import bpy
import numpy as np

from ...core.appearance import Appearance
from ...data import animation, properties
from ...data.crops import is_animated

_KEEPS = ("OFF", "INSIDE", "OUTSIDE")  # in the order of their numbers, which a driver reads


class Input(NamedTuple):
    """Only what is animated gets a driver, which makes Blender run all modifiers whenever `source` moves."""

    value: float
    source: bpy.types.Object | None = None
    path: str = ""


def _numbers(appearance: Appearance) -> Iterator[tuple[str, float, str, str]]:
    """Each number's name and value, its setting's path, and its index there."""
    for name, value in appearance.numbers().items():
        if isinstance(value, tuple):
            yield from ((f"{name} {at}", part, f"splat_layout.{name}", f"[{at}]") for at, part in enumerate(value))
        else:
            yield name, value, f"splat_layout.{name}", ""


DEFAULTS = {name: value for name, value, *_ in _numbers(Appearance())}


def _of_settings(obj: bpy.types.Object) -> dict[str, Input]:
    animated = animation.animated_paths(obj)
    inputs = {
        name: Input(value, obj if path in animated else None, path + index)
        for name, value, path, index in _numbers(properties.appearance_of(obj))
    }
    # Each input takes a kilobyte of the file, for every object.
    return inputs if any(one.source or one.value != DEFAULTS[name] for name, one in inputs.items()) else {}


def _of_crop(crop: bpy.types.Object) -> Iterator[tuple[str, Input]]:
    # Not an Object Info node: as a user of the crop, it would keep a deleted one alive.
    source = crop if is_animated(crop) else None
    yield "keeps", Input(_KEEPS.index(crop.splat_layout.crop), source, "splat_layout.crop")
    yield "size", Input(crop.empty_display_size, source, "empty_display_size")
    yield "is sphere", Input(crop.empty_display_type == "SPHERE")
    local = crop.matrix_parent_inverse @ crop.matrix_basis
    for column, row in np.ndindex(4, 3):
        yield f"{column} {row}", Input(local[row][column], source, f"matrix_local[{column}][{row}]")


def inputs_of(obj: bpy.types.Object, crops: Sequence[bpy.types.Object]) -> dict[str, Input]:
    of_crops = {f"crop {index} {name}": one for index, crop in enumerate(crops) for name, one in _of_crop(crop)}
    return _of_settings(obj) | of_crops


def _drivers(obj: bpy.types.Object, modifier_name: str) -> list[bpy.types.FCurve]:
    prefix = f'modifiers["{bpy.utils.escape_identifier(modifier_name)}"]'
    return (
        [curve for curve in obj.animation_data.drivers if curve.data_path.startswith(prefix)]
        if obj.animation_data
        else []
    )


def remove_drivers(obj: bpy.types.Object, modifier_name: str) -> None:
    for curve in _drivers(obj, modifier_name):
        obj.animation_data.drivers.remove(curve)


def _drive(slot: bpy.types.bpy_struct, one: Input) -> None:
    curve = slot.driver_add("value")
    curve.keyframe_points.clear()
    curve.driver.type = "SUM"  # needs no permission to run scripts
    target = curve.driver.variables.new().targets[0]
    target.id, target.data_path = one.source, one.path


def feed(modifier: bpy.types.NodesModifier, sockets: Mapping[str, str], inputs: Mapping[str, Input]) -> None:
    """The sockets of crops that only other objects have get zeros, which crop nothing."""
    driven, is_linked = [], modifier.id_data.library
    for name, identifier in sockets.items():
        slot, one = getattr(modifier.properties.inputs, identifier), inputs.get(name) or Input(DEFAULTS.get(name, 0))
        if one.source and (one.source.library or not is_linked):  # linked data cannot refer to local
            driven.append((slot, one))
        elif slot.value != one.value:
            slot.value = one.value
    wanted = {(slot.path_from_id("value"), one.source, one.path) for slot, one in driven}
    drivers = _drivers(modifier.id_data, modifier.name)
    targets = [(curve.data_path, each.targets[0]) for curve in drivers for each in curve.driver.variables]
    if wanted != {(path, target.id, target.data_path) for path, target in targets}:
        remove_drivers(modifier.id_data, modifier.name)
        for slot, one in driven:
            _drive(slot, one)
