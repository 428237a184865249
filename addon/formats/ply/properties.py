"""Which properties of a PLY hold which part of a splat, and the copy from one to the other."""

from collections.abc import Mapping
from math import isqrt

import numpy as np

from ...core.sh import dc_from_colour
from ...core.splats import MAX_DEGREE, Splats
from ..common.errors import SplatFileError

POSITION = ("x", "y", "z")
NORMAL = ("nx", "ny", "nz")
RGB = ("red", "green", "blue")
ROTATION = ("rot_0", "rot_1", "rot_2", "rot_3")


def numbered(prefix: str, count: int) -> tuple[str, ...]:
    return tuple(f"{prefix}_{index}" for index in range(count))


class Bands:
    """The SH coefficients after the DC term. All of red's come first, then green's, then blue's."""

    def __init__(self, declared: set[str]) -> None:
        per_channel = -(-sum(name.startswith("f_rest_") for name in declared) // 3)
        self.names = numbered("f_rest", 3 * per_channel)
        self.degree = min(isqrt(per_channel + 1) - 1, MAX_DEGREE)
        used = (self.degree + 1) ** 2 - 1
        self.notes = [f"dropped the SH coefficients beyond degree {self.degree}"] if used < per_channel else []
        self._channels = [self.names[channel * per_channel :][:used] for channel in range(3)] if used else []

    def copy(self, values: np.ndarray, sh: np.ndarray) -> None:
        for channel, names in enumerate(self._channels):
            _copy_columns(values, names, sh[:, 1:, channel])


class Layout:
    """Made from the declared types of the vertex element. Refuses one that is not splats."""

    def __init__(self, types: np.dtype, is_marked_flat: bool) -> None:
        names = set(types.names or ())
        if (
            not any(name.startswith(("f_dc_", "scale_", "rot_")) for name in names)
            and not {"scale", "opacity"} <= names
        ):
            raise SplatFileError(
                "it is a point cloud or mesh, with no splat properties (use File > Import > Stanford PLY)"
            )
        self.scale = _scale_names(names)
        self.is_round = len(self.scale) == 1
        self.is_flat = is_marked_flat or len(self.scale) == 2
        self.axes = 2 if self.is_flat else 3
        self.is_opacity_linear = "opacity" not in names and "opacity_linear" in names
        self.is_rgb = "f_dc_0" not in names and names.issuperset(RGB)
        needs_no_rotation = self.is_round and not self.is_flat and names.isdisjoint(ROTATION)
        self.rotation = () if needs_no_rotation else ROTATION
        self.opacity = "opacity_linear" if self.is_opacity_linear else "opacity"
        self.colour = RGB if self.is_rgb else numbered("f_dc", 3)
        self.bands = Bands(names)
        groups = POSITION, self.scale, self.rotation, (self.opacity,), self.colour, self.bands.names
        require(names, *groups)
        self.names = {name for group in groups for name in group}
        colour_type = types[self.colour[0]]
        self.white = 1 if colour_type.kind == "f" else 65535 if colour_type.name == "uint16" else 255
        self.opaque = 255 if types[self.opacity] == np.uint8 else 1  # a byte is no logit
        self.is_opacity_linear |= self.opaque != 1

    @property
    def notes(self) -> list[str]:
        recognised = {
            "one scale for all axes": self.is_round,
            "linear opacity": self.is_opacity_linear,
            "RGB colours": self.is_rgb,
        }
        return [note for note, applies in recognised.items() if applies] + self.bands.notes

    def copy(self, values: np.ndarray, splats: Splats) -> None:
        """Fills all of `splats`. Scale, rotation and opacity arrive as they are stored."""
        _copy_columns(values, POSITION, splats.position)
        _copy_columns(values, self.scale, splats.scale)
        splats.scale[:, len(self.scale) :] = splats.scale[:, :1]
        if self.rotation:
            _copy_columns(values, self.rotation, splats.rotation)
        else:
            splats.rotation[:] = (1, 0, 0, 0)
        splats.opacity[:] = values[self.opacity] / self.opaque
        _copy_columns(values, self.colour, splats.sh[:, 0])
        if self.is_rgb:
            splats.sh[:, 0] = dc_from_colour(splats.sh[:, 0] / self.white)
        self.bands.copy(values, splats.sh)


def _scale_names(names: set[str]) -> tuple[str, ...]:
    if "scale" in names and names.isdisjoint(numbered("scale", 3)):
        return ("scale",)
    count = next((count for count in (3, 2, 1) if f"scale_{count - 1}" in names), 3)
    return numbered("scale", count)


def require(names: set[str], *groups: tuple[str, ...]) -> None:
    lacking = []
    for group in groups:
        missing = [name for name in group if name not in names]
        lacking += [f"{group[0]} to {group[-1]}"] if len(missing) == len(group) > 1 else missing[:4]
    if lacking:
        raise SplatFileError(f"it lacks {', '.join(lacking)}")


def _copy_columns(values: np.ndarray, names: tuple[str, ...], target: np.ndarray) -> None:
    fields: Mapping[str, tuple] = values.dtype.fields or {}
    kind, start = fields[names[0]][:2]
    if all(fields[name] == (kind, start + index * kind.itemsize) for index, name in enumerate(names)):
        # Neighbours of one type, as in nearly every file, take a single call.
        shape, strides = (len(values), len(names)), (values.itemsize, kind.itemsize)
        target[:, : len(names)] = np.ndarray(shape, kind, values, start, strides)
    else:
        for index, name in enumerate(names):
            target[:, index] = values[name]
