"""A trial read in a process of its own, since one wrong byte can make pxr take all memory, hang or crash."""

# This file is also the script of that process, so it has no relative imports.
import faulthandler
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

STARTED = "trial started"
# What the trial may take: a base, and an allowance for each byte of the files.
SECONDS, SECONDS_PER_BYTE = 5, 1e-6
MEMORY, MEMORY_PER_BYTE = 512 << 20, 64


def fails(path: Path, library_folder: Path) -> bool:
    """False too where no trial can run, so that such a system still reads sound files."""
    if not sys.executable:
        return False
    environment = os.environ | {
        "PYTHONPATH": str(library_folder),
        "PXR_WORK_THREAD_LIMIT": "1",  # the stacks of threads would count as memory
        "USDC_ENABLE_ZERO_COPY_ARRAYS": "0",  # only copying an array checks that it ends within the file
    }
    try:
        trial = subprocess.run(
            [sys.executable, "-P", "-B", __file__, str(path)],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError:
        return False
    return trial.returncode != 0 and STARTED.encode() in trial.stdout


def _read_every_value(root: str) -> None:
    """Of the file, and of those that it refers to."""
    from pxr import Ar, Sdf

    print(STARTED, flush=True)
    waiting = [root]
    seen: set[str] = set()
    while waiting:
        name = waiting.pop()
        resolved = str(Ar.GetResolver().Resolve(name))
        # A missing file is for the stage to report.
        if resolved in seen or (seen and not (resolved and Sdf.FileFormat.FindByExtension(name))):
            continue
        seen.add(resolved)
        _allow(Path(Ar.SplitPackageRelativePathOuter(resolved)[0]).stat().st_size)
        layer = Sdf.Layer.FindOrOpen(name)
        Sdf.Layer.CreateAnonymous().TransferContent(layer)
        waiting += [layer.ComputeAbsolutePath(other) for other in layer.GetCompositionAssetDependencies() if other]
        del layer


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
    _read_every_value(sys.argv[1])
