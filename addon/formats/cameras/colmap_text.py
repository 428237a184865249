"""COLMAP's cameras.txt and images.txt."""

from collections.abc import Iterator
from pathlib import Path

from ...core.photos import Lens, Photo, Shoot
from ..common.errors import SplatFileError
from . import colmap_models


def read(cameras: Path, images: Path) -> Shoot:
    return Shoot(list(_photos(images, dict(_lenses(cameras)))))


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        for number, line in enumerate(map(str.strip, stream), 1):
            if line and not line.startswith("#"):
                yield number, line


def _lenses(path: Path) -> Iterator[tuple[int, Lens]]:
    for number, line in _lines(path):
        try:
            lens_id, model, width, height, *parameters = line.split()
            values = int(width), int(height), [float(word) for word in parameters]
            yield int(lens_id), colmap_models.lens(colmap_models.model_of(model), *values)
        except (ValueError, OverflowError) as error:
            raise SplatFileError(f"line {number} of {path.name} is not a COLMAP camera") from error


def _lists_points(line: str) -> bool:
    """Points are triples that end in an id. A pose has ten fields, and ends in a name."""
    return line.rsplit(maxsplit=1)[-1].removeprefix("-").isdigit() and len(line.split(maxsplit=10)) != 10


def _photos(path: Path, lenses: dict[int, Lens]) -> Iterator[Photo]:
    follows_pose = False
    for number, line in _lines(path):
        # Lines cannot be counted off in pairs: an image without points has an empty one, which editors drop.
        if follows_pose and _lists_points(line):
            follows_pose = False
            continue
        try:
            _, qw, qx, qy, qz, x, y, z, lens_id, image = line.split(maxsplit=9)
            yield colmap_models.photo(image, list(map(float, (qw, qx, qy, qz, x, y, z))), int(lens_id), lenses)
        except ValueError as error:
            raise SplatFileError(f"line {number} of {path.name} is not a COLMAP image") from error
        follows_pose = True
