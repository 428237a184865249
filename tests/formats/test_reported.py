"""Files of the kinds that people have reported against other programs."""

import gzip
import struct

import numpy as np
import pytest

from addon.core.capture import Capture
from addon.formats import WRITERS, SplatFileError, read, write
from support.data import shared
from support.formats import assert_same, skip_without_library
from support.scenes import random_splats


def reported(name):
    return read(shared(f"reported/{name}"))


@pytest.mark.parametrize(
    ("name", "right"),
    [
        ("mip_filter_3d.ply", "mip_filter_3d.right.ply"),
        ("cloudcompare_prefix.ply", "clean.ply"),
        ("linear_scale_logit_opacity.ply", "clean.ply"),
        ("one_scale.ply", "one_scale.right.ply"),
        ("ply_in_a_zip.zip", "clean.ply"),
        ("spz_padded.glb", "spz_padded.right.glb"),
    ],
)
def test_same_as_the_right_file(name, right):
    found, wanted = reported(name), reported(right)
    assert_same(found.splats, wanted.splats, 1e-6)
    assert (found.up, found.antialiased) == (wanted.up, wanted.antialiased)


def test_spark_sample_gives_its_leaves():
    found, wanted = reported("spark_lod.spz").splats, reported("clean.ply").splats
    np.testing.assert_allclose(found.position, wanted.position, atol=2**-12)
    np.testing.assert_allclose(found.opacity, wanted.opacity, atol=1.01 / 255)


def test_legacy_cube():
    splats = reported("UnitSH_legacy.glb").splats
    assert (len(splats), splats.degree, np.abs(splats.position).max()) == (9, 3, 50)


def test_spacetime_sample_shows_one_moment():
    capture = reported("spacetime_4d.ply")
    assert capture.splats.opacity.sum() < reported("clean.ply").splats.opacity.sum() / 4
    assert capture.notes == ["one moment of a 4D capture (Spacetime Gaussians), at time 0.5"]


def test_survey_sample():
    capture = reported("survey_comments_a.ply")
    assert (capture.up, capture.states_up, capture.offset) == ((0, 0, 1), True, (500000.25, 4100000.5, 20))


def spark_tree(children):
    body = bytes(27) + bytes([250, 51, 128]) + bytes(27) + struct.pack("<3H3I", children, 0, 0, 1, 0, 0)
    return gzip.compress(struct.pack("<4sII4B", b"NGSP", 2, 3, 0, 12, 0x80, 0) + body)


def test_spark_tree(saved):
    np.testing.assert_allclose(read(saved(spark_tree(2))).splats.opacity, [0.4, 1])
    with pytest.raises(SplatFileError, match="one chunk"):
        read(saved(spark_tree(3)))


@pytest.mark.parametrize("padding", [b"\x1f", b"\x1f\x8b\x08", b"   ", b"\xff\0\0", bytes(3)])
def test_padding_after_the_gzip_stream(saved, padding):
    assert len(read(saved(spark_tree(2) + padding)).splats) == 2


@pytest.mark.parametrize("unit", [1, 1e4])
@pytest.mark.parametrize("writer", WRITERS, ids=lambda writer: writer.name)
def test_every_export_states_its_axis(tmp_path, writer, unit):
    skip_without_library(writer.ending)
    splats, path = random_splats(20, 0), tmp_path / f"a{writer.ending}"
    splats.position *= unit
    write(path, Capture(splats, writer.up or Capture.up))
    assert read(path).states_up


def test_spz_of_the_first_release_states_its_axis(tmp_path):
    write(path := tmp_path / "a.spz", Capture(random_splats(20, 0)))
    path.write_bytes(path.read_bytes().replace(b"SpLa", bytes(4), 1))
    assert read(path).states_up


@pytest.mark.parametrize("name", ["robot.ply", "robot.compressed.ply", "robot.glb", "robot.v3.spz", "minimal.splat"])
def test_other_programs_state_no_axis(name):
    assert not read(shared(f"formats/{name}")).states_up
