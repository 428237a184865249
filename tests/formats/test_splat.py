"""Generated .splat files, and other files that only claim to be .splat or .ksplat."""

import numpy as np
import pytest
from hypothesis import given

from addon.core.capture import Capture
from addon.core.sh import DC
from addon.formats import SplatFileError, read, write
from support.formats import assert_splats_or_our_error, damaged, splat_bytes
from support.scenes import random_splats

RANDOM = np.random.default_rng(0)
IMPOSTORS = {
    "prose": b"The quick brown fox jumps over the lazy dog.\n" * 64,
    "capitals": b"ABBA@CAB" * 64,
    "accents": "Größe 庭 ".encode() * 320,
    "numbers": b"0.25 1.50 3.75\n" * 64,
    "random": RANDOM.bytes(6400),
    "zeros": bytes(6400),
    "floats": RANDOM.random(1600, np.float32).tobytes(),
    "grey picture": b"BM" + bytes(62) + b"\x40" * 6400,
    "gradient": b"BM" + bytes(62) + np.repeat(np.arange(256, dtype="u1"), 3).tobytes() * 8,
    "font": b"\0\1\0\0\0\x0d\0\x80" + RANDOM.bytes(6392),
}


@pytest.mark.parametrize("count", [1, 5000])
def test_values(saved, count):
    splats = random_splats(count, 0)
    found = read(saved(splat_bytes(splats), "no extension")).splats
    for field, step in {"position": 0, "scale": 0, "rotation": 1 / 128, "opacity": 1 / 510, "sh": 1 / 510 / DC}.items():
        np.testing.assert_allclose(getattr(found, field), getattr(splats, field), rtol=1e-6, atol=step)


def test_a_converted_point_cloud_has_no_unit_rotations(saved):
    splats = random_splats(20, 0)
    splats.scale[:] = 0.01
    rows = np.frombuffer(bytearray(splat_bytes(splats)), "u1").reshape(-1, 32)
    rows[:, 28:] = 255, 0, 0, 0
    found = read(saved(rows.tobytes(), "a.splat")).splats
    np.testing.assert_array_equal(found.position, splats.position)
    np.testing.assert_allclose(np.linalg.norm(found.rotation, axis=1), 1, atol=1e-6)


def test_invalid_rows_and_padding_are_dropped(saved):
    splats = random_splats(20, 0)
    splats.position[0, 1] = np.nan
    splats.scale[1, 0] = np.inf
    capture = read(saved(splat_bytes(splats) + bytes(32 * 50), "a.splat"))
    np.testing.assert_array_equal(capture.splats.position, splats.position[1:])
    assert capture.splats.scale[0, 0] == 1e9
    assert capture.notes == ["dropped 51 splats with an invalid number or a zero rotation"]


def test_survey_coordinates_are_recentred(saved):
    splats = random_splats(20, 0)
    splats.position += np.float32([60_000, 0, 0])
    capture = read(saved(splat_bytes(splats), "a.splat"))
    assert capture.offset == (60_000, 0, 0)
    np.testing.assert_array_equal(capture.splats.position + np.array(capture.offset), splats.position)


def test_cut_file(saved):
    with pytest.raises(SplatFileError, match="cut short"):
        read(saved(splat_bytes(random_splats(20, 0))[:-1], "a.splat"))


@pytest.mark.parametrize("extension", ["splat", "ksplat"])
@pytest.mark.parametrize("kind", IMPOSTORS)
def test_mislabelled_file_is_refused(saved, kind, extension):
    with pytest.raises(SplatFileError, match=f"it is not a {extension.upper()} file"):
        read(saved(IMPOSTORS[kind], f"a.{extension}"))


@given(content=damaged(splat_bytes(random_splats(5, 0))))
def test_damaged(saved, content):
    assert_splats_or_our_error(saved(content, "a.splat"))


@pytest.mark.parametrize("count", [1, 20000])
def test_writing(tmp_path, count):
    splats, path = random_splats(count, 0), tmp_path / "a.splat"
    splats.position.view("<u4")[0, 0] = 0x3F088B1F  # the first bytes of a gzip file
    write(path, Capture(splats))
    found, wanted = (np.frombuffer(data, "<u4").reshape(-1, 8) for data in (path.read_bytes(), splat_bytes(splats)))
    assert np.abs(found[:, :6].astype(int) - wanted[:, :6]).max() == 1
    assert np.mean(found[:, 6:] != wanted[:, 6:]) < 0.001  # where rounding is a tie
    assert len(read(path).splats) == count


def test_an_export_names_all_that_it_cannot_hold(tmp_path):
    splats = random_splats(20, 1)
    splats.sh[:, 0], splats.sh[:2, 0] = 0, 5
    notes = write(tmp_path / "a.splat", Capture(splats, antialiased=True, offset=(1e6, 0, 0), comments=["CC BY"]))
    losses = ["harmonics above degree 0", "comments", "antialiasing", "colour of 2 splats", "survey offset"]
    assert all(loss in note for loss, note in zip(losses, notes, strict=True))
