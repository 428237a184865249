"""Saves the header through which our oldest Blender compiles GLSL for Metal. It is a string in the macOS wheel."""

import sys
import tempfile
import zipfile
from pathlib import Path

from tools.build import MANIFEST, download_wheel

_LANDMARK = b"#define texelFetch _texelFetch_internal"


def _library() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        for_mac = ["--python-version=3.11", "--platform=macosx_13_0_arm64"]
        download_wheel(f"bpy=={MANIFEST['blender_version_min']}", Path(folder), *for_mac)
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
