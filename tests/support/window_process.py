"""Starts a private X server, and Debian's Blender on it."""

import os
import subprocess
from contextlib import contextmanager
from multiprocessing import Pipe

from support.backend import BACKEND
from support.data import ROOT

# Debian's /usr and /etc cover the host's in a private namespace, which ends with Blender.
# Unlike in a chroot, every other path stays what it is outside.
ENTER_DEBIAN = 'mount --bind "$0/etc" /etc && mount --bind "$0/usr" /usr && exec /usr/bin/blender "$@"'

# Mesa's software Vulkan driver maps memory for each draw, and Blender never has it freed. Linux allows 65,530
# mappings, or about 250 redraws. Placed at rising addresses, they merge into one.
RISING_ADDRESSES = ["setarch", "--addr-compat-layout"]


@contextmanager
def x_server(size):
    """Yields the display's name."""
    command = ["Xvfb", "-displayfd", "1", "-terminate", "-screen", "0", "{}x{}x24".format(*size)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield f":{int(process.stdout.readline())}"
        finally:
            process.terminate()


def _in_debian(*arguments):
    unshare = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    backend = ["--gpu-backend", (BACKEND or "OPENGL").lower()]
    layout = RISING_ADDRESSES if BACKEND == "VULKAN" else []
    return [*layout, *unshare, "sh", "-c", ENTER_DEBIAN, os.environ["SPLAT_LAYOUT_BLENDER_ROOT"], *backend, *arguments]


def _environment(folder):
    return {
        "PATH": "/usr/bin",
        "LANG": "C.UTF-8",
        "HOME": str(folder),
        "TMPDIR": str(folder),
        "BLENDER_USER_RESOURCES": str(folder),
        # Kept between runs, because EEVEE's shaders are slow to compile.
        "MESA_SHADER_CACHE_DIR": str(ROOT / "out" / ".shader_cache"),
    }


def command(folder, arguments):
    """The exit status of `blender -c`, with no display and the profile in `folder`."""
    return subprocess.run(_in_debian("-c", *arguments), env=_environment(folder), timeout=300).returncode


@contextmanager
def blender(display, size, folder, console):
    """Yields the connection to its `window_server`."""
    ours, theirs = Pipe()
    serve = (
        f"import sys; sys.path += {[str(ROOT), str(ROOT / 'tests')]}; "
        f"from support.window_server import Server; Server({theirs.fileno()})"
    )
    command = _in_debian(
        "--factory-startup", "-noaudio", "--window-geometry", "0", "0", *map(str, size), "--python-expr", serve
    )
    environment = _environment(folder) | {"DISPLAY": display}
    (ROOT / "out").mkdir(exist_ok=True)
    with console.open("wb") as output, theirs:
        process = subprocess.Popen(command, env=environment, stdout=output, stderr=output, pass_fds=[theirs.fileno()])
    with process, ours:
        try:
            yield ours
        finally:
            process.kill()
