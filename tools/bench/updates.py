"""Times Blender's update after an edit in a big scene, with the extension off and on."""

from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median
from typing import Any

import bpy

from addon import formats
from addon.core.capture import Capture
from support.nodes import instance_on
from support.scenes import random_splats

from ..install import PACKAGE
from .viewport import extension, seconds

Edit = Callable[[], object]


def _capture(folder: Path) -> bpy.types.Object:
    formats.write(folder / "small.ply", Capture(random_splats(1000), up=(0, 0, 1)))
    bpy.ops.import_scene.splats(filepath=str(folder / "small.ply"))  # type: ignore[attr-defined]
    return bpy.data.objects[bpy.context.view_layer.objects.active.name]


def _cubes(count: int) -> bpy.types.Object:
    bpy.ops.mesh.primitive_cube_add()
    cube, collection = bpy.data.objects["Cube"], bpy.data.collections.new("Cubes")
    for index in range(count - 1):
        collection.objects.link(bpy.data.objects.new(f"{index:05}", cube.data.copy()))
    bpy.context.scene.collection.children.link(collection)
    return cube


def _moving(obj: bpy.types.Object) -> Edit:
    return lambda: setattr(obj.location, "x", obj.location.x + 1)


def _instances(source: bpy.types.Object) -> bpy.types.Object:
    return instance_on(list(product(range(400), range(250), [0])), source)


def _update(edit: Edit) -> None:
    """With what the next redraw must do before it can project any splat."""
    edit()
    bpy.context.view_layer.update()
    if PACKAGE in bpy.context.preferences.addons:
        snapshot = extension("scene.snapshot").snapshot_of(bpy.context)
        extension("data.extension").session().drawing.uploads.of(snapshot, snapshot.shown_in(None))


def _row(name: str, edit: Edit, rounds: int, repeats: int, reset: Edit = tuple) -> str:
    """Off and on take turns, so that a busy machine slows both."""
    times: dict[bool, list[float]] = {False: [], True: []}
    for _, is_on in product(range(rounds), times):
        (bpy.ops.preferences.addon_enable if is_on else bpy.ops.preferences.addon_disable)(module=PACKAGE)
        _update(tuple)
        for _ in range(repeats):
            times[is_on].append(seconds(lambda: _update(edit)))
            _update(reset)
    off, on = (1000 * median(each) for each in times.values())
    return f"| {name} | {off:,.2f} ms | {on:,.2f} ms{f', {on / off:.2f}x' * (off > 10)} |"


def _duplicates(folder: Path) -> str:
    capture = _capture(folder)

    def duplicate() -> None:
        for _ in range(100):
            bpy.ops.object.duplicate(linked=True)

    def remove() -> None:
        bpy.data.batch_remove([obj for obj in bpy.data.objects if obj != capture])
        capture.select_set(True)

    def saved_size() -> int:
        bpy.ops.wm.save_as_mainfile(filepath=str(folder / "copies.blend"), copy=True, compress=False)
        return (folder / "copies.blend").stat().st_size

    row, before = _row("Duplicating a capture 100 times", duplicate, 3, 1, remove), saved_size()
    duplicate()
    return f"{row}\n| They add to the file | | {(saved_size() - before) / 1e6:.2f} MB |"


def _deformations(folder: Path) -> list[str]:
    formats.write(folder / "million.ply", Capture(random_splats(1_000_000, degree=2), up=(0, 0, 1)))
    bpy.ops.import_scene.splats(filepath=str(folder / "million.ply"))  # type: ignore[attr-defined]
    capture, rows = bpy.data.objects["million"], []
    for name, kind, setting in (("Displacing", "DISPLACE", "strength"), ("Twisting", "SIMPLE_DEFORM", "angle")):
        modifier: Any = capture.modifiers.new(name, kind)
        if kind == "DISPLACE":
            modifier.direction = "X"
        edit = partial(lambda one, key: setattr(one, key, getattr(one, key) + 0.05), modifier, setting)
        rows.append(_row(f"{name} a million splats of degree 2", edit, 1, 5))
        capture.modifiers.remove(modifier)
    return rows


def measure(folder: Path) -> list[str]:
    bpy.ops.wm.read_homefile(use_empty=True)
    cube = _cubes(20_000)
    rows = [_row("Moving one of 20,000 meshes, with no capture", _moving(cube), 5, 15)]
    capture = _capture(folder)
    rows.append(_row("The same beside a capture", _moving(cube), 5, 15))
    rows.append(_row("Moving that capture", _moving(capture), 5, 15))

    bpy.ops.wm.read_homefile(use_empty=True)
    cube, capture = _cubes(1), _capture(folder)
    _instances(cube)
    rows.append(_row("Moving a capture beside 100,000 instances of a mesh", _moving(capture), 3, 15))
    bpy.ops.wm.read_homefile(use_empty=True)
    cube, instancer = _cubes(1), _instances(_capture(folder))
    rows.append(_row("Moving a mesh beside 100,000 instances of a capture", _moving(cube), 3, 15))
    rows.append(_row("Moving those instances", _moving(instancer), 1, 5))

    bpy.ops.wm.read_homefile(use_empty=True)
    rows.append(_duplicates(folder))
    bpy.ops.wm.read_homefile(use_empty=True)
    return rows + _deformations(folder)
