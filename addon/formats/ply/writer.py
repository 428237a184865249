"""Writes the standard binary PLY, with its properties in the order of the original 3D Gaussian Splatting."""

from typing import BinaryIO

import numpy as np

from ...core.capture import Capture
from ...core.splats import blocks
from ..common.activation import log_scale, logit
from ..common.fixed_rows import BLOCK_ROWS
from ..common.progress import Progress
from .comments import NOT_ACTIVATED, ORIGIN, describing, stating
from .header import header_bytes
from .properties import POSITION, numbered


def write(stream: BinaryIO, capture: Capture, progress: Progress) -> list[str]:
    splats, is_survey = capture.splats, any(capture.offset)
    per_channel = splats.sh.shape[1] - 1
    groups = {
        "position": POSITION,
        "normal": ("nx", "ny", "nz"),  # always zero, but some viewers read by position and not by name
        "dc": numbered("f_dc", 3),
        "rest": numbered("f_rest", 3 * per_channel),
        "opacity": ("opacity",),
        "scale": numbered("scale", 3),
        "rotation": numbered("rot", 4),
    }
    kinds = dict.fromkeys(groups, "<f4") | {"position": "<f8" if is_survey else "<f4"}
    properties = np.dtype([(name, kinds[group]) for group, names in groups.items() for name in names])
    comments = [*describing(capture), NOT_ACTIVATED]
    if is_survey:
        comments.append(stating(ORIGIN, capture.offset))
    stream.write(header_bytes({"vertex": (properties, len(splats))}, comments))

    buffer = np.zeros(BLOCK_ROWS, [(group, kinds[group], (len(names),)) for group, names in groups.items()])
    for rows in blocks(len(splats), BLOCK_ROWS):
        part = splats[rows]
        values = buffer[: len(part)]
        values["position"] = part.position + np.array(capture.offset, np.float64)
        values["dc"] = part.sh[:, 0]
        for channel in range(3):
            values["rest"][:, channel * per_channel : (channel + 1) * per_channel] = part.sh[:, 1:, channel]
        values["opacity"][:, 0] = logit(part.opacity)
        values["scale"] = log_scale(part.scale)
        values["rotation"] = part.rotation
        stream.write(values.tobytes())
        progress(rows.stop / len(splats))
    return []
