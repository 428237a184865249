"""The transforms.json of Nerfstudio, Instant NGP and the synthetic NeRF scenes."""

import struct
from math import pi, tan
from pathlib import Path

import numpy as np

from ...core.photos import Lens, Photo, Shoot
from ..common.errors import SplatFileError
from ..common.sidecars import sidecar
from .json_values import affine, load, number, records, text, wrong

DATAPARSER = "dataparser_transforms.json"
SYNTHETIC_SIZE = (800, 800)
_DISTORTION = ("k1", "k2", "k3", "k4", "p1", "p2")
# What Nerfstudio takes for the applied_transform of a COLMAP project from before it wrote one.
_EARLY_APPLIED = [[0, 1, 0, 0], [1, 0, 0, 0], [0, 0, -1, 0]]


def read(document: dict, folder: Path) -> Shoot:
    if (folder / DATAPARSER).is_file():
        to_splats, note = _to_training_space(document, folder), f"{DATAPARSER} applied"
    else:
        to_splats, note = np.eye(4), f"if Nerfstudio exported the splats, put its {DATAPARSER} beside this file"
    photos, notes = [], {note}
    for frame in records(document["frames"]):
        values = document | frame
        size = _image_size(values, folder)
        if size is None:
            notes.add("images taken to be {} by {} pixels".format(*SYNTHETIC_SIZE))
        pose = to_splats @ affine(frame, "transform_matrix")
        axes = pose[:3, :3] / np.linalg.norm(pose[:3, :3], axis=0)
        photos.append(Photo(text(frame, "file_path"), _lens(values, *size or SYNTHETIC_SIZE), axes, pose[:3, 3]))
    return Shoot(photos, sorted(notes))


def _to_training_space(document: dict, folder: Path) -> np.ndarray:
    """The dataparser's map starts from the original data, so it repeats what the poses already include."""
    dataparser = load(folder / DATAPARSER)
    if (folder / "colmap/sparse/0").exists():
        document = {"applied_transform": _EARLY_APPLIED} | document
    applied = affine(document, "applied_transform") if "applied_transform" in document else np.eye(4)
    applied_scale = number(document, "applied_scale", 1)
    if not abs(np.linalg.det(applied)) > 0:
        raise wrong("applied_transform")
    if applied_scale <= 0:
        raise wrong("applied_scale")
    matrix = affine(dataparser, "transform") @ np.linalg.inv(applied)
    matrix[:3] *= number(dataparser, "scale") / applied_scale
    return matrix


def _image_size(values: dict, folder: Path) -> tuple[int, int] | None:
    if "w" in values or "h" in values or "fl_x" in values:
        return round(number(values, "w")), round(number(values, "h"))
    name = text(values, "file_path").removesuffix(".png") + ".png"  # the synthetic scenes leave the ending out
    try:
        with sidecar(folder, name).open("rb") as stream:
            signature, width, height = struct.unpack(">4s12xII", stream.read(24))
    except (SplatFileError, OSError, struct.error):
        return None
    return (width, height) if signature == b"\x89PNG" else None


def _focal_length(values: dict, axis: str, pixels: int) -> float | None:
    if f"fl_{axis}" in values:
        return number(values, f"fl_{axis}")
    if (key := f"camera_angle_{axis}") not in values:
        return None
    if not 1e-6 < (angle := number(values, key)) < pi:
        raise wrong(key)
    return pixels / 2 / tan(angle / 2)


def _lens(values: dict, width: int, height: int) -> Lens:
    model = str(values.get("camera_model"))
    if model == "EQUIRECTANGULAR":
        return Lens.panorama(width, height)
    fx, fy = _focal_length(values, "x", width), _focal_length(values, "y", height)
    if (either := fy if fx is None else fx) is None:
        raise wrong("fl_x")
    centre = number(values, "cx", width / 2), number(values, "cy", height / 2)
    is_distorted = "FISHEYE" in model or any(number(values, key, 0) for key in _DISTORTION)
    return Lens(width, height, either, either if fy is None else fy, *centre, is_distorted)
