"""Writes the standard binary PLY, with its properties in the order of the original 3D Gaussian Splatting."""

from collections.abc import Mapping
from typing import BinaryIO

import numpy as np

from ...core.capture import Capture
from ...core.steps import Steps
from ..common.activation import log_scale, logit
from ..common.fixed_rows import BLOCK_ROWS
from ..common.streaming import write_rows
from .comments import NOT_ACTIVATED, ORIGIN, describing, stating
from .extra_columns import as_properties
from .header import header_bytes
from .properties import NORMAL, POSITION, ROTATION, numbered


def expected_size(count: int, degree: int) -> int:
    return count * 4 * (14 + 3 * (degree + 1) ** 2)


def write(stream: BinaryIO, capture: Capture) -> Steps[list[str]]:
    splats, is_survey = capture.splats, any(capture.offset)
    per_channel = splats.sh.shape[1] - 1
    groups = {
        "position": POSITION,
        "normal": NORMAL,  # even if zero, since some viewers read by position and not by name
        "dc": numbered("f_dc", 3),
        "rest": numbered("f_rest", 3 * per_channel),
        "opacity": ("opacity",),
        "scale": numbered("scale", 3),
        "rotation": ROTATION,
    }
    kinds = dict.fromkeys(groups, "<f4") | {"position": "<f8" if is_survey else "<f4"}
    types = {name: np.dtype(kinds[group]) for group, names in groups.items() for name in names}
    extras, notes = as_properties(splats.extras, types.keys() - NORMAL)
    types |= {name: column.dtype for name, column in extras.items()}
    properties = np.dtype(list(types.items()))
    comments = [*describing(capture), NOT_ACTIVATED]
    if is_survey:
        comments.append(stating(ORIGIN, capture.offset))
    stream.write(header_bytes({"vertex": (properties, len(splats))}, comments))

    del groups["normal"]  # filled only as extra columns
    grouped = _grouped(properties, {group: names for group, names in groups.items() if names})

    def encoded(rows: slice) -> np.ndarray:
        part = splats[rows]
        buffer = np.zeros(len(part), properties)
        values = buffer.view(grouped)
        values["position"] = part.position + np.array(capture.offset, np.float64)
        values["dc"] = part.sh[:, 0]
        for channel in range(3) if per_channel else ():
            values["rest"][:, channel * per_channel : (channel + 1) * per_channel] = part.sh[:, 1:, channel]
        values["opacity"][:, 0] = logit(part.opacity)
        values["scale"] = log_scale(part.scale)
        values["rotation"] = part.rotation
        for name, column in extras.items():
            buffer[name] = column[rows]
        return buffer

    yield from write_rows(stream, encoded, len(splats), BLOCK_ROWS)
    return notes


def _grouped(properties: np.dtype, groups: dict[str, tuple[str, ...]]) -> np.dtype:
    """The same row, with each run of properties as one field, which a single call fills."""
    fields: Mapping[str, tuple] = properties.fields or {}
    return np.dtype(
        {
            "names": list(groups),
            "formats": [(properties[names[0]], (len(names),)) for names in groups.values()],
            "offsets": [fields[names[0]][1] for names in groups.values()],
            "itemsize": properties.itemsize,
        }
    )
