import pytest

from support.backend import BACKEND
from support.blender import bpy, module


@pytest.fixture(autouse=True)
def empty_scene():
    bpy.ops.wm.read_homefile(use_empty=True)


@pytest.fixture(autouse=BACKEND == "NONE")
def skip_on_reaching_for_the_gpu(monkeypatch):
    monkeypatch.setattr(module("scene.drawing"), "start_gpu", lambda: pytest.skip("needs a GPU"))
