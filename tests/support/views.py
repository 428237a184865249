"""The reference pictures in ../shared/data/views."""

import json

import numpy as np
from PIL import Image

from .data import shared

NAMES = [
    *("gsplat", "inside", "interleaved", "lens_shift", "mip", "orthographic"),
    *("plant", "playbot", "sh3", "stretched_mirrored", "wall"),
]


class View:
    def __init__(self, name):
        spec = json.loads(shared(f"views/{name}.json").read_text())
        self.camera = np.array(spec["view"]), np.array(spec["projection"]), tuple(spec["size"])
        self.objects = [(shared(obj["file"]), np.array(obj["matrix_world"])) for obj in spec["objects"]]
        self.depth = np.full(spec["size"][::-1], spec["depth"]) if "depth" in spec else None
        self.picture = np.asarray(Image.open(shared(f"views/{name}.png")).convert("RGBA")) / 255
