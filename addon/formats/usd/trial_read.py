"""A trial read in a process of its own, since one wrong byte can make pxr take all memory, hang or crash."""

# This file is also the script of that process, so it has no relative imports.
import faulthandler
import json
import os
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

STARTED = "trial started"
# What the trial may take: a base, and an allowance for each byte of the files.
SECONDS, SECONDS_PER_BYTE = 5, 1e-6
MEMORY, MEMORY_PER_BYTE = 512 << 20, 64
_REPORT_SECONDS = 0.1


def fails(layers: list[str], library_folder: Path, waiting: Callable[[], None]) -> bool:
    """False too where no trial can run, so that such a system still reads sound files. `waiting` may raise."""
    if not sys.executable:
        return False
    environment = os.environ | {
        "PYTHONPATH": str(library_folder),
        "PXR_WORK_THREAD_LIMIT": "1",  # the stacks of threads would count as memory
        "USDC_ENABLE_ZERO_COPY_ARRAYS": "0",  # only copying an array checks that it ends within the file
        "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",  # page faults would take most of that copy's time
    }
    try:
        trial = subprocess.Popen(
            [sys.executable, "-P", "-B", __file__],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError:
        return False
    with trial, ThreadPoolExecutor(1) as pool:
        try:
            talk = pool.submit(trial.communicate, json.dumps(layers).encode())
            while not wait([talk], _REPORT_SECONDS).done:
                waiting()
        finally:
            trial.kill()
    return trial.returncode != 0 and STARTED.encode() in talk.result()[0]


def _read_every_value(layers: list[str]) -> None:
    """Of these files alone: those that they refer to are not yet known to be in the folder."""
    from pxr import Ar, Sdf

    print(STARTED, flush=True)
    for name in layers:
        _allow(Path(Ar.SplitPackageRelativePathOuter(name)[0]).stat().st_size)
        Sdf.Layer.CreateAnonymous().TransferContent(Sdf.Layer.FindOrOpen(name))


def _allow(size: int) -> None:
    # This timer fires even while pxr holds the interpreter's lock.
    faulthandler.dump_traceback_later(SECONDS + SECONDS_PER_BYTE * size, exit=True)
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
        with suppress(ValueError, OSError):  # a lower ceiling, or macOS
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY + MEMORY_PER_BYTE * size, ceiling))


if __name__ == "__main__":
    _read_every_value(json.load(sys.stdin))
