"""The overlay passes: keep Blender's overlays above the splats, though it has drawn them first.

Python has no blend mode that draws under a picture, so the pixels that may hold overlays are read back.
"""

from collections.abc import Mapping
from enum import IntEnum
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from ..device.programs import Program, drawing_to, quad_batch, raster_state
from ..device.state import Device
from ..device.textures import Texture
from ..inputs import Camera
from .occluders import DrawnOccluders, Occluders, Rectangle

REACH = 3  # line widths, from a pixel to the neighbours that tell what lies under its ink
PROBE_SPACING = 4  # pixels
_SINK = 0.03  # of the eye's height. Probes lie so far below the floor, so that a rough ground at zero hides the grid
_WIRE_GAP = 12  # pixel widths, by which a wire is nearer than both its sides. The edge of a mesh is not
_GRID_BIAS = 3e-4  # over w: the most by which Blender shifts the grid's depth


class Kind(IntEnum):
    """What a mark, a quad on the screen, lifts above the splats."""

    OUTLINE = 0  # the outlines of selected meshes
    AREA = 1  # all but the grid and wires that have depth
    STROKE = 2  # everything


class Palette(NamedTuple):
    """In linear light, and in the order of shaders/lib/marks.glsl."""

    grid_ink: np.ndarray
    major_ink: np.ndarray
    x_ink: np.ndarray
    y_ink: np.ndarray
    active_ink: np.ndarray
    selected_ink: np.ndarray
    dragged_ink: np.ndarray
    sky_bottom: np.ndarray
    sky_top: np.ndarray


class Look(NamedTuple):
    palette: Palette
    line_width: int = 1
    outline_width: int = 1
    has_front_image: bool = False
    has_back_image: bool = False
    image_alpha: float = 0.0  # of all the camera's images together


def _program(name: str, constants: Mapping[str, str], samplers: list[str], **defines: int) -> Program:
    return Program(
        name,
        defines={"REACH": REACH, "PROBE_SPACING": PROBE_SPACING, **{kind.name: kind.value for kind in Kind}, **defines},
        constants={"target_box": "VEC4", "probe_plane": "VEC3", "grid_plane": "VEC3"}
        | dict.fromkeys(["overlays_origin", "depth_origin", "grid_bias"], "VEC2")
        | {**constants, "image_alpha": "FLOAT"}
        | dict.fromkeys(["line_width", "has_front_image", "has_back_image"], "INT"),
        samplers=dict.fromkeys(["palette", "scene_depth", *samplers], "FLOAT_2D"),
        smooth={"sky": "VEC3"},
        flat={"kind": "FLOAT"} | {name: "VEC3" for name in Palette._fields if name.endswith("_ink")},
    )


_FLOOR = {
    has_depth: _program(
        "overlays/floor",
        {"squares_origin": "VEC2"},
        ["inked", "overlays"] if has_depth else ["inked"],
        GRID_HAS_DEPTH=int(has_depth),
    )
    for has_depth in (False, True)
}
_LIFT = {
    marks: _program(
        "overlays/lift",
        {"wire_gap": "VEC2", "strength": "FLOAT", "outline_width": "INT"},
        ["overlays", "picture"],
        MARKS=int(marks),
    )
    for marks in (False, True)
}


def quads_of(rectangles: np.ndarray, kind: int = 0) -> np.ndarray:
    """Marks, from (n, 4). Each has four corners of (x, y, kind), in the order of a triangle strip."""
    corners = np.reshape(rectangles, (-1, 4))[:, [(0, 1), (2, 1), (0, 3), (2, 3)]]
    return np.dstack([corners, np.full(corners.shape[:2], kind)])


def _inked_squares(words: np.ndarray) -> np.ndarray:
    for _ in range(2):
        length = len(words) // PROBE_SPACING * PROBE_SPACING
        words = reduce(np.maximum, (words[start:length:PROBE_SPACING] for start in range(PROBE_SPACING))).T
    return (words >= 1 << 24).astype(np.float32)


class Patch:
    """A rectangle of the overlay buffer. The grid is wanted in its `floor`, which must consist of whole squares."""

    def __init__(self, device: Device, rectangle: Rectangle, rgba: np.ndarray, floor: Rectangle | None = None) -> None:
        """The bytes are overwritten."""
        self.rectangle, self.floor = rectangle, floor
        words = rgba.view(np.uint32).reshape(rectangle.size[::-1])
        self.inked = _inked_squares(words[floor.slices_in(rectangle)]) if floor else np.zeros((1, 1), np.float32)
        # Alpha becomes the exponent of a float, and must be neither 0 nor 255 for that to be an ordinary one.
        np.clip(rgba, np.uint8(1), np.uint8(254), out=rgba)
        words >>= 1
        self.texture = Texture(device, rectangle.size, "R32F", words, brief=True)


