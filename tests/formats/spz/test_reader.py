import gzip
import struct
import sys
import tracemalloc

import numpy as np
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from addon.core.transforms import upright
from addon.formats import SplatFileError, read
from support.data import shared
from support.formats import assert_same, assert_splats_or_our_error, damaged, drawn_score

SAMPLES = ["minimal-raw.spz", "minimal-v2.spz", "robot.v3.spz", "robot.v4.spz", "train.v3.spz", "wgpu.v2.spz"]
KINDS = [(1, gzip.compress), (2, gzip.compress), (2, bytes), (3, gzip.compress), (4, bytes)]


def one_splat(version):
    """At (1, -2, 0.5), turned about X by the quaternion (0.8, -0.6, 0, 0), with one band."""
    fixed = b"".join(value.to_bytes(3, "little", signed=True) for value in (256, -512, 128))
    position = struct.pack("<3e", 1, -2, 0.5) if version == 1 else fixed
    rotation = bytes([51, 128, 128]) if version < 3 else struct.pack("<I", 3 << 30 | (512 + 434) << 20)
    return [position, b"\x33", bytes([0, 255, 204]), bytes([160, 144, 0]), rotation, bytes(range(0, 144, 16))]


def spz(version, wrap, streams=None, count=1, flags=0, extensions=b""):
    streams = streams or one_splat(version)
    header = struct.pack("<4sIIBBB", b"NGSP", version, count, 1, 8, flags | 2 * bool(extensions))
    if version != 4:
        return wrap(header + b"\0" + b"".join(streams) + extensions)
    frames = [zstandard.compress(stream) for stream in streams]
    sizes = [(len(frame), count * len(plain)) for frame, plain in zip(frames, one_splat(4), strict=True)]
    table = b"".join(struct.pack("<QQ", *pair) for pair in sizes)
    return header + struct.pack("<BI12x", 6, 32 + len(extensions)) + extensions + table + b"".join(frames)


@pytest.mark.parametrize("name", SAMPLES)
def test_samples_match_another_decoder(name):
    found, wanted = read(shared(f"formats/{name}")).splats, read(shared(f"formats/decoded/{name}.ply")).splats
    assert_same(found, wanted, 2e-6, 1e-5)
    assert drawn_score(found, wanted) >= 45


@pytest.mark.parametrize(("version", "wrap"), KINDS)
@pytest.mark.parametrize("antialiased", [False, True])
def test_every_version(saved, version, wrap, antialiased):
    capture = read(saved(spz(version, wrap, flags=antialiased)))
    splats = capture.splats
    assert (capture.up, capture.antialiased) == ((0, 1, 0), antialiased)
    assert splats.position.tolist() == [[1, -2, 0.5]]
    assert splats.opacity[0] == pytest.approx(0.2)
    assert np.log(splats.scale[0]) == pytest.approx([0, -1, -10])
    assert splats.rotation[0] == pytest.approx([0.8, -0.6, 0, 0], abs=0.004)
    assert splats.sh[0, 0] == pytest.approx([-10 / 3, 10 / 3, 2])
    assert splats.sh[0, 1:].ravel().tolist() == [step / 8 - 1 for step in range(9)]


@pytest.mark.parametrize(("version", "wrap"), KINDS[3:])
@pytest.mark.parametrize(
    ("system", "upright_position"),
    [(0, [1, -0.5, -2]), (4, [1, -0.5, -2]), (6, [1, 0.5, 2]), (8, [-1, -0.5, -2]), (12, [1, -2, 0.5])],
)
def test_coordinate_systems(saved, version, wrap, system, upright_position):
    extensions = struct.pack("<II3x", 0x12340001, 3) + struct.pack("<III", 0xADBE0003, 4, system)
    capture = read(saved(spz(version, wrap, extensions=extensions)))
    assert upright(capture.up) @ capture.splats.position[0] == pytest.approx(upright_position)
    assert "unknown SPZ extensions ignored" in capture.notes
    assert any("left-handed" in note for note in capture.notes) == (system == 8)


def test_infinite_half_floats_are_dropped(saved):
    streams = [stream * 2 for stream in one_splat(1)]
    streams[0] = struct.pack("<6e", np.inf, 0, 0, 1, 2, 3)
    capture = read(saved(spz(1, gzip.compress, streams, count=2)))
    assert capture.splats.position.tolist() == [[1, 2, 3]]
    assert "dropped 1 splat" in capture.notes[0]


def bomb(version, wrap):
    streams = one_splat(version)
    streams[-1] += bytes(30_000_000)
    return spz(version, wrap, streams)


def with_gzip_length(content, count):
    return content[:-4] + struct.pack("<I", 16 + 29 * count)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: bomb(3, gzip.compress), "another size"),
        (lambda: with_gzip_length(bomb(3, gzip.compress), 1), "more data"),
        (lambda: bomb(4, bytes), "more data"),
        (lambda: spz(3, gzip.compress, count=10**8), "another size"),
        (lambda: with_gzip_length(spz(3, gzip.compress, count=10**8), 10**8), "damaged"),
        (lambda: spz(2, bytes, count=10**8), "shorter"),
        (lambda: spz(4, bytes, count=10**8), "shorter"),
        (lambda: spz(4, bytes, count=2**32 - 1), "limit"),
        (lambda: spz(3, gzip.compress)[:-9], "cut short"),
        (lambda: spz(4, bytes)[:-1], "shorter"),
        (lambda: spz(3, gzip.compress, count=0), "no splats"),
        (lambda: spz(5, bytes), "version 5"),
        (lambda: spz(4, bytes, extensions=struct.pack("<II", 1, 9)), "extensions"),
        (lambda: spz(4, bytes, extensions=struct.pack("<III", 0xADBE0003, 4, 17)), "coordinate system"),
        (lambda: gzip.compress(b"something else"), "not a"),
    ],
)
def test_refused_without_a_large_allocation(saved, make, cause):
    path = saved(make())
    tracemalloc.start()
    try:
        with pytest.raises(SplatFileError, match=cause):
            read(path)
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


def test_a_missing_library_is_named(saved, monkeypatch):
    path = saved(spz(4, bytes))
    monkeypatch.setitem(sys.modules, "zstandard", None)
    with pytest.raises(SplatFileError, match="zstandard"):
        read(path)


@settings(max_examples=300)
@given(kind=st.sampled_from(KINDS), inside=st.booleans(), data=st.data())
def test_damage_outside_or_inside_the_compression(saved, kind, inside, data):
    version, wrap = kind
    plain = spz(version, bytes, extensions=struct.pack("<III", 0xADBE0003, 4, 8))
    wrap = (lambda content: gzip.compress(content, mtime=0)) if wrap is gzip.compress else wrap
    assert_splats_or_our_error(saved(wrap(data.draw(damaged(plain))) if inside else data.draw(damaged(wrap(plain)))))


@pytest.mark.parametrize("name", SAMPLES)
@given(data=st.data())
def test_damaged_samples(saved, name, data):
    assert_splats_or_our_error(saved(data.draw(damaged(shared(f"formats/{name}").read_bytes()))))
