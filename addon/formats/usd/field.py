"""The attributes of one ParticleField3DGaussianSplat, with the schema's defaults."""

from typing import Any

import numpy as np

from ...core.splats import MAX_DEGREE, Splats
from ..common.activation import activate_opacity, activate_scale, normalise_rotation
from ..common.columns import listed
from ..common.errors import SplatFileError
from ..common.interleaving import copy_sh

COEFFICIENTS = "radiance:sphericalHarmonicsCoefficients"
DEGREE = "radiance:sphericalHarmonicsDegree"
DEFAULT_DEGREE = 3
ANTIALIASED_KEY = "antialiased"  # in a prim's custom data, since the schema has no such flag


class Field:
    """Its arrays are views of pxr's, which for a binary file are mapped and not yet read."""

    def __init__(self, prim: Any, time: Any) -> None:
        self.prim, self.time = prim, time
        self.notes: list[str] = []
        positions = self._array("positions", (3,))
        self.position = np.empty((0, 3), np.float32) if positions is None else positions
        self.count = len(self.position)
        self.scale = self._per_splat("scales", [1, 1, 1])
        self.rotation = self._per_splat("orientations", [0, 0, 0, 1])  # in memory, pxr keeps w last
        self.opacity = self._per_splat("opacities", 1)
        self.degree, self.sh = self._radiance()
        names = [attribute.GetName() for attribute in prim.GetAuthoredAttributes()]
        if primvars := [name for name in names if name.startswith("primvars:") and ":display" not in name]:
            self.notes.append(f"left out {listed(primvars)}")

    def copy(self, rows: slice, splats: Splats) -> None:
        splats.position[:] = self.position[rows]
        splats.scale[:] = np.abs(self.scale[rows])
        activate_scale(splats.scale, is_log=False)
        splats.rotation[:] = np.roll(self.rotation[rows], 1, axis=1)
        normalise_rotation(splats.rotation)
        splats.opacity[:] = self.opacity[rows]
        activate_opacity(splats.opacity, is_logit=False)
        coefficients = (self.degree + 1) ** 2
        copy_sh(self.sh[rows, :coefficients], splats.sh[:, :coefficients])
        splats.sh[:, coefficients:] = 0

    def _radiance(self) -> tuple[int, np.ndarray]:
        degree = self._value(DEGREE)
        degree = DEFAULT_DEGREE if degree is None else degree
        if not isinstance(degree, int) or degree < 0:
            raise self._wrong_type(DEGREE)
        each = (degree + 1) ** 2
        stored = self._exactly(self.count * each, COEFFICIENTS, (3,))
        if stored is None or not self.count:
            return 0, np.broadcast_to(np.float32(0), (self.count, 1, 3))
        if degree > MAX_DEGREE:
            self.notes.append(f"left out the colour bands above {MAX_DEGREE}")
        return min(degree, MAX_DEGREE), stored.reshape(self.count, each, 3)

    def _per_splat(self, name: str, default: int | list[int]) -> np.ndarray:
        row = np.array(default, np.float32)
        stored = self._exactly(self.count, name, row.shape)
        return np.broadcast_to(row, (self.count, *row.shape)) if stored is None else stored

    def _exactly(self, length: int, name: str, shape: tuple[int, ...]) -> np.ndarray | None:
        """The schema cuts an array that is too long, and ignores one that is too short."""
        stored = self._array(name, shape)
        if stored is not None and len(stored) < length:
            self.notes.append(f"ignored {name}, which has too few values")
            return None
        return None if stored is None else stored[:length]

    def _array(self, name: str, shape: tuple[int, ...]) -> np.ndarray | None:
        """The float attribute or else its half twin, whose name ends in h."""
        for spelling in (name, name + "h"):
            if (value := self._value(spelling)) is None:
                continue
            array = np.asarray(value)
            if not array.size:
                continue
            if array.dtype.kind not in "fiu" or not array.ndim or array.shape[1:] != shape:
                raise self._wrong_type(spelling)
            return array
        return None

    def _value(self, name: str) -> Any:
        return self.prim.GetAttribute(name).Get(self.time)

    def _wrong_type(self, name: str) -> SplatFileError:
        return SplatFileError(f"{name} of {self.prim.GetPath()} is invalid")
