"""The built extension, installed into the `bpy` wheel with a profile of its own."""

import atexit
import importlib
import os
import shutil
import tempfile

import numpy as np
from PIL import Image

os.environ["BLENDER_USER_RESOURCES"] = _profile = tempfile.mkdtemp(prefix="splat-layout-")
atexit.register(shutil.rmtree, _profile, ignore_errors=True)

import bpy  # noqa: E402
from mathutils import Matrix  # noqa: E402

from tools.build import ZIP  # noqa: E402
from tools.install import PACKAGE, install  # noqa: E402

from . import backend, reference  # noqa: E402
from .data import ROOT  # noqa: E402
from .scenes import look_at, perspective  # noqa: E402

__all__ = ["Matrix", "api", "bpy"]

backend.choose_in_wheel(bpy)
api = install(ZIP)

SIZE = (200, 150)
CAMERA = look_at((2.4, -3.1, 1.5)), perspective(SIZE), SIZE


def module(name):
    return importlib.import_module(f"{PACKAGE}.addon.{name}")


def session():
    return module("data.extension").session()


def snapshot():
    return session().snapshot(bpy.context.evaluated_depsgraph_get())


def problems():
    return session().drawing.uploads.of(snapshot(), snapshot().placements)[1]


def gpu_bytes():
    return session().drawing.device.bytes_held()


def started_device():
    module("viewport.gpu_start").start_gpu()
    return session().drawing.device


def work_done():
    """A copy of the renderer's counters; subtract two to see what happened between them."""
    return session().drawing.device.counts.copy()


def work_of(*arguments, **options):
    """What one `api.render` adds to the counters."""
    before = work_done()
    api.render(*arguments, **options)
    return work_done() - before


def import_file(path, **options):
    assert bpy.ops.import_scene.splats(filepath=str(path), **options) == {"FINISHED"}
    return bpy.context.view_layer.objects.active


def add_splats(splats, matrix=None, name="Splats"):
    capture = module("core.capture").Capture(splats)
    obj = module("features.files.importing").add_capture(bpy.context, name, capture)
    if matrix is not None:
        obj.matrix_world = Matrix(matrix)
    return select(obj)


def select(*objects):
    module("data.objects").select_only(bpy.context, objects)
    return objects[-1]


def assert_same_picture(picture, expected, at_least=45):
    score = reference.psnr(picture, expected)
    if not score >= at_least:
        name = os.environ["PYTEST_CURRENT_TEST"].split("::")[-1].split()[0].replace("/", "_")
        strip = np.hstack([picture, expected, 8 * np.abs(picture - expected)])[..., :3]
        (ROOT / "out").mkdir(exist_ok=True)
        Image.fromarray((np.clip(strip, 0, 1) * 255).astype(np.uint8)).save(ROOT / "out" / f"{name}.png")
    assert score >= at_least, f"{score:.1f} dB; the pictures and their difference are in out/"


def assert_shows(*placed, camera=CAMERA, depth=None, **options):
    """The scene looks like the reference renderer's picture of these (splats, matrix) pairs."""
    lens = {name: options[name] for name in ("aperture", "focus") if name in options}
    expected = reference.render([reference.Placed(*one) for one in placed], *camera, depth, **lens)
    assert not placed or expected[..., 3].mean() > 0.005, "the test's splats are out of view"
    picture = api.render(*camera, depth=depth, **options)
    assert_same_picture(picture, expected)
    assert_same_picture(picture[..., 3:].repeat(4, axis=2), expected[..., 3:].repeat(4, axis=2))
