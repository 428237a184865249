import os

import pytest

from support.reference import Placed
from support.scenes import UPRIGHT, look_at, random_splats, write_ply
from support.window import open_window


@pytest.fixture(scope="session")
def shared_window():
    if "SPLAT_LAYOUT_BLENDER_ROOT" not in os.environ:
        pytest.skip("needs a Blender with a window: run ./dev test window")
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
