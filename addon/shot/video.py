"""Encodes finished frames with Blender's sequencer."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import bpy
import numpy as np

from . import output
from .errors import ShotError
from .framing import output_size
from .player import playing


def check(scene: bpy.types.Scene, folder: Path) -> None:
    """Encodes one blank frame in `folder`, since only FFmpeg knows which settings go together."""
    width, height = output_size(scene)
    render = scene.render
    if (
        render.image_settings.file_format == "FFMPEG"
        and render.ffmpeg.codec in ("H264", "H265")
        and (width | height) & 1
    ):
        raise ShotError(f"{render.ffmpeg.codec} needs an even width and height, and the picture is {width}x{height}")
    if render.image_settings.file_format == "FFMPEG" and render.ffmpeg.codec == "NONE":
        raise ShotError("the output has no video codec")
    blank, trial = folder / "blank.png", folder / "trial" / Path(render.frame_path()).name
    output.save(scene, output.Drawn(np.zeros((height, width, 4), np.float32)), blank)
    try:
        _encode(scene, [blank], scene.frame_start, trial)
        if not any(file.stat().st_size for file in trial.parent.glob("*")):
            raise RuntimeError("nothing was written")
    except RuntimeError as error:
        settings = f"{render.ffmpeg.codec} at {width}x{height} in {render.ffmpeg.format}"
        sound = f" with {render.ffmpeg.audio_codec} sound" if render.ffmpeg.audio_codec != "NONE" else ""
        raise ShotError(f"Blender cannot encode {settings}{sound} ({_cause(error)})") from error


def _cause(error: RuntimeError) -> str:
    return "; ".join(line.removeprefix("Error: ").rstrip(".") for line in str(error).strip().splitlines())


def encode(scene: bpy.types.Scene, frames: Sequence[Path], first: int, path: Path) -> None:
    try:
        _encode(scene, frames, first, path)
    except RuntimeError as error:
        folder = path.with_name(f"{path.stem}_frames")
        folder.mkdir(parents=True, exist_ok=True)
        for file in (file for frame in frames for file in frame.parent.glob(f"{frame.stem}*")):
            shutil.move(file, folder / file.name)
        raise ShotError(f"the video cannot be written, so its frames are in {folder} ({_cause(error)})") from error


def _encode(scene: bpy.types.Scene, frames: Sequence[Path], first: int, path: Path) -> None:
    """With the scene's own codec settings and sound. `first` is the first frame's number."""
    with playing(scene, frames, first) as copy:
        copy.render.filepath = str(path)
        bpy.ops.render.render(animation=True, scene=copy.name)