def _floor_plane(camera: Camera, sink: float) -> np.ndarray:
    """(a, b, c), where a x + b y + c is the depth buffer's value for the floor at a pixel."""
    _, _, back, eye = np.linalg.inv(camera.view)[2]
    height = eye if camera.projection[3, 2] else np.sign(back) / camera.projection[1, 1]
    x, y, z, w = np.array([0, 0, 1, sink * height]) @ np.linalg.inv(camera.projection.astype(float) @ camera.view)
    if abs(z) < 1e-12:  # it is seen edge-on
        return np.array([0, 0, 2.0])
    slopes = np.array([x, y]) / camera.size
    return np.array([*-slopes / z, 0.5 - 0.5 * (w - x - y + slopes.sum()) / z])


def _over_w(camera: Camera) -> np.ndarray:
    """(a, b), where a + b d is one over w at the depth buffer's value d."""
    (scale, offset), (is_perspective, _) = camera.projection[2:, 2:]
    return np.array([scale - 1, 2]) / offset if is_perspective else np.array([1.0, 0])


def _depth_of_a_pixel(camera: Camera) -> np.ndarray:
    """Likewise, by how much the depth buffer's value changes over the distance that a pixel is wide."""
    (scale, offset), (is_perspective, _) = camera.projection[2:, 2:]
    return _over_w(camera) * abs((offset if is_perspective else scale) / (camera.projection[0, 0] * camera.size[0]))


class Passes:
    """For one redraw."""

    def __init__(self, device: Device, camera: Camera, look: Look) -> None:
        self._device, self._camera = device, camera
        colours = np.pad(np.array(look.palette, np.float32), [(0, 0), (0, 1)])
        self._values: dict[str, Any] = look._asdict() | {
            "palette": Texture(device, (len(colours), 1), "RGBA32F", colours),
            "grid_plane": _floor_plane(camera, 0),
            "probe_plane": _floor_plane(camera, _SINK),
            "grid_bias": _GRID_BIAS * _over_w(camera),
            "wire_gap": _WIRE_GAP * _depth_of_a_pixel(camera),
        }

    def _draw(
        self, program: Program, quads: np.ndarray, target: Rectangle, patch: Patch, depth: Occluders | None, **more: Any
    ) -> None:
        depth = depth or Occluders(np.ones((1, 1), np.float32), from_depth_buffer=True)
        values = self._values | more | {"target_box": (*target.origin, *target.size)}
        values |= {"overlays": patch.texture, "overlays_origin": patch.rectangle.origin}
        values |= {"scene_depth": depth.texture(self._device), "depth_origin": depth.origin}
        with raster_state():
            program.draw_batch(self._device, quad_batch(quads.reshape(-1, 3)), **values)

    def walls(self, depth: Occluders | None, patch: Patch, grid_has_depth: bool) -> Occluders:
        """What the splats are drawn against, in place of the scene's depth."""
        rectangle = patch.rectangle.joined(depth.rectangle if depth else None)
        inked = Texture(self._device, patch.inked.shape[::-1], "R32F", patch.inked, brief=True)
        values = {"inked": inked, "squares_origin": np.divide((patch.floor or rectangle).origin, PROBE_SPACING)}
        target = Texture(self._device, rectangle.size, "R32F", brief=True)
        with drawing_to(target):
            self._draw(_FLOOR[grid_has_depth], quads_of(np.array(rectangle)), rectangle, patch, depth, **values)
        return DrawnOccluders(target, rectangle.origin)

    def lift(
        self, picture: Texture, strength: float, walls: Occluders | None, patch: Patch, marks: np.ndarray | Rectangle
    ) -> None:
        """Call after the composite. In a rectangle, it lifts the grid and a camera's image."""
        has_marks = isinstance(marks, np.ndarray)
        quads = np.asarray(marks) if has_marks else quads_of(np.array(marks))
        whole = Rectangle(0, 0, *picture.size)
        self._draw(_LIFT[has_marks], quads, whole, patch, walls, picture=picture, strength=strength)
