"""How one object's splats look. The properties, panels, GPU table and F12's inputs all come from this list."""

from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from . import sh
from .splats import Splats, blocks
from .transforms import moved

MAX_DRAWN_DEGREE = 3
LUMA = (0.2126, 0.7152, 0.0722)
GAMMA = 2.2
DISPLAYS = {
    "SPLATS": "The capture as it was trained",
    "POINTS": "Each splat's centre, in its colour",
    "RINGS": "The outline of each splat's ellipse",
}

# `to_unit` takes a splat's centre to where the shape is the -1..1 cube or the unit sphere.
CROP = np.dtype([("to_unit", "f4", (3, 4)), ("is_sphere", "?"), ("keeps_inside", "?")])


def _setting(default: object, panel: str, name: str, description: str, **options: object) -> Any:
    """`options` are those of Blender's property, or `choices` with a description of each."""
    return field(default=default, metadata={"panel": panel, "name": name, "description": description, **options})


@dataclass(frozen=True, eq=False)
class Appearance:
    display: str = _setting("SPLATS", "DISPLAY", "Display As", "How each splat is drawn", choices=DISPLAYS)
    size: float = _setting(1.0, "DISPLAY", "Splat Size", "Scales each splat", min=0, soft_max=2, max=100)
    opacity: float = _setting(1.0, "DISPLAY", "Opacity", "Scales each splat's opacity", min=0, max=1, subtype="FACTOR")
    bands: int = _setting(
        MAX_DRAWN_DEGREE,
        "DISPLAY",
        "SH Bands",
        "How many bands of view-dependent colour are shown",
        min=0,
        max=MAX_DRAWN_DEGREE,
    )
    shadows: float = _setting(
        1.0, "DISPLAY", "Shadows", "How strongly meshes darken these splats. 0 is off", min=0, soft_max=2, max=4
    )
    exposure: float = _setting(0.0, "COLOUR", "Exposure", "In stops", min=-10, soft_min=-3, soft_max=3, max=10)
    tint: tuple[float, ...] = _setting(
        (1.0, 1.0, 1.0),
        "COLOUR",
        "Tint",
        "Multiplies the colours, to match the white balance of another capture",
        subtype="COLOR",
        min=0,
        soft_max=1,
        max=100,
    )
    saturation: float = _setting(1.0, "COLOUR", "Saturation", "0 is grey", min=0, soft_max=2, max=10)
    crops: np.ndarray = field(default_factory=lambda: np.zeros(0, CROP))

    @property
    def gains(self) -> tuple[float, ...]:
        """What multiplies the stored sRGB values, for an exposure and a tint that multiply linear light."""
        return tuple((2**self.exposure * channel) ** (1 / GAMMA) for channel in self.tint)

    @property
    def colour_matrix(self) -> np.ndarray:
        """Takes a stored colour to the one that is shown."""
        return (self.saturation * np.eye(3) + (1 - self.saturation) * np.array(LUMA)) * self.gains

    @property
    def changes_bands(self) -> bool:
        """Whether `bake` changes the SH beyond the first term."""
        return self.bands < MAX_DRAWN_DEGREE or bool((self.colour_matrix != np.eye(3)).any())

    def numbers(self) -> dict[str, Any]:
        """Each setting of LOOK, with a choice as its index."""
        return {
            name: list(options["choices"]).index(getattr(self, name)) if "choices" in options else getattr(self, name)
            for name, options in LOOK.items()
        }

    def kept(self, positions: np.ndarray) -> np.ndarray:
        """Which centres every crop keeps."""
        keep = np.ones(len(positions), bool)
        for rows in blocks(len(positions)):
            for crop in self.crops:
                x, y, z = np.abs(moved(positions[rows], crop["to_unit"])).T
                distance = x * x + y * y + z * z if crop["is_sphere"] else np.maximum(np.maximum(x, y), z)
                keep[rows] &= (distance <= 1) == crop["keeps_inside"]
        return keep

    def bake(self, splats: Splats) -> None:
        """In place, all of LOOK but the display. The colour match is linear, so the SH hold it exactly."""
        splats.scale *= self.size
        splats.opacity *= self.opacity
        if self.bands < MAX_DRAWN_DEGREE:
            splats.sh[:, (self.bands + 1) ** 2 :] = 0
        matrix = self.colour_matrix
        for rows in blocks(len(splats)) if (matrix != np.eye(3)).any() else ():
            splats.sh[rows] = splats.sh[rows] @ matrix.T.astype(np.float32)
            splats.sh[rows, 0] += sh.dc_from_colour(matrix @ np.full(3, 0.5))


SETTINGS = {one.name: {"default": one.default, **one.metadata} for one in fields(Appearance) if one.metadata}
# Those that go wherever the splats go. Shadows come from the scene around them.
LOOK = {name: options for name, options in SETTINGS.items() if name != "shadows"}


def settings_in(panel: str) -> list[str]:
    return [name for name, options in SETTINGS.items() if options["panel"] == panel]
