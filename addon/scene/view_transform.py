"""What a scene's colour management makes of light, and the light that it would show as a splat's trained colour."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import bpy
import numpy as np
from mathutils import Color

from ..core import colour_table
from ..core.srgb import to_linear, to_srgb
from ..data import images
from ..data.overrides import scratch, set_format

Transform = Callable[[np.ndarray], np.ndarray]

_LINEAR_FORMATS = ("OPEN_EXR", "OPEN_EXR_MULTILAYER", "HDR", "CINEON", "DPX")
_DARK, _STOPS = 2.0**-9, 16  # the measured lattice is even below the first, and logarithmic for so many stops above
_PROBE_SIDE, _MEASURED_SIDE, _INVERSE_SIDE = 9, 57, 33


def is_linear(scene: bpy.types.Scene) -> bool:
    """Whether its files hold light, with no view transform."""
    return scene.render.image_settings.file_format in _LINEAR_FORMATS


def _exposure_of(scene: bpy.types.Scene) -> float:
    image = scene.render.image_settings
    return (image if image.color_management == "OVERRIDE" else scene).view_settings.exposure


@contextmanager
def viewing(scene: bpy.types.Scene) -> Iterator[Transform]:
    """Gives the function from light (height, width, 3) to the values that a saved render would show.

    Python cannot call the transform, so each picture goes through a file, unless that is the plain sRGB curve.
    """
    with scratch(scene) as settings, TemporaryDirectory(prefix="splat-view-") as folder:
        set_format(settings, "TIFF", color_mode="RGB", color_depth="16", tiff_codec="NONE")

        def shown(light: np.ndarray) -> np.ndarray:
            images.save(np.dstack([light, np.ones_like(light[..., 0])]), path := Path(folder, "shown.tif"), settings)
            with images.opened(path) as image:
                return images.pixels_of(image)[..., :3]

        exposure = _exposure_of(scene)
        is_plain = _is_srgb(_measured(shown, _PROBE_SIDE, exposure))
        yield (lambda light: to_srgb(light * 2.0**exposure).clip(0, 1)) if is_plain else shown


def _from_srgb() -> Transform:
    primaries = np.array([Color(row).from_rec709_linear_to_scene_linear() for row in np.eye(3)], np.float32)
    return lambda colours: to_linear(colours) @ primaries


def _light_at(places: np.ndarray, exposure: float) -> np.ndarray:
    return _DARK * 2.0**-exposure * (np.exp2(_STOPS * places) - 1)


def _measured(shown: Transform, side: int, exposure: float) -> np.ndarray:
    light = _light_at(colour_table.lattice(side), exposure).reshape(-1, side, 3)
    return shown(light).reshape(side, side, side, 3)


def _is_srgb(probe: np.ndarray) -> bool:
    return np.allclose(probe, to_srgb(_light_at(colour_table.lattice(len(probe)), 0)).clip(0, 1), atol=1e-3)


def _through(inverse: np.ndarray, exposure: float, colours: np.ndarray) -> np.ndarray:
    return _light_at(colour_table.looked_up(inverse, colours), exposure)


class SplatLight:
    """Keeps the last inverse, which takes a second to find."""

    def __init__(self) -> None:
        self._last: tuple[tuple, Transform] | None = None

    def of(self, scene: bpy.types.Scene) -> Transform:
        """From trained colours (..., 3) to the scene-linear light that this scene's files show as those colours.

        A transform such as AgX cannot show the brightest saturated ones, which get the nearest light.
        Any thread may call the result.
        """
        if is_linear(scene):
            return _from_srgb()
        exposure = _exposure_of(scene)
        with viewing(scene) as shown:
            probe = _measured(shown, _PROBE_SIDE, exposure)
            if _is_srgb(probe):
                return lambda colours: to_linear(colours) * 2.0**-exposure
            key = probe.tobytes(), exposure
            if not self._last or self._last[0] != key:
                inverse = colour_table.inverted(_measured(shown, _MEASURED_SIDE, exposure), _INVERSE_SIDE)
                self._last = key, partial(_through, inverse, exposure)
        return self._last[1]
