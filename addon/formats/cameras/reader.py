"""Reads the cameras that a chosen file or folder stands for."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ...core.photos import Photo, Shoot
from ..common import archives
from ..common.columns import listed
from ..common.errors import SplatFileError, plain_errors
from ..recognising import opening_of
from . import colmap_binary, colmap_text, json_values, nerfstudio, original_trainer, runs, sparse_points
from .spaces import Source, spaces_of

_COLMAP_READERS = {".bin": colmap_binary.read, ".txt": colmap_text.read}
_COLMAP_FILE = re.compile(r"(cameras|images|points3D|rigs|frames)\.(bin|txt)|project\.ini")
_MOST_FOLDERS = 1000  # that are searched at each depth
_IN_A_FOLDER = [
    *(f"{model}/images{ending}" for model in (".", "sparse/0", "sparse", "0") for ending in _COLMAP_READERS),
    *("cameras.json", "transforms.json", "transforms_train.json"),
    *(f"{nerfstudio.COLMAP_MODEL}/images{ending}" for ending in _COLMAP_READERS),
]


def read(path: Path, capture_file: Path | None = None) -> Shoot:
    """At least one photo, in the natural order of their names, or a `SplatFileError`.

    Nerfstudio's runs are looked for near `path`, and near the file that the splats came from.
    """
    with plain_errors("read"):
        try:
            run = _chosen_run(path)
            source = _read(_cameras_of(run) if run else path)
            others = [capture_file.parent] if capture_file else []
            others += runs.below(path) if path.is_dir() else []
            shoot = source.shoot
            if not shoot.photos:
                raise SplatFileError("it holds no cameras")
            shoot.spaces = spaces_of(source, run, others)
        except FileNotFoundError as error:
            raise SplatFileError(f"{Path(error.filename).name} is missing") from error
    shoot.photos.sort(key=_natural_order)
    shoot.notes += _lens_notes(shoot.photos)
    return shoot


def _chosen_run(path: Path) -> Path | None:
    if not path.exists():
        raise SplatFileError("it does not exist")
    if path.name in (runs.DATAPARSER, runs.CONFIG):
        return path.parent
    return path if (path / runs.DATAPARSER).is_file() else None


def _cameras_of(run: Path) -> Path:
    for place in (run / "transforms.json", run, *runs.data_of(run)):
        if found := place if place.suffix == ".json" and place.is_file() else _in_folder(place):
            return found
    raise SplatFileError(
        f"the data that this Nerfstudio run used is not found; put its {runs.DATAPARSER} beside the cameras' file"
    )


def _in_folder(folder: Path) -> Path | None:
    return next((folder / name for name in _IN_A_FOLDER if (folder / name).is_file()), None)


def _in_project(folder: Path) -> Path | None:
    """The one set of cameras that the runs below it used, or that lies a little deeper, as in data/NAME."""
    found = set()
    for run in runs.below(folder):
        with suppress(SplatFileError):
            found.add(_cameras_of(run).resolve())
    for pattern in ("*/", "*/*/"):
        found = found or set(filter(None, map(_in_folder, islice(folder.glob(pattern), _MOST_FOLDERS))))
    if len(found) > 1:
        names = sorted(os.path.relpath(path.parent, folder).replace(os.sep, "/") for path in found)
        raise SplatFileError(f"the folder has several sets of cameras ({listed(names)}); choose one of them")
    return next(iter(found), None)


def _read(path: Path) -> Source:
    if path.is_dir():
        if found := _in_folder(path) or _in_project(path):
            return _read(found)
        raise SplatFileError("the folder holds no COLMAP model, cameras.json, transforms.json or Nerfstudio run")
    if path.suffix.lower() == ".json":
        return _read_json(path)
    if not _COLMAP_FILE.fullmatch(path.name):
        if archives.has_magic(opening := opening_of(path)) or archives.other_packing(opening):
            raise SplatFileError("it is an archive; unpack it first")
        raise SplatFileError("it is not a JSON camera file or part of a COLMAP model")
    if reader := _COLMAP_READERS.get(path.suffix):
        # With rigs too, the images' file has the whole pose of each.
        shoot = reader(path.with_stem("cameras"), path.with_stem("images"))
        shoot.points, shoot.colours = sparse_points.read(
            path.parent, [f"points3D{path.suffix}", *sparse_points.COLMAP_NAMES]
        )
        return Source(shoot, path.parent)
    return _read(path.parent)


def _read_json(path: Path) -> Source:
    document = json_values.load(path)
    if isinstance(document, list):
        shoot = original_trainer.read(document)
        shoot.points, shoot.colours = sparse_points.read(path.parent, ["input.ply"])
        return Source(shoot, path.parent, may_be_normalised=False)
    if isinstance(document, dict) and "frames" in document:
        return nerfstudio.read(document, path.parent)
    raise SplatFileError("it is neither a trainer's cameras.json nor a transforms.json")


def _lens_notes(photos: list[Photo]) -> Iterator[str]:
    lenses = {photo.lens for photo in photos}
    if errors := [lens.fisheye.error for lens in lenses if lens.fisheye]:
        yield f"fisheye lenses fitted to within {max(*errors, 0.1):.1f} pixels"
    if any(lens.is_distorted and lens.fisheye for lens in lenses):
        yield "their tangential and prism distortion ignored"
    if any(lens.is_distorted and not lens.fisheye for lens in lenses):
        yield "lens distortion ignored"


def _natural_order(photo: Photo) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(24), photo.image.casefold())
