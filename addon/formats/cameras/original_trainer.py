"""The cameras.json of the original 3D Gaussian Splatting trainer."""

from ...core.photos import Lens, Photo, Shoot, from_vision_axes
from .json_values import array, number, records, text


def read(document: list) -> Shoot:
    return Shoot([_photo(record) for record in records(document)])


def _photo(record: dict) -> Photo:
    width, height = round(number(record, "width")), round(number(record, "height"))
    # The trainer keeps no principal point, and renders about the image's centre.
    lens = Lens(width, height, number(record, "fx"), number(record, "fy"), width / 2, height / 2)
    axes = from_vision_axes(array(record, "rotation", (3, 3)))
    return Photo(text(record, "img_name"), lens, axes, array(record, "position", (3,)))
