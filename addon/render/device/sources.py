"""The text of the shaders."""

import re
from pathlib import Path

FOLDER = Path(__file__).parents[3] / "shaders"


def source(name: str) -> str:
    """With its includes, and without comments, which Blender's translator for Metal would rewrite as code."""
    text = (FOLDER / name).read_text(encoding="utf-8")
    text = re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)
    return re.sub(r'^#include "(.+)"$', lambda match: source(match[1]), text, flags=re.MULTILINE)
