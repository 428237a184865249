"""Reading in steps, which can be stopped."""

import gc
import gzip
import tempfile
import threading
import weakref
import zipfile
from itertools import count
from pathlib import Path

import numpy as np
import pytest

from addon import formats
from addon.core.capture import Capture
from addon.core.steps import finish
from addon.formats.common.progress import in_steps
from support.formats import assert_same, skip_without_library
from support.scenes import random_splats


def packed(path, packing):
    target = path.parent.with_name(f"{path.name}.{packing}")
    if packing == "gz":
        target.write_bytes(gzip.compress(path.read_bytes()))
    else:
        with zipfile.ZipFile(target, "w") as archive:
            for each in path.parent.rglob("*"):
                archive.write(each, each.relative_to(path.parent))
    return target


def read_until(path, report):
    """Closes the steps during that report. False if there are fewer."""
    numbers, is_there = count(), threading.Event()

    def job(progress):
        def held(fraction):
            if next(numbers) == report:
                is_there.set()
            while is_there.is_set():
                progress(fraction)

        formats.read(path, held)

    for _ in (steps := in_steps(job)):
        if is_there.is_set():
            steps.close()
    return is_there.is_set()


@pytest.mark.parametrize(
    ("name", "packing"),
    [*((f"a{end}", "zip") for end in (".ply", ".compressed.ply", ".spz", ".glb", ".sog", ".splat")), ("a.ply", "gz")],
)
def test_stopping_at_any_report_leaves_no_file_and_no_thread(tmp_path, monkeypatch, name, packing):
    skip_without_library(name)
    for folder in ("plain", "temporary"):
        (tmp_path / folder).mkdir()
    formats.write(plain := tmp_path / "plain" / name, Capture(random_splats(40, 1)))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    path, threads, reports = packed(plain, packing), threading.active_count(), 0
    while read_until(path, reports):
        assert threading.active_count() == threads and not any(Path(tempfile.tempdir).iterdir())
        reports += 1
    assert reports > 2
    assert_same(finish(formats.read_in_steps(path)).splats, formats.read(plain).splats)


def test_an_error_reaches_the_caller_and_frees_what_was_read():
    held = []

    def job(_progress):
        held.append(weakref.ref(rows := np.zeros(3)))
        raise formats.SplatFileError(f"it has {len(rows)} rows")

    gc.disable()
    try:
        with pytest.raises(formats.SplatFileError, match="3 rows"):
            finish(in_steps(job))
        assert held[0]() is None
    finally:
        gc.enable()
