import copy
import json
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.core.capture import Capture
from addon.core.sh import dc_from_colour
from addon.core.splats import Splats
from addon.formats import SplatFileError, read, write
from support.formats import assert_same
from support.gltf import KHR
from support.scenes import random_splats

OFFSETS = st.just((0.0, 0.0, 0.0)) | st.tuples(st.floats(1e5, 1e7), st.floats(-1e3, 1e3), st.floats(-1e7, 1e7))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("gltf") / "written.glb"


@given(st.integers(1, 60), st.integers(0, 4), st.integers(0, 999), st.booleans(), OFFSETS)
def test_round_trip(path, count, degree, seed, antialiased, offset):
    splats = random_splats(count, degree, seed)
    splats.scale[0, 0], splats.opacity[0] = 0, seed % 2
    wanted = copy.deepcopy(splats)
    notes = write(path, Capture(splats, antialiased=antialiased, offset=offset))
    capture = read(path)

    assert_same(splats, wanted)
    wanted.sh = wanted.sh[:, :16]
    assert_same(capture.splats, wanted, 1e-7)
    assert np.array_equal(capture.splats.position, wanted.position)
    assert (capture.antialiased, capture.offset, len(notes)) == (antialiased, offset, int(degree == 4))


def test_rows_keep_their_order_over_many_blocks(path):
    splats = random_splats(70_000, 1)
    write(path, Capture(splats))
    assert_same(read(path).splats, splats, 1e-7)


def test_it_follows_the_spec(path):
    splats = random_splats(5, 1)
    splats.sh[0, 0], splats.opacity[0] = dc_from_colour(np.array([-1, 0.5, 2])), 0.2
    write(path, Capture(splats))
    content = path.read_bytes()
    magic, version, length, text_length, kind = struct.unpack_from("<4sIII4s", content)
    assert (magic, version, length, text_length % 4, kind) == (b"glTF", 2, len(content), 0, b"JSON")
    root, data = json.loads(content[20 : 20 + text_length]), content[28 + text_length :]
    assert struct.unpack_from("<I4s", content, 20 + text_length) == (len(data), b"BIN\0")
    assert (root["buffers"], root["extensionsUsed"]) == ([{"byteLength": len(data)}], [KHR])

    (primitive,) = root["meshes"][0]["primitives"]
    assert primitive["mode"] == 0
    assert primitive["extensions"] == {KHR: {"kernel": "ellipse", "colorSpace": "srgb_rec709_display"}}
    position, colour = (root["accessors"][primitive["attributes"][name]] for name in ("POSITION", "COLOR_0"))
    assert [position["min"], position["max"]] == [splats.position.min(0).tolist(), splats.position.max(0).tolist()]
    start = root["bufferViews"][colour["bufferView"]]["byteOffset"]
    assert colour["normalized"] and list(data[start : start + 4]) == [0, 55, 255, 51]


@pytest.mark.parametrize(("count", "cause"), [(0, "no splats"), (18_000_000, "at most 4 GB")])
def test_too_few_or_too_many(tmp_path, count, cause):
    arrays = (np.broadcast_to(array, (count, *array.shape[1:])) for array in random_splats(1).arrays.values())
    with pytest.raises(SplatFileError, match=cause):
        write(tmp_path / "large.glb", Capture(Splats(*arrays)))
    assert not list(tmp_path.iterdir())
