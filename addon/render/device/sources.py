"""The text of the shaders."""

import re
from collections.abc import Mapping
from pathlib import Path

FOLDER = Path(__file__).parents[3] / "shaders"


def source(name: str, generated: Mapping[str, str]) -> str:
    """With its includes, and without comments, which Blender's translator for Metal would rewrite as code."""
    text = generated.get(name) or (FOLDER / name).read_text(encoding="utf-8")
    text = re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)
    return re.sub(r'^#include "(.+)"$', lambda match: source(match[1], generated), text, flags=re.MULTILINE)
