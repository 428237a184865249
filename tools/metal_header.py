"""Saves the header through which our oldest Blender compiles GLSL for Metal. It is a string in the macOS wheel."""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from tools.build import MANIFEST

_LANDMARK = b"#define texelFetch _texelFetch_internal"


def _library() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        download = [sys.executable, "-m", "pip", "download", "-qq", "--no-deps", "--only-binary=:all:"]
        for_mac = ["--python-version=3.11", "--platform=macosx_13_0_arm64"]
        subprocess.run([*download, *for_mac, "--dest", folder, f"bpy=={MANIFEST['blender_version_min']}"], check=True)
        with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
            return wheel.read("bpy/__init__.so")


def save(folder: Path) -> Path:
    path = folder / f"metal-{MANIFEST['blender_version_min']}.h"
    if not path.exists():
        library = _library()
        within = library.index(_LANDMARK)
        path.write_bytes(library[library.rindex(b"\0", 0, within) + 1 : library.index(b"\0", within)])
    return path


if __name__ == "__main__":
    print(save(Path(sys.argv[1])))
