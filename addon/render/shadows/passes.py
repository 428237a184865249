"""The passes that lay shadows on a picture: what each lamp loses, how dark that is, and the darkening itself."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...core.appearance import GAMMA
from ..device.programs import FAR, Program, drawing_to, raster_state
from ..device.read_back import COPY
from ..device.struct_table import StructTable
from ..device.textures import Texture
from ..inputs import Camera
from ..passes import walls
from ..passes.canvas import Canvas
from ..passes.occluders import Rectangle
from ..passes.walls import Walls
from .casts import Cast
from .lamps import AMBIENT, DARKEST, Lamp

WIDEST_BLUR = 16  # pixels of the surface, by which a lens spreads a shadow at most
# Shares of the view's height: of the picture, and then twice of what it spans at a pixel's depth.
_SMOOTHING, _BUMP, _BEHIND_WALL = 0.025, 0.05, 0.06
_PAIRS = 5

_LAMPS = StructTable("lamp", {"from_view": (3, 4), "cone": (4,), "power": (), "is_sun": ()})
_OF_A_CAST = {"to_map": "MAT4", "area": "VEC4", "per_unit": "VEC2", "span": "VEC2", "weight": "FLOAT", "fuzz": "FLOAT"}

_SMOOTH = Program(
    "shadows/smooth",
    defines={"PAIRS": _PAIRS},
    constants={"area": "VEC4", "stride": "VEC2", "leeway": "VEC2", "is_perspective": "INT"},
    samplers={"surface": "FLOAT_2D"},
)
_SHADOW = Program(
    "shadows/shadow",
    constants=_OF_A_CAST | {"leeway": "FLOAT", "softness": "FLOAT", "is_perspective": "INT", "lane": "INT"},
    samplers=dict.fromkeys(["surface", "nearest", "landing"], "FLOAT_2D"),
)
_CONTACT = Program(
    "shadows/contact",
    constants=_OF_A_CAST | {"widest": "FLOAT"},
    samplers=dict.fromkeys(["surface", "faces"], "FLOAT_2D"),
)
_RESOLVE = Program(
    "shadows/resolve",
    generated={"generated/lamps": _LAMPS.glsl},
    defines={"AMBIENT": AMBIENT, "DARKEST": DARKEST, "GAMMA": GAMMA, "WIDEST_BLUR": float(WIDEST_BLUR)},
    constants={"to_view": "MAT4", "area": "VEC4", "lens": "VEC2", "lamps": "INT", "is_perspective": "INT"},
    samplers=dict.fromkeys(["surface", "losses", _LAMPS.sampler], "FLOAT_2D"),
)
_DARKEN = Program(
    "shadows/darken",
    defines={"BEHIND_WALL": _BEHIND_WALL},
    constants=walls.CONSTANTS | {"area": "VEC4", "leeway": "VEC2"},
    samplers=walls.SAMPLERS | dict.fromkeys(["picture", "shade"], "FLOAT_2D"),
)


class Drawn(NamedTuple):
    """A cast in view."""

    cast: Cast
    rectangle: Rectangle  # of the surface
    lane: int  # 0 for contact, and then one for each lamp
    faces: Texture  # its map
    landing: Texture | None

    @property
    def key(self) -> tuple:
        """In one view, equal keys mean equal losses."""
        return self.cast.key, self.lane, self.landing


def _to_samples(camera: Camera) -> np.ndarray:
    """From view space to a pixel and its even depth. See shaders/shadows/surface.glsl."""
    x, y, _, w = camera.projection
    even_depth = (0, 0, 0, -1) if camera.is_perspective else (0, 0, -1, 0)
    return np.array([(x + w) * camera.size[0] / 2, (y + w) * camera.size[1] / 2, even_depth, w])


def _area(rectangle: Rectangle, target: Texture, lane: int = 0, rows: int = 0) -> tuple[float, ...]:
    """In clip space. Each four lanes lie `rows` above the last."""
    pixels = np.reshape(rectangle, (2, 2)) + np.array([0, lane // 4 * rows])
    return tuple((2 * pixels / target.size - 1).ravel().tolist())


def _leeway(camera: Camera, share: float) -> tuple[float, float]:
    """That share of the view's height, as the slope and the offset of a function of the depth."""
    length = 2 * share / abs(camera.projection[1, 1])
    return (length, 0) if camera.is_perspective else (0, length)


