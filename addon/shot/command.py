"""blender -c render_splats: the same render with no display."""

import argparse
import re
import sys
from pathlib import Path

import bpy

from ..features.common import command
from . import job
from .destination import Destination
from .errors import ShotError
from .operators import REFUSALS, cause_of

NAME = "render_splats"


def _span(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(-?\d+)(?:\.\.(-?\d+))?", text)
    if not match or int(match[1]) > int(match[2] or match[1]):
        raise argparse.ArgumentTypeError(f"{text!r} is not a frame or a range such as 10..20")
    return int(match[1]), int(match[2] or match[1])


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"blender -c {NAME}", description="Render meshes and splats together.")
    parser.add_argument("file", type=Path, help="the .blend file")
    parser.add_argument("--frames", type=_span, metavar="FIRST..LAST", help="default: the scene's range")
    parser.add_argument("--output", help="default: the scene's output path")
    parser.add_argument("--scene", help="default: the one that the file opens with")
    return parser


def _render(options: argparse.Namespace) -> int:
    try:
        bpy.ops.wm.open_mainfile(filepath=str(options.file.resolve()))
        scene = bpy.data.scenes.get(options.scene) if options.scene else bpy.context.scene
        if scene is None:
            raise ShotError(f"the file has no scene named {options.scene!r}")
        if output := options.output:
            is_folder = output.endswith(("/", "\\"))
            scene.render.filepath = (
                output if output.startswith("//") else str(Path(output).absolute()) + "/" * is_folder
            )
        first, last = options.frames or (scene.frame_start, scene.frame_end)
        # In step with the whole range, so that the parts of a split job add up to it.
        first += (scene.frame_start - first) % scene.frame_step
        destination = Destination(scene)
        job.run(scene, range(first, last + 1, scene.frame_step), destination)
        print(destination.summary())
    except REFUSALS as error:
        print(f"Cannot render: {cause_of(error)}.", file=sys.stderr)
        return 1
    return 0


def main(arguments: list[str]) -> int:
    return command.run(_parser(), _render, arguments)


COMMANDS = {NAME: main}
