"""A test file's name and folder say what it runs in: see docs/development.md."""

import atexit
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from support.backend import BACKEND
from support.reference import Placed
from support.scenes import UPRIGHT, look_at, random_splats, write_ply

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def kind_of(path):
    folder, ending = path.relative_to(Path(__file__).parent).parts[0], path.stem.rpartition("_")[2]
    if ending in ("plain", "window"):
        return ending
    return {"core": "plain", "formats": "formats", "versions": "versions"}.get(folder, "wheel")


def pytest_ignore_collect(collection_path):
    kinds = os.environ.get("SPLAT_LAYOUT_KINDS")
    is_test = collection_path.match("test_*.py")
    return True if kinds and is_test and kind_of(collection_path) not in kinds.split() else None


def pytest_collectstart(collector):
    if isinstance(collector, pytest.Module) and kind_of(collector.path) == "wheel":
        import support.blender  # noqa: F401 (mathutils and gpu exist only once bpy has started)


def pytest_itemcollected(item):
    item.extra_keyword_matches.add(kind_of(item.path))


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main():
    """A 4.x wheel crashes on exit if any cache of pytest's or Hypothesis's still leads to `bpy`, whatever the
    extension does. So the process ends here, and test_session.py checks the exit of a plain script."""
    status = yield
    if "bpy" in sys.modules and sys.modules["bpy"].app.version < (5, 0):
        atexit._run_exitfuncs()
        sys.stdout.flush()
        os._exit(status)
    return status


@pytest.fixture(autouse=True)
def empty_scene(request):
    if kind_of(request.path) != "wheel":
        return
    from support.blender import bpy, module

    bpy.ops.wm.read_homefile(use_empty=True)
    if BACKEND == "NONE":
        patch = request.getfixturevalue("monkeypatch")
        patch.setattr(module("viewport.gpu_start"), "start_gpu", lambda: pytest.skip("needs a GPU"))


@pytest.fixture(scope="session")
def shared_window():
    if "SPLAT_LAYOUT_BLENDER_ROOT" not in os.environ:
        pytest.skip("needs a Blender with a window: run ./dev test window")
    from support.window import open_window

    with open_window() as window:
        yield window


@pytest.fixture
def window(shared_window):
    shared_window.reset()
    yield shared_window
    shared_window.check_console()


@pytest.fixture
def ball(window, tmp_path):
    """Generated splats, imported into a cleared scene and in view, as the reference renderer takes them."""
    splats = random_splats(1500, size=0.08)
    window.clear()
    window.import_splats(write_ply(tmp_path / "ball.ply", splats))
    window.set_view(look_at((2.4, -3, 1.2)))
    return [Placed(splats, UPRIGHT)]
