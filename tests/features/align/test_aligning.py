"""Align and Refine Alignment, as a script calls them."""

import re

import numpy as np
import pytest

from addon.core.splats import Splats
from addon.features.align.similarity import small_motion
from support.blender import Matrix, add_splats, api, bpy, select
from support.overlaps import painted_room, parts_of

NUDGE = small_motion(np.zeros(3), np.array([0.15, -0.1, 0.1, 0.02, 0.03, -0.05, 0.04]))


@pytest.fixture(scope="module")
def parts():
    return parts_of(painted_room(), overlap=0.4)


def add(parts, matrix):
    return add_splats(parts.second, np.eye(4), "Fixed"), add_splats(parts.first, matrix, "Moving")


def world(obj):
    bpy.context.view_layer.update()
    return np.array(obj.matrix_world)


def align(clicks, **options):
    return bpy.ops.object.splats_align(points=clicks[0].tolist(), targets=clicks[1].tolist(), **options)


@pytest.mark.parametrize("holder", ["parent", "constraint"])
def test_three_pairs_align_it_whatever_holds_it(parts, holder, capfd):
    fixed, moving = add(parts, np.eye(4))
    bpy.ops.object.empty_add()
    empty = bpy.context.object
    empty.matrix_world = Matrix(parts.astray)
    if holder == "parent":
        moving.parent = empty
    else:
        constraint = moving.constraints.new("CHILD_OF")
        constraint.target, constraint.set_inverse_pending = empty, False
    select(moving)
    assert align(parts.clicks) == {"FINISHED"}
    assert parts.error(world(moving)) < 0.005 and np.array_equal(world(fixed), np.eye(4))
    assert 0 < float(re.search(r"Error: (\S+) units", capfd.readouterr().out)[1]) < 0.005 * parts.size


def test_without_refining_it_goes_by_the_points_alone(parts):
    _, moving = add(parts, np.eye(4))
    align(np.array([np.eye(3), 2 * np.eye(3) + 5]), refine=False)
    np.testing.assert_allclose(world(moving)[:3], np.column_stack([2 * np.eye(3), [5] * 3]), atol=1e-5)


def test_what_a_crop_hides_does_not_count(parts):
    decoy = parts.second[np.arange(len(parts.second))]
    decoy.position[:, 2] += 4
    lifted = np.eye(4)
    lifted[2, 3] = 4
    fixed, moving = add(parts._replace(second=Splats.joined([parts.second, decoy])), lifted @ NUDGE)
    api.add_crop(fixed, np.diag([9, 9, 3.7, 1]))
    select(moving)
    with pytest.raises(RuntimeError, match="does not overlap Fixed where it stands"):
        bpy.ops.object.splats_align_refine()
    np.testing.assert_allclose(world(moving), lifted @ NUDGE, atol=1e-5)
    moving.matrix_world = Matrix(NUDGE)
    bpy.ops.object.splats_align_refine()
    assert parts.error(world(moving)) < 0.005


def test_refusals_name_the_cause_and_change_nothing(parts):
    fixed, moving = add(parts, NUDGE)
    before = world(moving)

    def refuses(cause, call=bpy.ops.object.splats_align_refine, **options):
        with pytest.raises(RuntimeError, match=cause):
            call(**options)
        np.testing.assert_allclose(world(moving), before, atol=1e-6)

    refuses("on one line", bpy.ops.object.splats_align)
    refuses("on one line", align, clicks=np.full((2, 3, 3), np.nan))
    refuses("does not overlap Fixed at those points", align, clicks=np.array([np.eye(3), np.eye(3) + 40]))
    refuses("'Moving' is not another capture", reference="Moving")
    fixed.parent, fixed.matrix_parent_inverse = moving, moving.matrix_world.inverted()
    refuses("Fixed moves with it")
    fixed.parent = None
    third = add_splats(parts.second[:1], name="Speck")
    select(moving)
    refuses("select the one capture")
    select(third, moving)
    refuses("Speck shows no splats")
    select(fixed, moving)
    moving.constraints.new("LIMIT_SCALE").use_min_x = True
    moving.constraints[0].min_x = 1.03
    refuses("holds it in place")
