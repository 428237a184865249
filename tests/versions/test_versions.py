"""A .blend saved by one Blender opens in the others."""

import os
import subprocess

import pytest

from support.data import ROOT

VERSIONS = ["4.2", "4.5", "5.2", "5.3"]


def run(version, *arguments):
    if "SPLAT_LAYOUT_PYTHONS" not in os.environ:
        pytest.skip("needs every bpy wheel: run ./dev test versions")
    python = os.environ["SPLAT_LAYOUT_PYTHONS"].split(os.pathsep)[VERSIONS.index(version)]
    environment = os.environ | {"PYTHONPATH": f"{ROOT}{os.pathsep}{ROOT / 'tests'}"}
    command = [python, ROOT / "tests/versions/in_blender.py", *arguments]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Each has moved since it was saved, with the files that it refers to."""
    paths = {}
    for version in VERSIONS:
        folder = tmp_path_factory.mktemp("saved")
        run(version, "save", folder / f"{version}.blend")
        paths[version] = folder.rename(folder.with_name(f"moved{version}")) / f"{version}.blend"
    return paths


@pytest.mark.parametrize("version", VERSIONS)
def test_opening_the_other_versions_files(files, version):
    # Blender 4.2 cannot read any file of Blender 5.
    run(version, "check", *(path for saver, path in files.items() if not (version == "4.2" and saver >= "5")))
