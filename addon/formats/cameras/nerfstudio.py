"""The transforms.json of Nerfstudio, Instant NGP and the synthetic NeRF scenes."""

import struct
from math import pi, tan
from pathlib import Path

import numpy as np

from ...core.photos import Lens, Photo, Shoot, is_rotation, unscaled
from ...core.transforms import moved
from ..common.errors import SplatFileError
from ..common.sidecars import sidecar
from . import fisheyes, sparse_points
from .json_values import affine, array, number, records, text, wrong
from .spaces import Source

COLMAP_MODEL = "colmap/sparse/0"
SYNTHETIC_SIZE = (800, 800)
_DISTORTION = ("k1", "k2", "k3", "k4", "p1", "p2")
_WITHOUT_MATCH = ("OMNIDIRECTIONALSTEREO_L", "OMNIDIRECTIONALSTEREO_R", "VR180_L", "VR180_R", "ORTHOPHOTO")
# What Nerfstudio takes for the applied_transform of a COLMAP project from before it wrote one.
_EARLY_APPLIED = [[0, 1, 0, 0], [1, 0, 0, 0], [0, 0, -1, 0]]


def read(document: dict, folder: Path) -> Source:
    photos, notes = [], set()
    for frame in records(document["frames"]):
        values = document | frame
        size = _image_size(values, folder)
        if size is None:
            notes.add("images taken to be {} by {} pixels".format(*SYNTHETIC_SIZE))
        pose, lens = affine(frame, "transform_matrix"), _lens(values, *size or SYNTHETIC_SIZE)
        photos.append(Photo(text(frame, "file_path"), lens, unscaled(pose), pose[:3, 3]))
    applied, applied_scale = _applied(document, folder)
    points, colours = sparse_points.read(folder, [document.get("ply_file_path"), "sparse_pc.ply"])
    if not len(points):
        points, colours = sparse_points.read(folder / COLMAP_MODEL, sparse_points.COLMAP_NAMES)
        points = moved(points, applied) * applied_scale
    has_focal_lengths = any("fl_x" in values for values in (document, *document["frames"]))
    return Source(Shoot(photos, sorted(notes), points, colours), folder, (applied, applied_scale), has_focal_lengths)


def _applied(document: dict, folder: Path) -> tuple[np.ndarray, float]:
    if (folder / COLMAP_MODEL).exists():
        document = {"applied_transform": _EARLY_APPLIED} | document
    applied = affine(document, "applied_transform") if "applied_transform" in document else np.eye(4)
    if not is_rotation(unscaled(applied)):
        raise wrong("applied_transform")
    if (applied_scale := number(document, "applied_scale", 1)) <= 0:
        raise wrong("applied_scale")
    return applied, applied_scale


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
    if model in _WITHOUT_MATCH:
        raise SplatFileError(f"its camera model {model} cannot be imported")
    fx, fy = _focal_length(values, "x", width), _focal_length(values, "y", height)
    if (either := fy if fx is None else fx) is None:
        raise wrong("fl_x")
    centre = number(values, "cx", width / 2), number(values, "cy", height / 2)
    if "distortion_params" in values:
        distortion = array(values, "distortion_params", *((count,) for count in range(13))).tolist()
    else:
        distortion = [number(values, key, 0) for key in _DISTORTION]
    pinhole = Lens(width, height, either, either if fy is None else fy, *centre, any(distortion))
    if "FISHEYE" not in model and values.get("is_fisheye") is not True:  # the second is Instant NGP's
        return pinhole
    radial = 6 if model == "FISHEYE624" and "distortion_params" in values else 4
    return fisheyes.fitted(pinhole, fisheyes.odd_powers(distortion[:radial]), any(distortion[radial:]))
