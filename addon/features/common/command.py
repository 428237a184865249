"""The base of the commands that `blender -c` runs."""

import argparse
from collections.abc import Callable


def run(parser: argparse.ArgumentParser, act: Callable[[argparse.Namespace], int], arguments: list[str]) -> int:
    """Returns the exit status. Blender would print argparse's own exit as a traceback."""
    try:
        options = parser.parse_args(arguments)
    except SystemExit as stop:
        return int(stop.code or 0)
    return act(options)
