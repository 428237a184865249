from typing import TYPE_CHECKING

import numpy as np

from support.scenes import look_at
from support.window_pictures import assert_shows

if TYPE_CHECKING:
    from support.window_server import extension


def set_group_size(value):
    project = extension("render.project")
    before, project._GROUP_SIZE = project._GROUP_SIZE, value
    return before


def test_a_failure_shows_in_the_viewport_and_is_printed_once(window, ball):
    healthy = window.run(set_group_size, 0)
    try:
        for x in (1, 2, 3):
            window.set_view(look_at((x, -3, 1)))
        message = np.abs(window.screenshot() - (1, 0.75, 0.2)).max(axis=2) < 0.2
    finally:
        window.run(set_group_size, healthy)
    assert message[-80:].sum() > 50
    assert window.read_console().count("cannot draw") == 1
    window.redraw()
    assert_shows(window, ball)
