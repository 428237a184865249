"""The splats of one mesh primitive, stored as attributes or as SPZ."""

import io

import numpy as np

from ...core.sh import dc_from_colour
from ...core.splats import MAX_DEGREE, Splats, blocks
from ...core.srgb import to_srgb
from ..common.activation import activate_opacity, activate_scale, normalise_rotation
from ..common.columns import listed
from ..common.errors import TRUNCATED, SplatFileError
from ..common.json_values import wrong
from ..common.limits import allocate
from ..common.progress import Progress, no_progress
from ..spz.container import ANTIALIASED, unpack
from ..spz.quantisation import decode
from .accessors import Accessor, check_indices
from .colour import LINEAR, SRGB, convert_to_srgb
from .document import Document
from .members import Json, extensions, member

EXTENSION = "KHR_gaussian_splatting"
# The first extends the extension above. Its drafts stood on the primitive itself.
SPZ_EXTENSIONS = (f"{EXTENSION}_compression_spz_2", "KHR_spz_gaussian_splats_compression", "KHR_spz_compression")
ANTIALIASED_EXTRA = "antialiased"


def coefficient_names(degree: int) -> list[str]:
    return [f"SH_DEGREE_{band}_COEF_{index}" for band in range(degree + 1) for index in range(2 * band + 1)]


def holds_splats(primitive: Json) -> bool:
    return any(name in extensions(primitive) for name in (EXTENSION, *SPZ_EXTENSIONS))


class Primitive:
    """Making one checks that the file holds `count` splats."""

    def __init__(self, document: Document, primitive: Json) -> None:
        document.check_uncompressed(primitive)
        settings = member(extensions(primitive), EXTENSION, dict, {})
        extras = primitive.get("extras")
        self.antialiased = isinstance(extras, dict) and extras.get(ANTIALIASED_EXTRA) is True
        self.notes: list[str] = []
        self._colour_space = member(settings, "colorSpace", str, "")
        if self._colour_space == LINEAR:
            self.notes.append("linear colours converted to sRGB")
        elif self._colour_space not in (SRGB, ""):
            self.notes.append("unknown colour space taken as sRGB")
        if member(settings, "kernel", str, "ellipse") != "ellipse":
            self.notes.append("unknown kernel drawn as an ellipse")

        present = extensions(primitive) | extensions(settings)
        compression = next((member(present, name, dict) for name in SPZ_EXTENSIONS if name in present), None)
        self._packed = None
        if compression is None:
            self._find_attributes(document, member(primitive, "attributes", dict))
        else:
            # Taken to be in the mesh's axes, as CesiumJS takes it, and as the bounds in Cesium's files say.
            self._packed = unpack(io.BytesIO(document.view(compression)[0].read()), no_progress)
            header = self._packed.header
            self._stored_count, self.degree = header.count, header.degree
            self.antialiased |= bool(header.flags & ANTIALIASED)

        self.count = self._stored_count
        self._indices = None
        if "indices" in primitive and compression is None:
            self._indices = Accessor(document, member(primitive, "indices", int), ("SCALAR",))
            self.count = self._indices.count
            if self._indices.stored_count < self.count:
                raise wrong("indices")

    def fill(self, splats: Splats, progress: Progress) -> None:
        """`splats` have this count and degree. A zero rotation comes out as NaN."""
        if self._packed:
            decode(self._packed, splats, progress)
        elif self._indices:
            indices = self._indices.read(self._indices.dtype)[:, 0]
            check_indices(indices, self._stored_count)
            self._fill_indexed(splats, indices, progress)
        else:
            self._fill_from_attributes(splats, progress)
        if self._colour_space == LINEAR:
            convert_to_srgb(splats)

    def _find_attributes(self, document: Document, attributes: Json) -> None:
        # The drafts began the names with an underscore.
        indices = {name.removeprefix(f"{EXTENSION}:").removeprefix("_"): index for name, index in attributes.items()}
        self.degree = max(band for band in range(MAX_DEGREE + 1) if not band or f"SH_DEGREE_{band}_COEF_0" in indices)
        dc, *bands = coefficient_names(self.degree)
        types: dict[str, tuple[str, ...]] = dict.fromkeys(["POSITION", "SCALE", *bands], ("VEC3",))
        types["ROTATION"] = ("VEC4",)
        # They also kept colour and opacity in COLOR_0, which is now only a fallback.
        if "COLOR_0" in indices and not (dc in indices and "OPACITY" in indices):
            types["COLOR_0"] = ("VEC3", "VEC4")
        if dc in indices or "COLOR_0" not in indices:
            types[dc] = ("VEC3",)
        if "OPACITY" in indices or "COLOR_0" not in indices:
            types["OPACITY"] = ("SCALAR",)
        self._accessors = {name: Accessor(document, member(indices, name, int), types[name]) for name in types}
        if unused := [name for name in indices if name not in types and name != "COLOR_0"]:
            self.notes.append(f"left out {listed(unused)}")
        for name in {"COLOR_0", "OPACITY", "ROTATION"} & types.keys():
            self._accessors[name].is_normalised = True  # some writers leave that out

        self._stored_count = self._accessors["POSITION"].count
        if any(accessor.count != self._stored_count for accessor in self._accessors.values()):
            raise SplatFileError("its attributes differ in their count of splats")
        if all(accessor.stored_count < self._stored_count for accessor in self._accessors.values()):
            raise SplatFileError(TRUNCATED)

    def _fill_indexed(self, splats: Splats, indices: np.ndarray, progress: Progress) -> None:
        if self.count == self._stored_count and (indices[1:] > indices[:-1]).all():
            self._fill_from_attributes(splats, progress)
            return
        stored = allocate(self._stored_count, self.degree)
        self._fill_from_attributes(stored, progress)
        for rows in blocks(self.count):
            splats[rows] = stored[indices[rows]]

    def _fill_from_attributes(self, splats: Splats, progress: Progress) -> None:
        if "COLOR_0" in self._accessors:
            self._fill_from_fallback(splats)
        targets = {"POSITION": splats.position, "SCALE": splats.scale, "ROTATION": splats.rotation}
        targets["OPACITY"] = splats.opacity[:, None]
        targets |= zip(coefficient_names(self.degree), splats.sh.transpose(1, 0, 2), strict=True)
        for done, (name, target) in enumerate(targets.items(), 1):
            if name in self._accessors:
                self._accessors[name].fill(target)
            progress(done / len(targets))

        # Before ratification, scales were logarithms for a time. Linear ones are never negative, but for strays.
        is_log = bool(np.count_nonzero(splats.scale < 0) > splats.scale.size / 10)
        if is_log:
            self.notes.append("negative scales taken as logarithms")
        for rows in blocks(len(splats)):
            part = splats[rows]
            part.rotation[:] = np.roll(part.rotation, 1, axis=1)
            normalise_rotation(part.rotation)
            if not is_log:
                np.abs(part.scale, out=part.scale)
            activate_scale(part.scale, is_log=is_log)
            activate_opacity(part.opacity, is_logit=False)

    def _fill_from_fallback(self, splats: Splats) -> None:
        colours = self._accessors["COLOR_0"].read()
        splats.opacity[:] = colours[:, 3] if colours.shape[1] == 4 else 1
        for rows in blocks(len(splats)):
            # COLOR_0 is linear by the spec. The drafts, which name no colour space, stored it as trained.
            rgb = colours[rows, :3]
            splats.sh[rows, 0] = dc_from_colour(to_srgb(rgb) if self._colour_space == SRGB else rgb)
