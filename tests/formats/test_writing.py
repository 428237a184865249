"""Replacing a file."""

import pytest

from addon.core.capture import Capture
from addon.core.steps import finish
from addon.formats import WRITERS, SplatFileError, expected_size, read, write, write_in_steps
from support.data import shared
from support.formats import skip_without_library
from support.scenes import random_splats

CAPTURE = Capture(random_splats(5, 0))


@pytest.mark.parametrize("ending", [writer.ending for writer in WRITERS])
def test_a_read_only_file_is_left_alone(tmp_path, ending):
    path = tmp_path / f"a{ending}"
    path.write_bytes(b"the only copy")
    path.chmod(0o444)
    with pytest.raises(SplatFileError, match="read-only"):
        write(path, CAPTURE)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"the only copy", [path])


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_permissions_are_kept_from_the_first_byte(tmp_path, mode):
    path, seen = tmp_path / "a.ply", set()
    path.touch()
    path.chmod(mode)
    before = path.stat().st_mode
    finish(write_in_steps(path, CAPTURE), lambda _: seen.update(file.stat().st_mode for file in tmp_path.iterdir()))
    assert seen == {before} == {path.stat().st_mode} and len(read(path).splats) == 5


@pytest.mark.parametrize("writer", WRITERS, ids=lambda writer: writer.name)
def test_the_expected_size_is_near(tmp_path, writer):
    skip_without_library(writer.ending)
    splats = read(shared("captures/playbot31k.ply")).splats[:4000]
    write(tmp_path / f"a{writer.ending}", Capture(splats))
    size = sum(path.stat().st_size for path in tmp_path.rglob("*.*"))
    is_compressed = any(word in writer.name for word in ("SPZ", "SOG", "USDA"))
    assert expected_size(writer, len(splats), splats.degree) == pytest.approx(size, rel=0.25 if is_compressed else 0.02)
