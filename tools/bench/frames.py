"""The time and the memory of a final frame, against Blender's own render of the same meshes."""

import json
import math
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import bpy

from addon.core.capture import Capture
from support.scenes import look_at, room

from ..build import ZIP
from ..install import install
from .viewport import extension, seconds

_SIZE, _LARGE = (1280, 720), (7680, 4320)
_CASES = {  # the engine, its samples, and what the shot has
    "Cycles": ("CYCLES", 128, ""),
    "Cycles, with chrome": ("CYCLES", 128, "chrome"),
    "Cycles, with a lens": ("CYCLES", 128, "lens"),
    "EEVEE": ("BLENDER_EEVEE", 16, ""),
    "Workbench": ("BLENDER_WORKBENCH", 0, ""),
}


def _stage(folder: Path, size: tuple[int, int], engine: str, samples: int, extra: str) -> None:
    """Three props in a generated room."""
    bpy.ops.wm.read_homefile(use_empty=True)
    extension("features.files.importing").add_capture(bpy.context, "Room", Capture(room(200), up=(0, 0, 1)))
    scene = bpy.context.scene
    scene.world, scene.render.engine, scene.render.filepath = (
        bpy.data.worlds.new("World"),
        engine,
        str(folder / "frame"),
    )
    scene.render.resolution_x, scene.render.resolution_y = size
    scene.cycles.samples = scene.eevee.taa_render_samples = max(samples, 1)
    scene.cycles.use_denoising = samples > 1
    for x in (-0.9, 0, 0.9):
        bpy.ops.mesh.primitive_monkey_add(size=0.8, location=(x, 0.8, 0.5))
    if extra == "chrome":
        bpy.context.object.data.materials.append(material := bpy.data.materials.new("Chrome"))
        inputs = material.node_tree.nodes["Principled BSDF"].inputs
        inputs["Metallic"].default_value, inputs["Roughness"].default_value = 1, 0
    bpy.ops.object.light_add(type="SUN")
    bpy.ops.object.camera_add()
    scene.camera, lens = bpy.context.object, bpy.context.object.data
    scene.camera.matrix_world = look_at((0, -1.7, 1.2), (0, 0.8, 0.5)).T.tolist()
    scene.camera.matrix_world.invert()
    lens.lens, lens.dof.use_dof, lens.dof.focus_distance = 30, extra == "lens", 2


def _blenders() -> None:
    with extension("data.extension").session().f12.suspended():
        bpy.ops.render.render(write_still=True)


def _ours() -> None:
    bpy.ops.render.splats()  # type: ignore[attr-defined]


def _splat_pass() -> float:
    """Runs our render, and gives the part of its time that the renderer drew splats in."""
    renderer, spent = extension("render.renderer").Renderer, []
    wait, draw = extension("render.device.read_back").wait_for_gpu, renderer.render

    def timed(*arguments: object, **options: object) -> object:
        start, picture = time.perf_counter(), draw(*arguments, **options)
        wait(picture.texture.device)
        spent.append(time.perf_counter() - start)
        return picture

    renderer.render = timed
    try:
        _ours()
    finally:
        renderer.render = draw
    return sum(spent)


def _timed(folder: Path, name: str) -> dict[str, str]:
    _stage(folder, (32, 18), *_CASES[name])
    _ours()  # which compiles the shaders
    bpy.context.scene.render.resolution_x, bpy.context.scene.render.resolution_y = _SIZE
    own, passes = seconds(_blenders), list[float]()
    ours = seconds(lambda: passes.append(_splat_pass()))
    spans = {"Blender's own": own, "Splat pass": passes[0], "Ours": ours}
    return {label: f"{span:.1f} s" for label, span in spans.items()} | {"Ratio": f"{(ours - passes[0]) / own:.2f}x"}


def _peak(folder: Path, whose: str) -> float:
    _stage(folder, _LARGE, "CYCLES", 1, "")
    (_ours if whose == "ours" else _blenders)()
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def _alone(folder: Path, case: str) -> Any:
    """In a process of its own, for its memory, and since EEVEE can crash on a software GPU. None if it does."""
    subprocess.run([sys.executable, "-m", __name__, folder, case], stdout=subprocess.DEVNULL)
    return json.loads(answer.read_text()) if (answer := folder / f"{case}.json").exists() else None


def times(folder: Path) -> list[dict[str, str]]:
    return [{"x".join(map(str, _SIZE)): name} | (_alone(folder, name) or {"Ours": "crashed"}) for name in _CASES]


def memory(folder: Path) -> str:
    own, ours = (_alone(folder, whose) or math.nan for whose in ("own", "ours"))
    return f"An 8K Cycles frame peaks at {ours:.2f} GB, and Blender's own at {own:.2f} GB: {ours / own:.2f}x."


def _answer(folder: Path, case: str) -> None:
    assert "BLENDER_USER_RESOURCES" in os.environ, "run it through ./dev bench"
    install(ZIP)
    (folder / f"{case}.json").write_text(json.dumps((_timed if case in _CASES else _peak)(folder, case)))


if __name__ == "__main__":
    _answer(Path(sys.argv[1]), sys.argv[2])
