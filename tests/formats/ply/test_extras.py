"""Extra columns and comments, read and written."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plyfile import PlyData

from addon.core.capture import Capture
from addon.formats import SplatFileError, read, write
from support.data import shared
from support.formats import assert_same
from support.scenes import ply_columns, random_splats, write_ply

SPLATS = random_splats(3, 1)
CREDIT = ["© Stéphane 庭, 100%25", "Licence: CC BY 4.0", "Local origin: my garden"]


def with_columns(**columns):
    splats = SPLATS[:]
    splats.extras = columns
    return splats


@pytest.mark.parametrize("encoding", ["ascii", "binary_little_endian", "binary_big_endian"])
def test_columns_keep_their_types_and_rows(saved, ply_bytes, encoding):
    extras = {
        "größe": np.uint8([1, 2, 255]),
        "gps:time": np.array([0.1, 0, 1e9 + 0.1]),
        "id": np.int32([-5, 0, 2**31 - 1]),
    }
    columns = ply_columns(SPLATS) | dict.fromkeys(("nx", "ny", "nz"), np.zeros(3)) | extras
    columns["x"] = np.float32([0, np.nan, 1])
    path = saved(ply_bytes(columns, encoding))
    assert write(path, read(path)) == []
    found = read(path).splats.extras
    assert list(found) == list(extras)
    for name, column in extras.items():
        np.testing.assert_array_equal(found[name], column[[0, 2]], strict=True)


def test_normals_stay_in_their_usual_place(tmp_path):
    normals = {"nx": np.zeros(3), "ny": np.array([0, 0, 0.1]), "nz": np.zeros(3)}
    write(tmp_path / "a.ply", Capture(with_columns(**normals)))
    assert PlyData.read(tmp_path / "a.ply", mmap=False)["vertex"].data.dtype.names[3:6] == tuple(normals)
    found = read(tmp_path / "a.ply").splats
    np.testing.assert_equal(found.extras, normals)
    assert_same(found, SPLATS, 1e-6)


TEXTS = st.text() | st.sampled_from(["a\nend_header\n", "\rproperty float x", "Vertical Axis: z", "antialiased 1"])
NAMES = TEXTS | st.sampled_from(["x", "extra_x", "f_rest_9", "f_rest_", "packed_position", "a b", "a_b", "a:b", "list"])


@given(comments=st.lists(TEXTS, max_size=4), names=st.lists(NAMES, max_size=4, unique=True))
def test_no_text_can_change_the_header(saved, comments, names):
    path, splats = saved(b""), with_columns(**{name: np.full(3, index) for index, name in enumerate(names)})
    write(path, Capture(splats, comments=comments))
    found, header = read(path), path.read_bytes().partition(b"end_header")[0]
    assert_same(found.splats, SPLATS, 1e-6)
    assert (found.up, found.antialiased) == (Capture.up, False) and len(found.comments) <= len(comments)
    assert [column[0] for column in found.splats.extras.values()] == list(range(len(names)))
    write(path, found)
    assert path.read_bytes().partition(b"end_header")[0] == header


@pytest.mark.parametrize("ending", [".ply", ".compressed.ply", ".glb"])
def test_credits_survive_and_our_own_comments_do_not_go_stale(tmp_path, ply_bytes, ending):
    stale = ["Vertical Axis: z", "SplatRenderMode: mip", "SH degree: 1", "Offset to add: 1 2 3", "Filler rows: 0 1"]
    (tmp_path / "in.ply").write_bytes(ply_bytes(ply_columns(SPLATS), comments=stale + CREDIT))
    capture, path = read(tmp_path / "in.ply"), tmp_path / f"a{ending}"
    capture.antialiased, capture.offset = False, (0, 0, 0)
    for _ in range(3):
        assert write(path, capture) == []
        capture = read(path)
        assert (capture.comments, capture.antialiased, capture.offset) == (CREDIT, False, (0, 0, 0))


@pytest.mark.parametrize("ending", [".compressed.ply", ".spz", ".glb"])
def test_what_a_format_cannot_hold_is_named(tmp_path, ending):
    splats = with_columns(label=np.arange(3), antialiased=np.array([True, True, False]))
    notes = "; ".join(write(tmp_path / f"a{ending}", Capture(splats, comments=CREDIT)))
    assert "columns 'label'," in notes and "only some" in notes and ("comments" in notes) == (ending == ".spz")
    assert read(tmp_path / f"a{ending}").antialiased


def test_other_elements_are_named_as_left_out(saved, ply_bytes):
    data = ply_bytes(ply_columns(SPLATS)).replace(b"end_header", b"element camera 1\nproperty uchar a\nend_header")
    assert read(saved(data + b"\1")).notes == ["left out 'camera'"]


def test_a_header_that_could_not_be_read_back_is_refused(tmp_path):
    with pytest.raises(SplatFileError, match="1 MiB"):
        write(tmp_path / "a.ply", Capture(SPLATS, comments=["a" * 2**20]))


def test_a_map_position_in_comments_is_kept_once(tmp_path):
    capture = read(shared("reported/survey_comments_a.ply"))
    assert (capture.up, capture.offset) == ((0, 0, 1), (500000.25, 4100000.5, 20))
    write(tmp_path / "a.ply", capture)
    again = read(tmp_path / "a.ply")
    assert again.offset == capture.offset and "epsg 32633" in again.comments


def test_a_plain_file_has_neither(tmp_path):
    write(tmp_path / "b.ply", read(write_ply(tmp_path / "a.ply", SPLATS)))
    capture = read(tmp_path / "b.ply")
    assert not capture.comments and not capture.splats.extras
