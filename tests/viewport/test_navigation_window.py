from typing import TYPE_CHECKING

import numpy as np

from support.scenes import random_splats, write_ply
from support.window_pictures import assert_shows

if TYPE_CHECKING:
    from support.window_server import extension, session


def set_preference(name, value):
    setattr(extension("data.extension").preferences(), name, value)


def log_details():
    renderer = session().drawing.renderer
    renderer.details = []

    def render(frame, detail, spare, **options):
        renderer.details.append(detail.coarseness)
        return type(renderer).render(renderer, frame, detail, spare, **options)

    renderer.render = render


def logged_details():
    renderer = session().drawing.renderer
    del renderer.render
    return vars(renderer).pop("details")


def orbit(window, budget):
    window.run(set_preference, "frame_budget", budget)
    window.run(log_details)
    window.drag(window.pixel((0, 0, 0)), window.pixel((0.5, 0.5, 0)), button="middle")
    return window.run(logged_details)


def test_an_orbit_over_budget_is_coarse_and_then_exact(window, ball):
    details = orbit(window, budget=1)
    assert max(details) > 0 and details[-1] == 0
    assert_shows(window, ball)


def test_an_orbit_within_budget_is_always_exact(window, ball):
    assert set(orbit(window, budget=100_000)) == {0}


def test_a_thinned_picture_says_so(window, tmp_path):
    def message():
        return (np.abs(window.screenshot()[-70:] - (1, 0.75, 0.2)).max(axis=2) < 0.1).sum()

    splats = random_splats(30_000, size=0.01)
    splats.sh[:] = 0
    window.clear()
    window.import_splats(write_ply(tmp_path / "a.ply", splats))
    assert message() == 0
    window.run(set_preference, "gpu_memory", 1)
    assert message() > 50
