"""Times each call in a new file, with the memory that it adds and the longest that it keeps Esc waiting."""

import re
import shutil
import sys
import threading
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import bpy
import numpy as np
import psutil

from .call_scans import SCANS
from .call_site import Call, Site
from .calls import CALLS
from .scenes import MissingScanError
from .viewport import extension

_SAMPLE = 0.02  # seconds between two looks at the memory


@contextmanager
def _memory_samples() -> Iterator[list[int]]:
    process, is_over = psutil.Process(), threading.Event()
    samples = [process.memory_info().rss]

    def watch() -> None:
        while not is_over.wait(_SAMPLE):
            samples.append(process.memory_info().rss)

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield samples
    finally:
        is_over.set()
        watcher.join()
        samples.append(process.memory_info().rss)


def _timed(call: Call, count: int) -> str:
    finish, marks, remarks = extension("core.steps").finish, [time.perf_counter()], []

    def marking(steps: Generator, _progress: object = None) -> object:
        return finish(steps, lambda _: marks.append(time.perf_counter()))

    with patch.object(extension("features.common.long_tool"), "finish", marking), _memory_samples() as memory:
        try:
            call()
        except (RuntimeError, extension("data.datablock").SplatDataError) as error:
            print(error, file=sys.stderr)
            remarks.append("refused")
        bpy.context.view_layer.update()  # in which the extension follows Blender's own operators
        end = time.perf_counter()
    if len(marks) > 1:
        remarks.insert(0, f"Esc {np.diff(marks).max():.1f}")
    return ", ".join([f"{end - marks[0]:.1f} s", *remarks, f"{(max(memory) - memory[0]) / count:.0f} B"])


def _column(scan: str, names: Sequence[str], folder: Path) -> dict[str, str]:
    folder.mkdir()
    site, column = Site(SCANS[scan](), folder), {"Call": scan}
    for name in names:
        site.renew()
        call = CALLS[name](site)
        bpy.context.view_layer.update()
        column[name] = _timed(call, len(site.splats))
        print(f"{scan}: {name}: {column[name]}", file=sys.stderr, flush=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    shutil.rmtree(folder)
    return column


def measure(folder: Path, scans: Sequence[str], only: str) -> list[dict[str, str]]:
    names, columns = [name for name in CALLS if re.search(only, name, re.IGNORECASE)], []
    for scan in scans:
        try:
            columns.append(_column(scan, names, folder / "calls"))
        except MissingScanError as error:
            print(f"{scan}: {error}")
    return columns
