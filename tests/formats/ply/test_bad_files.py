"""A bad file gives `SplatFileError` with its cause, and never another exception."""

import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from addon.core.splats import Splats
from addon.formats import SplatFileError, read
from addon.formats.common import limits
from support.scenes import ply_columns, random_splats

COLUMNS = ply_columns(random_splats(6, degree=1))
ENCODINGS = ["binary_little_endian", "binary_big_endian", "ascii"]
SHORT = "it is shorter than its header says"
WORDS = [b"", b"-1", b"0", b"9" * 30, b"nan", b"1e999", b"list uchar int", b"double", b"uchar", b"ascii", b"\x1c"]


def cause(path):
    with pytest.raises(SplatFileError) as caught:
        read(path)
    return str(caught.value)


def assert_sound_or_refused(path):
    try:
        capture = read(path)
    except SplatFileError as error:
        assert str(error).startswith("it") and "\n" not in str(error)
        return
    splats = capture.splats
    assert len(splats) > 0
    assert all(np.isfinite(array).all() for array in [*splats.arrays.values(), capture.offset, capture.up])
    assert splats.scale.min() >= 0 and 0 <= splats.opacity.min() <= splats.opacity.max() <= 1
    np.testing.assert_allclose(np.linalg.norm(splats.rotation, axis=1), 1, atol=1e-6)


def test_missing_file_and_folder(tmp_path):
    assert cause(tmp_path / "absent.ply") == "it does not exist"
    assert cause(tmp_path).startswith("it is a folder with no splat file")


@pytest.mark.parametrize(
    ("owner", "name", "error", "expected"),
    [
        (Path, "open", PermissionError(13, "Permission denied"), "the system cannot read it (Permission denied)"),
        (Splats, "empty", MemoryError(), "there is not enough memory for it"),
    ],
)
def test_failure_of_the_system(ply_bytes, saved, monkeypatch, owner, name, error, expected):
    def fail(*arguments):
        raise error

    path = saved(ply_bytes(COLUMNS))
    with monkeypatch.context() as patch:
        patch.setattr(owner, name, fail)
        message = cause(path)
    assert message == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"", "it is empty"),
        (b"plywood prices\n", "it is not a PLY file"),
        (b"ply\nformat ascii 1.0\nelem", SHORT),
        (b"ply\n" + b"x" * limits.MAX_HEADER_BYTES, "its header has no end"),
        (b"ply\nformat morse 1.0\nend_header\n", "its header is damaged"),
        (b"ply\nformat ascii 1.0\nelement vertex -1\nend_header\n", "its header is damaged"),
        (b"ply\nformat ascii 1.0\nend_header\n", "it holds no splats"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_header(saved, content, expected):
    assert cause(saved(content)).startswith(expected)


@pytest.mark.parametrize(
    ("removed", "expected"),
    [
        ("rot_.", "it lacks rot_0 to rot_3"),
        ("z|opacity", "it lacks z, opacity"),
        ("f_rest_4", "it lacks f_rest_4"),
        ("f_dc_.", "it lacks f_dc_0 to f_dc_2"),
        ("..+", "it is a point cloud or mesh, with no splat properties (use File > Import > Stanford PLY)"),
    ],
)
def test_missing_properties(ply_bytes, saved, removed, expected):
    columns = {name: column for name, column in COLUMNS.items() if not re.fullmatch(removed, name)}
    assert cause(saved(ply_bytes(columns))) == expected


def test_no_rows_or_no_usable_ones(ply_bytes, saved):
    assert cause(saved(ply_bytes({name: c[:0] for name, c in COLUMNS.items()}))) == "it holds no splats"
    assert "no usable splats" in cause(saved(ply_bytes({name: c * 0 for name, c in COLUMNS.items()})))


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_false_count_and_cut_are_refused_before_allocating(ply_bytes, saved, monkeypatch, encoding):
    monkeypatch.setattr(Splats, "empty", lambda *arguments: pytest.fail("allocated"))
    content = ply_bytes(COLUMNS, encoding)
    for count in [7, 2_000_000_000, 10**30]:
        assert cause(saved(content.replace(b"vertex 6", b"vertex %d" % count))) == SHORT
    for cut in [30, 400]:
        assert cause(saved(content[:-cut])) == SHORT


@pytest.mark.parametrize("encoding", ENCODINGS[:2])
def test_count_that_leaves_out_whole_rows_is_refused(ply_bytes, saved, encoding):
    content = ply_bytes(COLUMNS, encoding).replace(b"vertex 6", b"vertex 4")
    assert cause(saved(content)) == "it holds more splats than its header says"


@pytest.mark.parametrize("unit", [b"\0", b"\n", b"1 ", b"note", b"\xff"])
def test_trailer_as_long_as_a_row_is_ignored(ply_bytes, saved, unit):
    trailer = unit * (4 * len(COLUMNS) // len(unit))
    assert len(read(saved(ply_bytes(COLUMNS) + trailer)).splats) == 6


@pytest.mark.parametrize("last_row", [b"1 2 3\n", b"one " * len(COLUMNS) + b"\n", b"\x1c\n"])
def test_ascii_row_that_is_not_numbers(ply_bytes, saved, last_row):
    content = b"".join(ply_bytes(COLUMNS, "ascii").splitlines(keepends=True)[:-1]) + last_row
    assert cause(saved(content)) == "its rows do not hold the numbers that its header lists"


@settings(max_examples=200)
@given(encoding=st.sampled_from(ENCODINGS), data=st.data())
def test_cut_or_corrupted_bytes(ply_bytes, saved, encoding, data):
    content = bytearray(ply_bytes(COLUMNS, encoding, ["Vertical axis: 0 1 0"]))
    first = data.draw(st.sampled_from([0, content.index(b"end_header")]))
    places = st.integers(first, len(content) - 1)
    for place, patch in data.draw(st.lists(st.tuples(places, st.binary(max_size=8)), max_size=6)):
        content[place : place + len(patch)] = patch
    assert_sound_or_refused(saved(content[: data.draw(st.none() | places)]))


@settings(max_examples=200)
@given(encoding=st.sampled_from(ENCODINGS), data=st.data())
def test_swapped_words(ply_bytes, saved, encoding, data):
    content = ply_bytes({"label": np.ones(6, "u1")} | COLUMNS, encoding)
    words = re.split(rb"([ \n])", content.replace(b"element", b"element face 0\nproperty int a\nelement"))
    swaps = st.tuples(st.sampled_from(range(0, len(words), 2)), st.sampled_from(WORDS))
    for place, word in data.draw(st.lists(swaps, min_size=1, max_size=2)):
        words[place] = word
    assert_sound_or_refused(saved(b"".join(words)))


@given(st.lists(st.floats(), min_size=len(COLUMNS), max_size=len(COLUMNS)))
def test_any_doubles(ply_bytes, saved, row):
    columns = {name: np.array([value]) for name, value in zip(COLUMNS, row, strict=True)}
    assert_sound_or_refused(saved(ply_bytes(columns)))
