"""A view layer's splats all around a point, laid out as an Environment Texture reads them."""

import numpy as np

from ..core.steps import Steps
from ..data.extension import session
from ..render.detail import FULL
from ..render.inputs import Camera
from ..render.panorama import Panorama, around
from ..render.passes.occluders import Occluders
from ..render.renderer import Frame
from ..scene.snapshot import Snapshot
from . import gpu_start


def seen_from(snapshot: Snapshot, point: np.ndarray, size: tuple[int, int]) -> Steps[np.ndarray]:
    """float32 (height, width, 4), premultiplied, top row first."""

    def draw(camera: Camera, _: Occluders | None) -> np.ndarray:
        return session().drawing.picture_of(snapshot, Frame([], camera, None, "AUTO"), FULL).read()

    view = np.eye(4)
    view[:3, 3] = -point
    gpu_start.start_gpu()
    return Panorama(around, size).gathered(view, draw)
