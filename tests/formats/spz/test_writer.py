import copy
import gzip
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.core.capture import Capture
from addon.formats import SplatFileError, read, write
from support.formats import drawn_score
from support.scenes import random_splats


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("spz") / "written.spz"


@given(st.integers(1, 60), st.integers(0, 4), st.integers(0, 999), st.floats(-3, 6), st.booleans())
def test_round_trip(path, count, degree, seed, magnitude, antialiased):
    splats = random_splats(count, degree, seed)
    splats.position *= 10**magnitude
    splats.opacity[0] = seed % 2
    before = copy.deepcopy(splats)
    notes = write(path, Capture(splats, antialiased=antialiased))
    capture = read(path)
    found = capture.splats

    assert all(np.array_equal(values, getattr(before, name)) for name, values in splats.arrays.items())
    assert (capture.antialiased, found.degree) == (antialiased, min(degree, 3))
    assert any("degree" in note for note in notes) == (degree == 4)
    assert not any("clipped" in note for note in notes)
    position = found.position + np.array(capture.offset)
    assert np.abs(position - splats.position).max() <= max(2**-17, np.abs(splats.position).max() / (2**23 - 1))
    assert np.abs(np.log(found.scale / splats.scale)).max() <= 1 / 32 + 1e-6
    assert np.abs(found.opacity - splats.opacity).max() <= 1 / 510 + 1e-6
    assert np.abs((found.rotation * splats.rotation).sum(axis=1)).min() > 1 - 1e-5
    assert np.abs(found.sh[:, 0] - splats.sh[:, 0]).max() <= 0.5 / (0.15 * 255) + 1e-6
    assert np.abs(found.sh[:, 1:] - splats.sh[:, 1:16]).max(initial=0) <= 1 / 256 + 1e-6


def test_it_is_version_3_and_looks_the_same(path):
    splats = random_splats()
    assert write(path, Capture(splats)) == []
    assert struct.unpack_from("<4sIIB", gzip.decompress(path.read_bytes())) == (b"NGSP", 3, 400, 3)
    assert drawn_score(read(path).splats, splats) >= 45


def test_rows_keep_their_order_over_many_blocks(path):
    splats = random_splats(70_000, 1)
    write(path, Capture(splats))
    found = read(path).splats
    assert np.abs(found.position - splats.position).max() <= 2**-17
    assert np.abs(found.sh - splats.sh).max() < 0.014


def test_values_out_of_range_are_clipped_and_reported(path):
    splats = random_splats(3, 1)
    splats.position[0] = 3e38, -1e7, 5
    splats.scale[:2] = 0, 1e9, 1
    splats.sh[0] = 3e38, -50, 0
    splats.rotation[0] = 0
    notes = write(path, Capture(splats, offset=(5e6, 0, -4e5)))
    found = read(path).splats

    assert found.position[0].tolist() == [2**23 - 1, 1 - 2**23, 5]
    assert np.log(found.scale[0]) == pytest.approx([-10, 255 / 16 - 10, 0])
    assert found.sh[0, :2, :2].ravel() == pytest.approx([10 / 3, -10 / 3, 127 / 128, -1])
    assert found.rotation[0].tolist() == [1, 0, 0, 0]
    phrases = ["position of 1 splat", "the colour", "scale of 2 splats", "view-dependent", "steps of 1 ", "5000000"]
    assert all(phrase in note for phrase, note in zip(phrases, notes, strict=True))


def test_nothing_to_write(path):
    with pytest.raises(SplatFileError, match="no splats"):
        write(path, Capture(random_splats(0)))
