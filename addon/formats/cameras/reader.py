"""Reads the cameras that a chosen file or folder stands for."""

import re
from pathlib import Path

from ...core.photos import DISTORTION_NOTE, Photo, Shoot
from ..common.errors import SplatFileError, plain_errors
from . import colmap_binary, colmap_text, json_values, nerfstudio, original_trainer

_COLMAP_READERS = {".bin": colmap_binary.read, ".txt": colmap_text.read}
_COLMAP_FILE = re.compile(r"(cameras|images|points3D|rigs|frames)\.(bin|txt)|project\.ini")
_IN_A_FOLDER = [
    *(f"{model}/images{ending}" for model in (".", "sparse/0", "sparse", "0") for ending in _COLMAP_READERS),
    *("cameras.json", "transforms.json"),
]


def read(path: Path) -> Shoot:
    """At least one photo, in the natural order of their names, or a `SplatFileError`."""
    with plain_errors("read"):
        try:
            shoot = _read(path)
        except FileNotFoundError as error:
            raise SplatFileError(f"{Path(error.filename).name} is missing") from error
    if not shoot.photos:
        raise SplatFileError("it holds no cameras")
    shoot.photos.sort(key=_natural_order)
    if any(photo.lens.is_distorted for photo in shoot.photos):
        shoot.notes.append(DISTORTION_NOTE)
    return shoot


def _read(path: Path) -> Shoot:
    if not path.exists():
        raise SplatFileError("it does not exist")
    if path.is_dir():
        for name in _IN_A_FOLDER:
            if (path / name).is_file():
                return _read(path / name)
        raise SplatFileError("the folder holds no COLMAP model, cameras.json or transforms.json")
    if path.name == nerfstudio.DATAPARSER:
        return _read_json(path.with_name("transforms.json"))
    if path.suffix.lower() == ".json":
        return _read_json(path)
    if not _COLMAP_FILE.fullmatch(path.name):
        raise SplatFileError("it is not a JSON camera file or part of a COLMAP model")
    if reader := _COLMAP_READERS.get(path.suffix):
        return reader(path.with_stem("cameras"), path.with_stem("images"))
    return _read(path.parent)


def _read_json(path: Path) -> Shoot:
    document = json_values.load(path)
    if isinstance(document, list):
        return original_trainer.read(document)
    if isinstance(document, dict) and "frames" in document:
        return nerfstudio.read(document, path.parent)
    raise SplatFileError("it is neither a trainer's cameras.json nor a transforms.json")


def _natural_order(photo: Photo) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(24), photo.image.casefold())
