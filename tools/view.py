"""Shows a splat file or the demo in Blender, with a throw-away profile, or else renders it to a PNG."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tools.build import MANIFEST, ROOT, build
from tools.demo import write_demo

OLDEST = MANIFEST["blender_version_min"]


def _version(text: str) -> list[int]:
    found = re.search(r"^Blender (\d+)\.(\d+)", text, re.MULTILINE)
    return [int(part) for part in found.groups()] if found else []


def _why_no_window(blender: str) -> str | None:
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        return "There is no display"
    if not shutil.which(blender):
        return f"Cannot find '{blender}' (set BLENDER to its path)"
    printed = subprocess.run([blender, "--version"], capture_output=True, text=True).stdout
    if _version(printed) < _version(f"Blender {OLDEST}"):
        return f"'{blender}' is not Blender {OLDEST} or later"
    return None


def _open_window(blender: str, *scene: str | bool) -> int:
    script = (
        f"import sys; sys.path.append({str(ROOT)!r}); from tools.view_scene import build_scene; build_scene{scene!r}"
    )
    return subprocess.call([blender, "--factory-startup", "--python-expr", script])


def _render(archive: str, file: str, with_statue: bool) -> None:
    # Importing bpy starts Blender, which must find the throw-away profile already set.
    from tools.view_picture import render_picture
    from tools.view_scene import build_scene

    try:
        api = build_scene(archive, file, with_statue)
    except RuntimeError as refusal:
        sys.exit(str(refusal).strip())
    print(render_picture(api, ROOT / "out" / "view.png"))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev view", description=__doc__)
    parser.add_argument("file", nargs="?", type=Path)
    file = parser.parse_args().file
    blender = os.environ.get("BLENDER", "blender")
    with tempfile.TemporaryDirectory() as profile:
        os.environ["BLENDER_USER_RESOURCES"] = profile
        scene = str(build()), str(file.resolve() if file else write_demo(Path(profile, "Tree.ply"))), not file
        if reason := _why_no_window(blender):
            print(f"{reason}: rendering a picture instead.", file=sys.stderr)
            _render(*scene)
        else:
            sys.exit(_open_window(blender, *scene))


if __name__ == "__main__":
    main()
