"""Compressed PLY, generated and written."""

import copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plyfile import PlyData

from addon.core.capture import Capture
from addon.core.sh import DC
from addon.core.splats import Splats
from addon.formats import SplatFileError, read, write
from addon.formats.compressed_ply.order import chunk_order
from support.data import shared
from support.formats import assert_splats_or_our_error, damaged, drawn_score
from support.scenes import random_splats


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("compressed") / "a.compressed.ply"


def round_trip(path, splats, **settings):
    """The capture read back, the splats in its order, and the writer's notes."""
    notes = write(path, Capture(splats, **settings))
    order, filler = chunk_order(splats)
    is_real = np.ones(len(order), bool)
    for rows in filler:
        is_real[rows] = False
    assert sorted(order[is_real]) == list(range(len(splats)))
    return read(path), splats[order[is_real]], notes


def one_splat(position_range, colour_range=()):
    ends = [("x", "y", "z"), ("scale_x", "scale_y", "scale_z"), ("r", "g", "b")][: 3 if colour_range else 2]
    lines = ["ply", "format binary_little_endian 1.0", "element chunk 1"]
    lines += [f"property float {end}_{name}" for names in ends for end in ("min", "max") for name in names]
    lines += ["element vertex 1", *(f"property uint packed_{n}" for n in ("position", "rotation", "scale", "color"))]
    ranges = np.repeat([*position_range, -2, 0, *colour_range], 3).astype("<f4")
    words = np.array([2047 << 21 | 341 << 11, 2 << 30 | 1023 << 20 | 511 << 10 | 512, 2047, 0xFF003366], "<u4")
    return "\n".join([*lines, "end_header\n"]).encode() + ranges.tobytes() + words.tobytes()


@pytest.mark.parametrize(("colour_range", "colour"), [((), [1, 0, 0.2]), ((1, 3), [3, 1, 1.4])])
def test_both_chunk_layouts(saved, colour_range, colour):
    splats = read(saved(one_splat((1, 4), colour_range))).splats
    np.testing.assert_allclose(splats.position[0], [4, 2, 1])
    np.testing.assert_allclose(splats.scale[0], np.exp([-2, -2, 0]), rtol=1e-6)
    np.testing.assert_allclose(splats.rotation[0], np.sqrt([0.5, 0, 0.5, 0]), atol=1e-3)
    np.testing.assert_allclose([*0.5 + DC * splats.sh[0, 0], *splats.opacity], [*colour, 0.4], atol=1e-6)


def test_survey_chunks_keep_their_detail(saved):
    capture = read(saved(one_splat((5e6, 5e6 + 1))))
    np.testing.assert_allclose(capture.splats.position[0] + np.array(capture.offset) - 5e6, [1, 1 / 3, 0], atol=1e-6)


@given(
    count=st.sampled_from([1, 2, 255, 256, 257, 17_000]),
    degree=st.integers(0, 3),
    scale=st.floats(0, 100, width=32),
    opacity=st.floats(0, 1, width=32),
    antialiased=st.booleans(),
    offset=st.sampled_from([(0, 0, 0), (609_424.25, 5_678_598, 264)]),
)
def test_round_trip(path, count, degree, scale, opacity, antialiased, offset):
    splats = random_splats(count, degree, count)
    splats.scale[0, 0], splats.opacity[0] = scale, opacity
    before = copy.deepcopy(splats)
    capture, expected, notes = round_trip(path, splats, antialiased=antialiased, offset=offset)
    assert all(np.array_equal(array, getattr(splats, field)) for field, array in before.arrays.items())
    assert (capture.antialiased, capture.offset) == (antialiased, offset)
    assert any("survey offset" in note for note in notes) == any(offset)
    found = capture.splats
    np.testing.assert_allclose(found.position, expected.position, atol=0.002)
    np.testing.assert_allclose(found.scale, expected.scale, rtol=0.006, atol=3e-9)
    np.testing.assert_allclose(found.opacity, expected.opacity, atol=1 / 510)
    np.testing.assert_allclose(found.sh, expected.sh, atol=1 / 64)
    assert np.abs((found.rotation * expected.rotation).sum(axis=1)).min() > 1 - 5e-6


def test_what_the_format_cannot_hold_is_noted(path):
    splats = random_splats(1, 4)
    splats.sh[0, 1] = 9, -9, 0
    capture, _, notes = round_trip(path, splats)
    assert notes == [
        "dropped the spherical harmonics above degree 3, which Compressed PLY cannot hold",
        "clipped SH coefficients to ±4",
    ]
    assert capture.splats.degree == 3 and capture.splats.sh[0, 1, :2].tolist() == [4, -4]


def test_strays_and_bright_splats_leave_the_others_sharp(path):
    splats = random_splats(1000, 0)
    splats.position[:5] *= 1e5
    splats.sh[5:8, 0] = [[40], [-900], [1e5]]
    capture, expected, notes = round_trip(path, splats)
    np.testing.assert_allclose(capture.splats.position, expected.position, rtol=1e-3, atol=0.002)
    np.testing.assert_allclose(capture.splats.sh, expected.sh, rtol=0.01, atol=0.007)
    stored = PlyData.read(path, mmap=False)["vertex"]["packed_color"]
    assert np.count_nonzero(stored & 255) == 1000
    assert notes == [f"added {len(stored) - 1000:,} transparent splats to keep far or very bright ones apart"]


def test_captures_far_apart_stay_sharp(path):
    parts = [random_splats(700, 0, seed) for seed in range(4)]
    for index, part in enumerate(parts):
        part.position[:, 0] += 1000 * index
    capture, expected, _ = round_trip(path, Splats.joined(parts))
    np.testing.assert_allclose(capture.splats.position, expected.position, atol=0.002)


def test_real_capture_is_as_good_as_splat_transform_makes_it(path):
    original, theirs = (read(shared(f"formats/robot.{ending}")).splats for ending in ["ply", "compressed.ply"])
    capture, _, notes = round_trip(path, original)
    assert notes == []
    assert drawn_score(capture.splats, original) > drawn_score(theirs, original) - 1


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"vertex 300", b"vertex 2000000000", "shorter than its header says"),
        (b"vertex 300", b"vertex 200", "splats and of chunks disagree"),
        (b"sh 300", b"sh 299", "splats and of SH rows disagree"),
        (b"element chunk", b"element block", "it lacks min_x to max_z"),
        (b"max_g", b"other", "it lacks max_g"),
        (b"packed_scale", b"other", "it lacks packed_scale"),
    ],
)
def test_false_header_is_refused_before_allocating(path, saved, monkeypatch, old, new, cause):
    write(path, Capture(random_splats(300, 1)))
    monkeypatch.setattr(Splats, "empty", lambda *arguments: pytest.fail("allocated"))
    with pytest.raises(SplatFileError, match=cause):
        read(saved(path.read_bytes().replace(old, new)))


@given(data=st.data())
def test_damaged(saved, data):
    content = one_splat((1, 4), (0, 1))
    start = data.draw(st.sampled_from([0, content.index(b"end_header")]))
    assert_splats_or_our_error(saved(content[:start] + data.draw(damaged(content[start:]))))
