"""However a PLY is laid out, the same splats come back."""

import threading
import tracemalloc

import numpy as np
import pytest
from plyfile import PlyData, PlyElement

from addon.formats import EXTENSIONS, read
from addon.formats.common.progress import ROWS_PER_TASK
from support.scenes import ply_columns, random_splats, write_ply

ENCODINGS = ["binary_little_endian", "binary_big_endian", "ascii"]
SPLATS = random_splats(30, degree=1)


def assert_same(splats, expected):
    for field, array in expected.arrays.items():
        assert getattr(splats, field).dtype == np.float32
        np.testing.assert_allclose(getattr(splats, field), array, rtol=1e-6, err_msg=field)


@pytest.mark.parametrize("count", [1, 30])
@pytest.mark.parametrize("degree", range(5))
def test_every_degree(tmp_path, degree, count):
    splats = random_splats(count, degree)
    capture = read(write_ply(tmp_path / "a.ply", splats))
    assert_same(capture.splats, splats)
    assert all(capture.splats.sh[:, k].flags.c_contiguous for k in range((degree + 1) ** 2))
    assert (capture.up, capture.antialiased, capture.offset, capture.notes) == (
        (0, -1, 0),
        False,
        (0, 0, 0),
        [],
    )


def test_coefficients_beyond_degree_four_are_dropped(tmp_path):
    splats = random_splats(30, degree=5)
    capture = read(write_ply(tmp_path / "a.ply", splats))
    np.testing.assert_array_equal(capture.splats.sh, splats.sh[:, :25])
    assert capture.notes == ["dropped the SH coefficients beyond degree 4"]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("kind", ["f4", "f8"])
@pytest.mark.parametrize("shuffled", [False, True])
def test_any_order_type_and_encoding(ply_bytes, saved, encoding, kind, shuffled):
    columns = {"label": np.arange(30, dtype="u1")}
    columns |= {name: column.astype(kind) for name, column in ply_columns(SPLATS).items()}
    columns["y"] = columns["y"].astype("f8")
    names = np.random.default_rng(0).permutation(list(columns)).tolist() if shuffled else columns
    assert_same(read(saved(ply_bytes({name: columns[name] for name in names}, encoding))).splats, SPLATS)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"\n", b"\r\n"),
        (b"\n", b"  \n"),
        (b"1.0\n", b"1.0\r\n\r\n"),
        (b"property float y\n", "comment Größe 庭\nobj_info scan\nproperty float y\n".encode()),
        (b"element", b"comment \xff\xfe is no UTF-8\ncomment end_header\ncomment\nelement"),
    ],
)
def test_untidy_header(ply_bytes, saved, old, new):
    header, end, body = ply_bytes(ply_columns(SPLATS)).partition(b"end_header\n")
    assert_same(read(saved((header + end).replace(old, new) + body)).splats, SPLATS)


def test_ascii_with_crlf_blank_lines_and_no_last_line_end(ply_bytes, saved):
    content = ply_bytes(ply_columns(SPLATS), "ascii")
    assert_same(read(saved(content.rstrip())).splats, SPLATS)
    assert_same(read(saved(content.replace(b"\n", b"\r\n\r\n"))).splats, SPLATS)


@pytest.mark.parametrize("options", [{"byte_order": "<"}, {"byte_order": ">"}, {"text": True}])
def test_other_elements_on_either_side(tmp_path, options):
    faces = np.array([(np.arange(3), 7), (np.arange(5), 8)], [("corners", "O"), ("flag", "u1")])
    vertices = PlyData.read(write_ply(tmp_path / "a.ply", SPLATS))["vertex"]
    elements = [
        PlyElement.describe(faces, "face", len_types={"corners": "u2"}),
        PlyElement.describe(np.ones(4, [("focal", "f8")]), "camera"),
        vertices,
        PlyElement.describe(faces, "edge"),
    ]
    PlyData(elements, **options).write(tmp_path / "b.ply")
    assert_same(read(tmp_path / "b.ply").splats, SPLATS)


@pytest.mark.parametrize("text", [False, True])
def test_list_property_among_the_splat_properties(tmp_path, text):
    columns = ply_columns(SPLATS)
    types = [(name, "f4") for name in columns]
    rows = np.empty(30, [*types[:2], ("seen_by", "O"), *types[2:]])
    for name, column in columns.items():
        rows[name] = column
    for index in range(30):
        rows["seen_by"][index] = np.arange(index % 4)
    PlyData([PlyElement.describe(rows, "vertex")], text=text).write(tmp_path / "a.ply")
    assert_same(read(tmp_path / "a.ply").splats, SPLATS)


def test_content_decides_and_not_the_name(ply_bytes, saved):
    assert ".ply" in EXTENSIONS
    assert_same(read(saved(ply_bytes(ply_columns(SPLATS)), "é 庭.dat")).splats, SPLATS)


@pytest.mark.parametrize(("encoding", "count"), [("binary_little_endian", 2 * ROWS_PER_TASK + 5), ("ascii", 9000)])
def test_long_file_keeps_its_order_and_reports_progress(ply_bytes, saved, encoding, count):
    splats = random_splats(count, degree=1)
    columns = ply_columns(splats)
    bad = [0, 4095, 4096, count // 2, count - 1]
    columns["f_rest_8"][bad] = np.nan
    threads, calls = threading.enumerate(), []
    capture = read(saved(ply_bytes(columns, encoding)), lambda done: calls.append((done, threading.get_ident())))
    assert_same(capture.splats, splats[np.delete(np.arange(count), bad)])
    fractions, callers = zip(*calls, strict=True)
    assert len(fractions) > 3 and fractions[-1] == 1 and list(fractions) == sorted(fractions)
    assert set(callers) == {threading.get_ident()}
    assert threading.enumerate() == threads


def test_dropping_rows_makes_no_second_copy(ply_bytes, saved):
    columns = {name: np.tile(column, 400) for name, column in ply_columns(random_splats(1000)).items()}
    columns["x"][::1000] = np.nan
    path = saved(ply_bytes(columns))
    tracemalloc.start()
    try:
        splats = read(path).splats
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 1.1 * sum(array.nbytes for array in splats.arrays.values())
