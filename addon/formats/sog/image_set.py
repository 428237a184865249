"""One meta.json with its images: a whole capture, or one piece of a level of detail."""

from collections.abc import Callable

import numpy as np

from ...core.capture import Vector
from ...core.splats import MAX_DEGREE, Splats
from ..common.activation import activate_scale, normalise_rotation
from ..common.errors import SplatFileError
from ..common.json_values import entry, wrong
from ..common.progress import Progress, in_parallel
from . import quantisation
from .files import Files, beside
from .images import image_size, read_pixels

PADDING = 1 << 20  # pixels that an image may have beyond twice the count
MAX_SPLATS_PER_BYTE = 256  # real captures need about ten bytes a splat
MAX_PALETTE = 1 << 18
# A row of the palette's image holds 64 entries, with a pixel for each coefficient after the first.
DEGREE_BY_WIDTH = {64 * ((degree + 1) ** 2 - 1): degree for degree in range(1, MAX_DEGREE + 1)}


class ImageSet:
    """Making one checks the count against the headers of the images, and decodes none."""

    def __init__(self, files: Files, meta_name: str, meta: dict) -> None:
        self.files, self.meta_name, self.meta = files, meta_name, meta
        self.version = entry(int, meta, "version") if "version" in meta else 1
        if self.version not in (1, 2, 3):
            raise SplatFileError(f"it is SOG version {self.version}, and only 1 to 3 are known")
        is_in_shape = self.version == 1 and "count" not in meta
        self.count = entry(int, meta, "means", "shape", 0) if is_in_shape else entry(int, meta, "count")
        self.most_pixels = 2 * self.count + PADDING
        self.degree = self._palette_degree() if meta.get("shN") else 0
        self._check_count()

    def decode(self, splats: Splats, progress: Progress) -> None:
        """One property at a time, so that few images are in memory at once. Opacity may exceed 1."""
        steps: list[Callable[[Splats], None]] = [self.positions, self._rotations, self._scales, self._colours]
        for done, step in enumerate([*steps, self._bands], 1):
            step(splats)
            progress(done / (len(steps) + 1))

    def positions(self, splats: Splats, offset: Vector = (0.0, 0.0, 0.0)) -> None:
        table = (quantisation.position_table(self.meta) - offset).astype(np.float32)
        low, high = self._pixels("means", 0), self._pixels("means", 1)

        def task(rows: slice) -> None:
            quantisation.look_up(table, high[rows].astype(np.uint16) << 8 | low[rows], splats.position[rows])

        in_parallel(task, self.count)

    def _rotations(self, splats: Splats) -> None:
        unpack = quantisation.exponential_map if self.version == 3 else quantisation.smallest_three
        pixels = self._pixels("quats", channels=4)

        def task(rows: slice) -> None:
            splats.rotation[rows] = unpack(pixels[rows])
            normalise_rotation(splats.rotation[rows])

        in_parallel(task, self.count)

    def _scales(self, splats: Splats) -> None:
        table = quantisation.byte_table(self.meta, self.version, "scales")
        activate_scale(table, is_log=True)
        pixels = self._pixels("scales")
        in_parallel(lambda rows: quantisation.look_up(table, pixels[rows], splats.scale[rows]), self.count)

    def _colours(self, splats: Splats) -> None:
        table = quantisation.byte_table(self.meta, self.version, "sh0")
        opacities = quantisation.opacity_table(self.meta, self.version)
        pixels = self._pixels("sh0", channels=4)

        def task(rows: slice) -> None:
            quantisation.look_up(table, pixels[rows], splats.sh[rows, 0])
            splats.opacity[rows] = opacities[pixels[rows, 3]]

        in_parallel(task, self.count)

    def _bands(self, splats: Splats) -> None:
        splats.sh[:, (self.degree + 1) ** 2 :] = 0  # another set may have more
        if not self.degree:
            return
        palette = self._palette()
        pixels = self._pixels("shN", 1)
        place_values = np.array([1, 1 << 8, 1 << 16 if self.version == 3 else 0])

        def task(rows: slice) -> None:
            labels = pixels[rows] @ place_values
            for index, coefficient in enumerate(palette, 1):
                coefficient.take(labels, axis=0, mode="clip", out=splats.sh[rows, index])

        in_parallel(task, self.count)

    def _palette(self) -> np.ndarray:
        """(coefficients, entries + 1, 3). The extra entry is zero, for labels beyond the palette."""
        coefficients = (self.degree + 1) ** 2 - 1
        codes = read_pixels(self.files, self._name("shN"), MAX_PALETTE * coefficients, 3).reshape(-1, coefficients, 3)
        if "count" in self.meta["shN"]:
            codes = codes[: entry(int, self.meta, "shN", "count")]
        table = quantisation.byte_table(self.meta, self.version, "shN")
        palette = np.zeros((coefficients, len(codes) + 1, 3), np.float32)
        for index, coefficient in enumerate(palette):
            quantisation.look_up(table, codes[:, index], coefficient[:-1])
        return palette

    def _palette_degree(self) -> int:
        """From the image, as early files do not state it."""
        most_pixels = MAX_PALETTE // 64 * max(DEGREE_BY_WIDTH)
        width, _ = image_size(self.files, self._name("shN"), most_pixels)
        if width not in DEGREE_BY_WIDTH:
            raise SplatFileError(f"{self._name('shN')!r} is {width} pixels wide, which fits no number of bands")
        if self.meta["shN"].get("bands", DEGREE_BY_WIDTH[width]) != DEGREE_BY_WIDTH[width]:
            raise wrong("shN", "bands")
        return DEGREE_BY_WIDTH[width]

    def _check_count(self) -> None:
        names = [self._name("means", 1), *map(self._name, ("means", "quats", "scales", "sh0"))]
        names += [self._name("shN", 1)] if self.degree else []
        false_count = SplatFileError(f"it claims {self.count:,} splats, more than its images hold")
        if self.count > max(PADDING, MAX_SPLATS_PER_BYTE * sum(map(self.files.stored_size, names))):
            raise false_count
        for name in names:
            width, height = image_size(self.files, name, self.most_pixels)
            if width * height < self.count:
                raise false_count

    def _name(self, group: str, index: int = 0) -> str:
        return beside(self.meta_name, entry(str, self.meta, group, "files", index))

    def _pixels(self, group: str, index: int = 0, channels: int = 3) -> np.ndarray:
        return read_pixels(self.files, self._name(group, index), self.most_pixels, channels)
