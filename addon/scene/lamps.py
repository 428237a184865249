"""Reads Blender's suns and spots."""

import bpy
import numpy as np

from ..core.appearance import LUMA
from ..render.shadows.lamps import Lamp

_WIDEST_SUN = np.pi / 2


def lamp_of(obj: bpy.types.Object) -> Lamp | None:
    """Of an evaluated light, unless it is of another kind or gives none."""
    light, matrix = obj.data, np.array(obj.matrix_world, float)
    power = light.energy * 2 ** getattr(light, "exposure", 0) * float(np.dot(light.color, LUMA))  # from Blender 4.5
    if not (light.type in ("SUN", "SPOT") and power > 0 and np.isfinite(matrix).all() and np.linalg.det(matrix)):
        return None
    scale = np.linalg.norm(matrix[:3, :3], axis=0)
    place, heading, side = map(tuple, (matrix[:3, 3], -matrix[:3, 2] / scale[2], matrix[:3, 0] / scale[0]))
    if light.type == "SUN":
        return Lamp(True, (0, 0, 0), heading, side, power, np.tan(min(light.angle, _WIDEST_SUN) / 2), light.use_shadow)
    cone = light.spot_size / 2, light.spot_blend, tuple(scale[2] / scale[:2])
    return Lamp(False, place, heading, side, power / (4 * np.pi), light.shadow_soft_size, light.use_shadow, *cone)
