"""Builds and validates the extension's zip with Blender's own extension tool."""

import importlib.util
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MANIFEST = tomllib.loads((ROOT / "blender_manifest.toml").read_text(encoding="utf-8"))
ZIP = ROOT / "dist" / f"{MANIFEST['id']}-{MANIFEST['version']}.zip"
WHEELS = ROOT / "dist" / "wheels"


def download_wheel(requirement: str, folder: Path, *options: str) -> None:
    download = [sys.executable, "-m", "pip", "download", "-qq", "--no-deps", "--only-binary=:all:"]
    subprocess.run([*download, *options, "--dest", str(folder), requirement], check=True)


def _fetch_wheels() -> None:
    for wheel in map(Path, MANIFEST["wheels"]):
        if not (WHEELS / wheel.name).exists():
            download_wheel("==".join(wheel.name.split("-")[:2]), WHEELS)


def _extension_tool(*arguments: str | Path) -> None:
    """What `blender --command extension` runs."""
    wheel = importlib.util.find_spec("bpy")
    assert wheel and wheel.origin
    script = next(Path(wheel.origin).parent.glob("*/scripts/addons_core/bl_pkg/cli/blender_ext.py"))
    result = subprocess.run([sys.executable, script, *arguments], capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stdout + result.stderr)


def build() -> Path:
    _fetch_wheels()
    with tempfile.TemporaryDirectory(dir=ZIP.parent) as folder:
        stage, built = Path(folder, "stage"), Path(folder, ZIP.name)
        for source in (ROOT / "addon", ROOT / "shaders", WHEELS):
            shutil.copytree(source, stage / source.name, ignore=shutil.ignore_patterns("__pycache__"))
        for name in ("__init__.py", "blender_manifest.toml", "LICENSE"):
            shutil.copy(ROOT / name, stage)
        _extension_tool("build", "--source-dir", stage, "--output-filepath", built)
        _extension_tool("validate", built)
        return built.replace(ZIP)


if __name__ == "__main__":
    print(build())