def smoothing_of(surface: Canvas) -> int:
    """How many pixels around a window its smoothing reads."""
    return max(round(_SMOOTHING * surface.size[1]), _PAIRS)


def smooth(surface: Canvas, camera: Camera, window: Rectangle) -> None:
    values: dict[str, Any] = {
        "area": _area(window, surface.front),
        "leeway": _leeway(camera, _BUMP),
        "is_perspective": int(camera.is_perspective),
    }
    for stride in (np.eye(2) * smoothing_of(surface) / _PAIRS).tolist() if surface.has_front else ():
        with drawing_to(surface.next_target()), raster_state():
            _SMOOTH.draw(surface.device, surface=surface.front, stride=stride, **values)
        surface.finish_slice()


def add_losses(
    losses: Texture, surface: Texture, camera: Camera, casts: Sequence[Drawn], base: Texture | None = None
) -> None:
    """To those in `base`, or to none."""
    from_samples, rows = np.linalg.inv(_to_samples(replace(camera, size=surface.size)) @ camera.view), surface.size[1]
    with drawing_to(losses) as framebuffer, raster_state("ADDITIVE_PREMULT"):
        framebuffer.clear(color=(0, 0, 0, 0))
        if base:
            COPY.draw(losses.device, original=base)
        losses.device.counts["casts"] += len(casts)
        for cast, rectangle, lane, faces, landing in casts:
            values: dict[str, Any] = {
                "surface": surface,
                "to_map": _to_samples(cast.camera) @ cast.view @ from_samples,
                "area": _area(rectangle, losses, lane, rows),
                "per_unit": (cast.camera.size / np.diff(cast.box[:, :2], axis=0)[0]).tolist(),
                "span": cast.box[:, 2].tolist(),
                "weight": cast.body.weight,
                "fuzz": cast.fuzz,
            }
            if cast.lamp:
                values |= {"softness": cast.lamp.softness, "lane": lane}
                values |= {"landing": landing or faces, "leeway": cast.leeway if landing else FAR}
                _SHADOW.draw(losses.device, nearest=faces, is_perspective=int(cast.is_perspective), **values)
            else:
                _CONTACT.draw(losses.device, faces=faces, widest=cast.spread, **values)


def resolve(
    shade: Texture, losses: Texture, surface: Texture, camera: Camera, lamps: Sequence[Lamp], window: Rectangle
) -> None:
    device, seen = shade.device, replace(camera, size=surface.size)
    rows = lamps or [Lamp(True, (0, 0, 0), (0, 0, -1), (1, 0, 0), 0, 0)]  # a table cannot be empty
    table = {
        "from_view": [(lamp.view @ np.linalg.inv(camera.view))[:3] for lamp in rows],
        "cone": [(np.cos(lamp.half_angle), lamp.blend, *lamp.squeeze) for lamp in rows],
        "power": [lamp.power for lamp in rows],
        "is_sun": [lamp.is_sun for lamp in rows],
    }
    values: dict[str, Any] = {
        _LAMPS.sampler: _LAMPS.upload(device, len(rows), {name: np.array(each) for name, each in table.items()}),
        "to_view": np.linalg.inv(_to_samples(seen)),
        "area": _area(window, shade),
        "lens": (camera.aperture * abs(camera.projection[1, 1]) * seen.size[1] / 4, camera.focus),
        "lamps": len(lamps),
        "is_perspective": int(camera.is_perspective),
    }
    with drawing_to(shade), raster_state():
        _RESOLVE.draw(device, surface=surface, losses=losses, **values)


def darken(canvas: Canvas, shade: Texture, camera: Camera, solid: Walls, rectangle: Rectangle) -> None:
    values = solid.uniforms() | {"leeway": _leeway(camera, _BEHIND_WALL), "shade": shade}
    with drawing_to(target := canvas.next_target()), raster_state():
        COPY.draw(canvas.device, original=canvas.front)
        _DARKEN.draw(canvas.device, picture=canvas.front, area=_area(rectangle, target), **values)
    canvas.finish_slice()
