"""When a view counts as resting."""

import time

from support.blender import CAMERA, add_splats, module, session, snapshot, started_device
from support.scenes import look_at, random_splats


def test_a_hold_in_playback_keeps_the_moving_picture_until_it_has_lasted(monkeypatch):
    add_splats(random_splats())
    started_device()
    drawing, pacer = session().drawing, module("viewport.pacing").Pacer()
    groups = drawing.prepared(
        module("viewport.drawing").groups_of(drawing.uploads.of(snapshot(), snapshot().placements)[0])
    )
    monkeypatch.setattr(pacer._governor, "while_moving", lambda budget: module("render.detail").MOVING)

    def is_coarse(x, is_driven, later):
        camera = module("render.inputs").Camera(look_at((x, -3, 1)), *CAMERA[1:])
        frame = module("render.renderer").Frame(groups, camera, None, "AUTO")
        pacer.update(drawing.renderer, frame, is_driven, time.perf_counter() + later)
        return pacer.is_coarse

    assert [is_coarse(1, True, later) for later in (0, 0.3, 5)] == [True, True, False]
    assert [is_coarse(2, True, 0), is_coarse(2, False, 0.3)] == [True, False]
