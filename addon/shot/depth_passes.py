"""Puts the splats into the engine's Depth and Mist passes."""

import numpy as np

from ..scene.panoramic_lens import PanoramicCamera
from .framing import from_top
from .layers import Layers
from .rendered import Rendered

_POWERS = {"QUADRATIC": 2, "LINEAR": 1, "INVERSE_QUADRATIC": 0.5}


def _mist_at(rendered: Rendered, rows: slice, distances: np.ndarray) -> np.ndarray:
    """Mist grows along the ray, and not along the view axis."""
    camera, world = rendered.splats.camera, rendered.scene.world
    if camera.is_perspective and not isinstance(camera, PanoramicCamera):
        distances = distances / camera.cosines(*_in_frame(rendered, rows))
    start, depth, falloff = (
        (getattr(world.mist_settings, name) for name in ("start", "depth", "falloff")) if world else (0, 0, "LINEAR")
    )
    return np.clip((distances - start) / max(depth, 1e-9), 0, 1) ** _POWERS[falloff]


def _in_frame(rendered: Rendered, rows: slice) -> tuple[slice, slice]:
    inside, columns = from_top(rendered.splats.border, rendered.splats.camera.size[1])
    return slice(inside.start + rows.start, inside.start + rows.stop), columns


def with_splats(
    rendered: Rendered, rows: slice, layers: Layers, coverage: np.ndarray, mask: np.ndarray, distances: np.ndarray
) -> dict[str, np.ndarray]:
    """Those of the two that were rendered. `mask` and `distances` are of the splats that show."""
    made = {}
    if "Depth" in rendered.letters:
        # The engine's one sample can miss a mesh that covers most of a pixel, and the splats behind it too.
        is_missed = np.isinf(rendered.depth(rows)) & (coverage > 0) & (layers.near > 0) & (mask > 0.01)
        meshes = np.where(is_missed, layers.near, rendered.read("Depth", rows)[..., 0])
        made["Depth"] = np.where(mask > 0.5, distances, meshes)
    if "Mist" in rendered.letters:
        of_meshes = np.maximum(rendered.read("Mist", rows)[..., 0] - (1 - coverage), 0)  # the world's is 1
        rest = (1 - layers.front[..., 3]) * of_meshes + (1 - coverage) * layers.passing[..., 0]
        made["Mist"] = mask * _mist_at(rendered, rows, distances) + rest
    return {name: each[..., None] for name, each in made.items()}
