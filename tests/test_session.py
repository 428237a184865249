import ast
import zipfile

import gpu
import numpy as np
import pytest

from support.blender import CAMERA, PACKAGE, ZIP, add_splats, api, assert_shows, bpy, module, session
from support.data import ROOT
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


def test_a_failure_while_drawing_restores_the_gpu_state(monkeypatch):
    add_splats(random_splats())
    api.render(*CAMERA)

    def state():
        return gpu.state.blend_get(), gpu.state.depth_test_get(), gpu.state.depth_mask_get()

    before = state()
    monkeypatch.setattr(module("render.passes.quads"), "_QUADS", "not_a_number")
    with pytest.raises(TypeError):
        api.render(*CAMERA, depth=np.ones(CAMERA[2][::-1]), sort="GPU")
    assert state() == before


def test_the_zip_bundles_plyfile_and_no_development_files():
    tops = {name.split("/")[0] for name in zipfile.ZipFile(ZIP).namelist()}
    assert tops == {"__init__.py", "blender_manifest.toml", "LICENSE", "addon", "shaders", "wheels"}
    assert [name for name in zipfile.ZipFile(ZIP).namelist() if name.endswith(".whl")] == [
        "wheels/plyfile-1.1.3-py3-none-any.whl"
    ]


@pytest.mark.parametrize(
    ("package", "forbidden"),
    [
        ("core", {"bpy", "gpu", "formats", "render", "scene", "ui"}),
        ("formats", {"bpy", "gpu", "render", "scene", "ui"}),
        ("render", {"bpy", "formats", "scene", "ui"}),
        ("scene", {"formats", "shot", "ui"}),
        ("shot", {"ui"}),
    ],
)
def test_imports_point_one_way(package, forbidden):
    for path in (ROOT / "addon" / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import) or (isinstance(node, ast.ImportFrom) and node.level != 1):
                names = [getattr(node, "module", None) or alias.name for alias in node.names]
                assert not {name.split(".")[0] for name in names} & forbidden, path
