"""COLMAP's camera models and poses, which its text and binary files share."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...core.photos import Lens, Photo, from_vision_axes
from ...core.quaternions import to_matrices
from ..common.errors import SplatFileError
from . import fisheyes


class Model(NamedTuple):
    """The parameters are the focal lengths, the principal point, and then the distortion."""

    name: str
    focal_count: int
    parameter_count: int
    radial: tuple[int, ...] | None = None  # of a fisheye: which of the distortion's parameters go with the odd powers
    projection: Callable[..., fisheyes.Projection] | None = None  # of a model that may describe a fisheye


# In the order of their ids.
MODELS = (
    Model("SIMPLE_PINHOLE", 1, 3),
    Model("PINHOLE", 2, 4),
    Model("SIMPLE_RADIAL", 1, 4),
    Model("RADIAL", 1, 5),
    Model("OPENCV", 2, 8),
    Model("OPENCV_FISHEYE", 2, 8, (0, 1, 2, 3)),
    Model("FULL_OPENCV", 2, 12),
    Model("FOV", 2, 5, projection=fisheyes.field_of_view),
    Model("SIMPLE_RADIAL_FISHEYE", 1, 4, (0,)),
    Model("RADIAL_FISHEYE", 1, 5, (0, 1)),
    Model("THIN_PRISM_FISHEYE", 2, 12, (0, 1, 4, 5)),
    Model("RAD_TAN_THIN_PRISM_FISHEYE", 2, 16, (0, 1, 2, 3, 4, 5)),
    Model("SIMPLE_DIVISION", 1, 4, projection=fisheyes.division),
    Model("DIVISION", 2, 5, projection=fisheyes.division),
    Model("SIMPLE_FISHEYE", 1, 3, ()),
    Model("FISHEYE", 2, 4, ()),
    Model("EUCM", 2, 6, projection=fisheyes.unified),
    Model("EQUIRECTANGULAR", 0, 2),
)


def model_of(name_or_id: str | int) -> Model:
    for index, model in enumerate(MODELS):
        if name_or_id in (index, model.name):
            return model
    raise SplatFileError(f"its camera model {name_or_id!r} is unknown")


def lens(model: Model, width: int, height: int, parameters: Sequence[float]) -> Lens:
    if not model.focal_count:
        return Lens.panorama(width, height)
    if len(parameters) != model.parameter_count:
        raise SplatFileError(f"a {model.name} camera has {len(parameters)} parameters, not {model.parameter_count}")
    cx, cy, *distortion = parameters[model.focal_count :]
    pinhole = Lens(width, height, parameters[0], parameters[model.focal_count - 1], cx, cy, any(distortion))
    if model.radial is not None:
        is_uneven = any(value for index, value in enumerate(distortion) if index not in model.radial)
        return fisheyes.fitted(pinhole, fisheyes.odd_powers([distortion[index] for index in model.radial]), is_uneven)
    return fisheyes.fitted_if_wide(pinhole, model.projection(*distortion)) if model.projection else pinhole


def photo(image: str, pose: Sequence[float], lens_id: int, lenses: Mapping[int, Lens]) -> Photo:
    """`pose` is a wxyz quaternion and a translation, from the world to the camera."""
    if lens_id not in lenses:
        raise SplatFileError(f"{image!r} uses camera {lens_id}, which the model does not list")
    axes = to_matrices(np.array([pose[:4]]))[0].T
    return Photo(image, lenses[lens_id], from_vision_axes(axes), -axes @ pose[4:])
