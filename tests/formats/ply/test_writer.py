"""Standard PLY, written and read back."""

import copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plyfile import PlyData

from addon.core.capture import Capture
from addon.formats import read, write
from support.scenes import ply_columns, random_splats, write_ply

SITE = (609_424.25, 5_678_598.0, 264.0)


@given(
    count=st.sampled_from([1, 2, 50, 4097]),
    degree=st.integers(0, 4),
    scale=st.floats(0, 2.0**29, width=32),
    opacity=st.floats(0, 1, width=32),
    up=st.tuples(*[st.integers(-3, 3)] * 3).filter(any),
    antialiased=st.booleans(),
    offset=st.sampled_from([(0, 0, 0), SITE, (0.1, -2, 0)]),
)
def test_round_trip(saved, count, degree, scale, opacity, up, antialiased, offset):
    splats = random_splats(count, degree, count)
    splats.scale[0], splats.opacity[0] = scale, opacity
    capture = Capture(copy.deepcopy(splats), tuple(up / np.linalg.norm(up)), antialiased, offset)
    path = saved(b"")
    assert write(path, capture) == []
    found = read(path)
    assert (found.up, found.antialiased, found.offset) == (pytest.approx(capture.up), antialiased, offset)
    for field, array in splats.arrays.items():
        np.testing.assert_array_equal(getattr(capture.splats, field), array)
        np.testing.assert_allclose(getattr(found.splats, field), array, rtol=1e-6, atol=1e-9)


def test_untouched_import_keeps_its_stored_values(tmp_path):
    splats = random_splats()
    write(tmp_path / "b.ply", read(write_ply(tmp_path / "a.ply", splats)))
    stored = PlyData.read(tmp_path / "b.ply", mmap=False)["vertex"]
    assert stored.data.dtype.names[:7] == ("x", "y", "z", "nx", "ny", "nz", "f_dc_0")
    assert stored.data.itemsize == 248
    for name, column in ply_columns(splats).items():
        np.testing.assert_allclose(stored[name], column, rtol=1e-6, atol=2e-7, err_msg=name)


def test_extremes_are_stored_as_finite_numbers(tmp_path):
    splats = random_splats(2, 0)
    splats.opacity[:], splats.scale[0] = (0, 1), 0
    write(tmp_path / "a.ply", Capture(splats))
    assert np.isfinite(PlyData.read(tmp_path / "a.ply", mmap=False)["vertex"].data.tolist()).all()
    assert read(tmp_path / "a.ply").splats.opacity[1] == 1


def test_large_half_opaque_splats_are_not_taken_for_activated(tmp_path):
    splats = random_splats(5, 0)
    splats.opacity[:], splats.scale[:] = 0.6, 2
    write(tmp_path / "a.ply", Capture(splats))
    np.testing.assert_allclose(read(tmp_path / "a.ply").splats.scale, 2, rtol=1e-6)


@pytest.mark.parametrize(
    ("up", "expected"),
    [
        ((0, -1, 0), []),
        ((0, 1, 0), ["Vertical axis: 0 1 0"]),
        ((0, 0, 1), ["Vertical Axis: z", "Vertical axis: 0 0 1"]),
    ],
)
def test_up_is_stated_as_other_programs_read_it(tmp_path, up, expected):
    write(tmp_path / "a.ply", Capture(random_splats(1, 0), up))
    assert [line for line in PlyData.read(tmp_path / "a.ply", mmap=False).comments if "Vertical" in line] == expected


def test_survey_coordinates_are_restored_as_doubles(tmp_path):
    splats = random_splats(50, 0)
    write(tmp_path / "a.ply", Capture(splats, offset=SITE))
    stored = PlyData.read(tmp_path / "a.ply", mmap=False)["vertex"]
    np.testing.assert_array_equal(np.column_stack([stored[axis] for axis in "xyz"]), splats.position + np.array(SITE))


@pytest.mark.parametrize(("key", "offset"), [("Local origin", (0, 0, 0)), ("Offset to add", (0, 5e6, 0))])
def test_comment_carried_over_to_local_coordinates_costs_no_precision(tmp_path, key, offset):
    splats = random_splats(50, 0)
    capture = read(write_ply(tmp_path / "a.ply", splats, [f"{key}: 0 5000000 0"]))
    assert capture.offset == offset
    np.testing.assert_array_equal(capture.splats.position, splats.position)
