"""A long tool can be stopped at each of its steps, and has changed nothing by then."""

import threading
from itertools import islice

import numpy as np
import pytest

from addon.core.splats import Splats
from support.blender import add_splats, api, bpy, module, snapshot
from support.formats import skip_without_library
from support.scenes import room, specks


def state(obj, folder):
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    return api.splats(obj).position.tobytes(), obj.data.name, bpy.data.objects.keys(), bpy.data.meshes.keys(), files


def exporting(obj, path):
    return module("features.files.exporting").export(snapshot(), {obj}, path)


WORK = {
    "surface": lambda obj, _: module("features.surface.surface_mesh").build(bpy.context, obj),
    "clean": lambda obj, _: module("features.clean.cleaning").clean(obj, module("features.clean.floaters").Limits()),
    "decimate": lambda obj, _: module("features.decimate.decimating").decimate(bpy.context, obj, 0.8),
    "crop": lambda obj, _: module("features.crop.cropping").apply(bpy.context, obj),
    **dict.fromkeys(
        ["old.ply", "old.compressed.ply", "old.spz", "old.glb", "old.sog", "old.splat", "old.usdz"], exporting
    ),
}


@pytest.mark.parametrize("name", WORK)
def test_stopping_at_any_step_changes_nothing(tmp_path, name):
    skip_without_library(name)
    obj, path = add_splats(Splats.joined([room(60), specks([(0, 0, 1.5)])])), tmp_path / name
    bpy.context.collection.objects.link(obj.copy())  # it shares the data block
    api.add_crop(obj, np.diag([4, 2, 4, 1]))
    path.write_bytes(b"old")
    before, threads = state(obj, tmp_path), threading.active_count()
    for count in range(1, 100):
        steps = WORK[name](obj, path)
        if len(done := list(islice(steps, count))) < count:
            break
        assert threading.active_count() == threads
        steps.close()
        assert state(obj, tmp_path) == before
    assert count > 3 and state(obj, tmp_path) != before
    assert done[0] >= 0 and done[-1] <= 1 and (np.diff(done) > -1e-9).all()
