import subprocess
import sys
import zipfile
from types import ModuleType

import gpu
import numpy as np
import pytest

from support import shots
from support.blender import CAMERA, PACKAGE, ZIP, add_splats, api, assert_shows, bpy, import_file, module, session
from support.scenes import random_splats

pytestmark = pytest.mark.back_end


def our_handlers():
    lists = [value for value in bpy.app.handlers if isinstance(value, list)]
    return [handler for handlers in lists for handler in handlers if handler.__module__.startswith(PACKAGE)]


def test_disabling_removes_every_handler_and_frees_the_gpu_memory():
    splats = random_splats()
    add_splats(splats)
    api.render(*CAMERA, sort="GPU")
    device = session().drawing.device
    assert our_handlers() and device.bytes_held()
    bpy.ops.preferences.addon_disable(module=PACKAGE)
    try:
        assert not our_handlers() and not device.bytes_held() and not device.shaders
        assert not hasattr(bpy.types, "IMPORT_SCENE_OT_splats") and not hasattr(bpy.types.Mesh, "splat_layout")
    finally:
        bpy.ops.preferences.addon_enable(module=PACKAGE)
    assert_shows((splats, np.eye(4)))


SCRIPT = """
import sys, pathlib
from support.blender import CAMERA, api, bpy, import_file
from support import shots

folder = pathlib.Path(sys.argv[1])
shots.set_up(folder)
api.render(*CAMERA), api.ray_cast((0, -4, 0), (0, 1, 0)), shots.rendered(folder)
bpy.ops.export_scene.splats(filepath=str(folder / "a.spz"))
import_file(folder / "a.spz")
"""


def test_a_script_that_uses_the_extension_ends_with_no_crash(tmp_path):
    assert subprocess.run([sys.executable, "-c", SCRIPT, tmp_path], timeout=300).returncode == 0


def test_a_failure_while_drawing_restores_the_gpu_state(monkeypatch):
    add_splats(random_splats())
    api.render(*CAMERA)

    def state():
        return gpu.state.blend_get(), gpu.state.depth_test_get(), gpu.state.depth_mask_get()

    before = state()
    monkeypatch.setattr(module("render.passes.quads"), "_QUADS", "not_a_number")
    with pytest.raises(TypeError):
        api.render(*CAMERA, depth=np.full(CAMERA[2][::-1], 4), raster="QUADS")
    assert state() == before


def test_the_zip_bundles_plyfile_and_no_development_files():
    tops = {name.split("/")[0] for name in zipfile.ZipFile(ZIP).namelist()}
    assert tops == {"__init__.py", "blender_manifest.toml", "LICENSE", "addon", "shaders", "wheels"}
    assert [name for name in zipfile.ZipFile(ZIP).namelist() if name.endswith(".whl")] == [
        "wheels/plyfile-1.1.3-py3-none-any.whl"
    ]


def module_values():
    modules = [each for name, each in sys.modules.items() if name.startswith(f"{PACKAGE}.addon")]
    return {
        (each.__name__, name): (repr(value), repr(getattr(value, "__dict__", None)))
        for each in modules
        for name, value in vars(each).items()
        if not name.startswith("__") and not isinstance(value, ModuleType | type) and name != "bpy"
    }


def test_no_module_holds_anything_that_work_changes(tmp_path):
    before = module_values()
    obj = shots.set_up(tmp_path)
    api.add_crop(obj, np.eye(4)), api.self_check(), api.render(*CAMERA), api.ray_cast((0, -4, 0), (0, 1, 0))
    shots.rendered(tmp_path)
    bpy.ops.export_scene.splats(filepath=str(tmp_path / "a.spz"))
    import_file(tmp_path / "a.spz")
    after = module_values()
    assert len(before) > 500 and not [name for name in before if before[name] != after[name]]
