"""Gets the Render Result's pixels, and converts between the spaces that they are merged in."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import bpy
import numpy as np
from mathutils import Color

from ..data.overrides import saving_as
from ..formats.exr import has_library, read_passes
from .unpacking import PASSES, unpack

_LINEAR_FORMATS = ("OPEN_EXR", "OPEN_EXR_MULTILAYER", "HDR", "CINEON", "DPX")
_GAMMA = 2.2  # with which the viewport mixes splats into the picture


def is_linear(scene: bpy.types.Scene) -> bool:
    return scene.render.image_settings.file_format in _LINEAR_FORMATS


def straight(picture: np.ndarray) -> np.ndarray:
    alpha = picture[..., 3:]
    return np.dstack([np.maximum(picture[..., :3], 0) / np.maximum(alpha, 1e-6), alpha])


def premultiplied(colour: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    return np.dstack([colour * alpha[..., None], alpha])


def display_to_light(picture: np.ndarray) -> np.ndarray:
    """From straight display values."""
    return premultiplied(np.minimum(picture[..., :3], 1) ** _GAMMA, picture[..., 3])


def shown_to_light(picture: np.ndarray) -> np.ndarray:
    """From a viewport's display values, which Blender encodes after it has multiplied by alpha."""
    picture = np.clip(picture, 0, 1)
    picture[..., :3] **= _GAMMA
    return picture


def light_to_display(picture: np.ndarray) -> np.ndarray:
    display = np.clip(straight(picture), 0, 1)
    display[..., :3] **= 1 / _GAMMA
    return display


def srgb_to_scene_linear(picture: np.ndarray) -> np.ndarray:
    """From straight sRGB values."""
    colour = picture[..., :3]
    linear = np.where(colour < 0.04045, colour / 12.92, ((colour + 0.055) / 1.055) ** 2.4)
    primaries = np.array([Color(row).from_rec709_linear_to_scene_linear() for row in np.eye(3)], np.float32)
    return premultiplied(linear @ primaries, picture[..., 3])


def _load(path: Path) -> np.ndarray:
    """The file's own values as RGBA, top row first."""
    image = bpy.data.images.load(str(path))
    try:
        image.colorspace_settings.is_data, image.alpha_mode = True, "CHANNEL_PACKED"
        picture = np.empty((image.size[1], image.size[0], 4), np.float32)
        image.pixels.foreach_get(picture.ravel())
    finally:
        bpy.data.images.remove(image)
    return picture[::-1]


@dataclass
class Result:
    """The render that Blender has just finished."""

    scene: bpy.types.Scene
    layer: str
    folder: Path

    def _save(self, name: str, file_format: str, **settings: object) -> Path:
        image = next(image for image in bpy.data.images if image.type == "RENDER_RESULT")
        with saving_as(self.scene, file_format, **settings):
            image.save_render(str(self.folder / name), scene=self.scene)
        return self.folder / name

    def passes(self) -> dict[str, np.ndarray]:
        exact = {"color_depth": "32", "exr_codec": "NONE", "color_management": "FOLLOW_SCENE"}
        path = self._save("passes.exr", "OPEN_EXR_MULTILAYER", **exact)
        if has_library():  # it is about ten times as fast, and gives every pass
            return read_passes(path)
        with TemporaryDirectory(dir=self.folder) as folder:
            return {
                f"{layer}.{name}.{letter}": channel
                for (layer, name), file in unpack(path, [self.layer, "Composite"], Path(folder)).items()
                for letter, channel in zip(PASSES[name], _load(file).transpose(2, 0, 1), strict=False)
            }

    def channels(self, passes: dict[str, np.ndarray], name: str, letters: str) -> np.ndarray | None:
        keys = [f"{self.layer}.{name}.{letter}" for letter in letters]
        return np.dstack([passes[key] for key in keys]) if keys[0] in passes else None

    def linear(self, passes: dict[str, np.ndarray]) -> np.ndarray:
        layer = "Composite" if "Composite.Combined.R" in passes else self.layer
        return np.dstack([passes[f"{layer}.Combined.{letter}"] for letter in "RGBA"])

    def displayed(self, with_alpha: bool) -> np.ndarray:
        """In light, after the view transform, dithered and rounded as a plain render would be."""
        bits = "8" if self.scene.render.image_settings.color_depth in ("8", "") else "16"
        path = self._save(
            "shown.png", "PNG", color_mode="RGBA" if with_alpha else "RGB", color_depth=bits, compression=0
        )
        return display_to_light(_load(path))
