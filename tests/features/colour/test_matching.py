"""Match Colour."""

import numpy as np
import pytest

from support.blender import add_splats, api, assert_same_picture, bpy
from support.overlaps import exposed, painted_room, parts_of
from support.scenes import look_at, perspective

GAINS = np.array([0.7, 0.8, 0.95])


def light(obj):
    return 2**obj.splat_layout.exposure * np.array(obj.splat_layout.tint)


def test_it_undoes_another_exposure_despite_what_differs():
    parts = parts_of(painted_room(), overlap=0.5)
    first = exposed(parts.first, GAINS)
    exposed_twice = first.position[:, 2] < 0.05  # the floor lay in shadow
    first[exposed_twice] = exposed(first[exposed_twice], (0.5, 0.5, 0.6))
    add_splats(parts.second, np.eye(4))
    aside = np.eye(4)
    aside[0, 3] = 0.1
    obj = add_splats(first, aside)
    obj.splat_layout.exposure, obj.splat_layout.tint = -2, (0, 1, 0.5)
    assert bpy.ops.object.splats_match_colour() == {"FINISHED"}
    np.testing.assert_allclose(light(obj), GAINS**-2.2, rtol=0.03)
    assert max(obj.splat_layout.tint) == pytest.approx(1) and np.allclose(obj.matrix_world, aside)


def test_a_channel_that_the_overlap_lacks_is_not_tinted():
    add_splats(exposed(painted_room(), (1, 1, 0.002)), np.eye(4))
    obj = add_splats(exposed(painted_room(), (0.8, 0.8, 0.004)), np.eye(4))
    bpy.ops.object.splats_match_colour()
    np.testing.assert_allclose(light(obj), 0.8**-2.2, rtol=0.03)


@pytest.mark.parametrize("saturation", [0, 1.6])
def test_it_matches_the_other_as_that_is_displayed(saturation):
    other, obj = add_splats(painted_room(), np.eye(4)), add_splats(exposed(painted_room(), GAINS), np.eye(4))
    other.splat_layout.exposure, other.splat_layout.tint = -0.7, (1, 0.8, 0.6)
    other.splat_layout.saturation = obj.splat_layout.saturation = saturation
    bpy.ops.object.splats_match_colour()
    pictures = []
    for hidden in (obj, other):
        hidden.hide_set(True)
        pictures.append(api.render(look_at((0, -1, 2), (0, 1, 1)), perspective((80, 60)), (80, 60)))
        hidden.hide_set(False)
    assert_same_picture(*pictures)


def test_it_says_when_there_is_no_overlap_or_a_driver():
    add_splats(painted_room(3), np.eye(4))
    obj = add_splats(painted_room(8), np.eye(4))
    with pytest.raises(RuntimeError, match="does not overlap"):
        bpy.ops.object.splats_match_colour()
    assert light(obj).tolist() == [1, 1, 1]
    obj.splat_layout.driver_add("exposure")
    with pytest.raises(RuntimeError, match="a driver"):
        bpy.ops.object.splats_match_colour()
