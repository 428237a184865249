"""The reference pictures in ../shared/data/views and optics."""

import json

import numpy as np
from PIL import Image

from .data import shared

_VIEWS = "gsplat inside interleaved lens_shift mip orthographic plant playbot sh3 stretched_mirrored"
NAMES = [
    *(f"views/{name}" for name in _VIEWS.split()),
    *(f"optics/{name}" for name in ("floor", "focus", "rug", "wall")),
]


class View:
    def __init__(self, name):
        path = shared(f"{name}.json")
        spec = json.loads(path.read_text())
        self.camera = np.array(spec["view"]), np.array(spec["projection"]), tuple(spec["size"])
        self.objects = [(shared(obj["file"]), np.array(obj["matrix_world"])) for obj in spec["objects"]]
        self.optics = {key: spec[key] for key in ("aperture", "focus") if key in spec}
        if depth := spec.get("depth"):
            is_file = isinstance(depth, str)
            self.optics["depth"] = np.load(path.with_name(depth)) if is_file else np.full(spec["size"][::-1], depth)
        # kitchen.spz says that it was trained with antialiasing, but its two pictures were rendered without.
        self.may_antialias = not name.startswith("optics/")
        self.picture = np.asarray(Image.open(shared(f"{name}.png")).convert("RGBA")) / 255
