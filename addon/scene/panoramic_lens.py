"""Where each pixel of a panoramic camera looks, in Cycles and in Blender 5.3's EEVEE."""

import math
from dataclasses import dataclass, replace

import bpy
import numpy as np

from ..render.faces import Slices, bearings
from ..render.inputs import Camera
from ..render.panorama import Panorama

_MERGING_STEPS = 4  # rings of slices in which the eyes come together at a pole
_RIM = 2.0  # pixels beyond a fisheye's circle, into which the engine's filter spreads the world


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.sqrt((vectors * vectors).sum(axis=0)), 1e-30)


def _off_axis(x: np.ndarray, y: np.ndarray, angle: np.ndarray, is_seen: np.ndarray) -> np.ndarray:
    """At that angle from the axis, towards (x, y)."""
    aside = np.sin(angle) / np.maximum(np.hypot(x, y), 1e-30)
    return np.stack([x * aside, y * aside, -np.cos(angle)]) * is_seen


def _sensor(data: bpy.types.Camera, aspect: float) -> tuple[float, float]:
    side = data.sensor_height if data.sensor_fit == "VERTICAL" else data.sensor_width
    is_across = data.sensor_fit == "HORIZONTAL" or (data.sensor_fit == "AUTO" and aspect > 1)
    return (side, side / aspect) if is_across else (side * aspect, side)


@dataclass(frozen=True)
class _Eye:
    """One of a spherical stereo pair."""

    offset: float  # to the right
    convergence: float
    merging: tuple[float, float] | None  # the latitudes between which it moves to the middle

    def _start(self, directions: np.ndarray) -> np.ndarray:
        x, y, z = directions
        start = self.offset * _unit(np.stack([-z, 0 * y, x]))
        if self.merging:
            low, high = self.merging
            merged = (np.arcsin(np.abs(y).clip(0, 1)) - min(low, high)) / max(high - low, 1e-9)
            start *= np.cos(merged.clip(0, 1) * (math.pi / 2))
        return start

    def turned_in(self, directions: np.ndarray) -> np.ndarray:
        return _unit(directions - self._start(directions) / self.convergence)

    def of_pinhole(self, middle: Camera) -> Camera:
        """A perspective camera's eye circles about the world's Z. This is its place for the middle of the picture."""
        side = np.cross((0, 0, -1), middle.view[:3, 2])
        start, step, shear = self.offset * _unit(side), np.eye(4), np.eye(4)
        step[:3, 3], shear[:2, 2] = -start, -start[:2] / self.convergence
        return replace(middle, view=step @ middle.view, projection=middle.projection @ shear)

    def slices(self) -> Slices:
        def start_of(turned: np.ndarray) -> np.ndarray:
            return self._start(_unit(turned + self._start(turned) / self.convergence))

        merging = np.linspace(*self.merging, _MERGING_STEPS + 1).tolist() if self.merging else []
        return Slices(start_of, [math.pi / 6, *merging])


@dataclass(frozen=True)
class PanoramicLens:
    """Plain values, so that it outlives a render's depsgraph."""

    kind: str
    size: tuple[int, int]
    shift: tuple[float, float]  # shares of each side
    sensor: tuple[float, float]
    field: float  # a fisheye's whole angle
    focal: float
    polynomial: tuple[float, ...]
    span: tuple[float, ...]  # left, right, bottom and top
    clip: tuple[float, float]
    eye: _Eye | None

    def _from_middle(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        u, v = u + self.shift[0], v + self.shift[1]
        left, right, bottom, top = self.span
        across, up = left + u * (right - left), bottom + v * (top - bottom)
        if self.kind == "EQUIRECTANGULAR":
            return bearings(across, up)
        if self.kind == "CENTRAL_CYLINDRICAL":
            return bearings(across, np.arctan(up))
        x, y = np.broadcast_arrays(2 * u - 1, 2 * v - 1)
        if self.kind == "EQUIANGULAR_CUBEMAP_FACE":
            return _unit(np.stack([np.tan(x * (math.pi / 4)), np.tan(y * (math.pi / 4)), -np.ones_like(x)]))
        inset = 1 - 2 * _RIM / np.maximum(np.hypot(x * self.size[0], y * self.size[1]), 2 * _RIM)
        if self.kind in ("FISHEYE_EQUIDISTANT", "MIRRORBALL"):
            radius = np.hypot(x, y)
            angle = 2 * np.arcsin(radius.clip(0, 1)) if self.kind == "MIRRORBALL" else radius * (self.field / 2)
            return _off_axis(x, y, angle, inset * radius <= 1)
        x, y = x * (self.sensor[0] / 2), y * (self.sensor[1] / 2)
        if self.kind == "FISHEYE_LENS_POLYNOMIAL":
            angle = -np.polynomial.polynomial.polyval(np.hypot(x, y), self.polynomial)
            return _off_axis(x, y, angle, inset * np.abs(angle) <= self.field / 2)
        sine = np.hypot(x, y) / (2 * self.focal)
        return _off_axis(x, y, 2 * np.arcsin(sine.clip(0, 1)), inset * sine <= math.sin(self.field / 4))

    def directions(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        return self.eye.turned_in(self._from_middle(u, v)) if self.eye else self._from_middle(u, v)

    def panorama(self) -> Panorama:
        return Panorama(self.directions, self.size, self.eye.slices() if self.eye else None)


def _span(data: bpy.types.Camera) -> tuple[float, ...]:
    if data.panorama_type != "CENTRAL_CYLINDRICAL":
        return data.longitude_min, data.longitude_max, data.latitude_min, data.latitude_max
    radius = data.central_cylindrical_radius
    left, right, bottom, top = (
        getattr(data, f"central_cylindrical_range_{name}") for name in ("u_min", "u_max", "v_min", "v_max")
    )
    return left, right, bottom / radius, top / radius


@dataclass(eq=False, kw_only=True)
class PanoramicCamera(Camera):
    """Its projection is only that of the viewport's stand-in."""

    lens: PanoramicLens


def has_spherical_stereo(camera: bpy.types.Object, render: bpy.types.RenderSettings, engine: str) -> bool:
    is_stereo = engine == "CYCLES" and render.use_multiview and render.views_format == "STEREO_3D"
    return (
        is_stereo
        and camera.type == "CAMERA"
        and camera.data.type != "ORTHO"
        and camera.data.stereo.use_spherical_stereo
    )


def _eye(data: bpy.types.Camera, view: str) -> _Eye:
    stereo, side = data.stereo, -0.5 if view == "left" else 0.5
    if data.type == "PANO" and data.panorama_type == "MIRRORBALL":  # Cycles mirrors that camera's space
        side = -side
    convergence = math.inf if stereo.convergence_mode == "PARALLEL" else stereo.convergence_distance
    merges = stereo.use_pole_merge and stereo.pole_merge_angle_to > 0
    merging = (stereo.pole_merge_angle_from, stereo.pole_merge_angle_to) if merges else None
    return _Eye(side * stereo.interocular_distance, convergence, merging)


def as_engine_sees(
    pinhole: Camera, camera: bpy.types.Object, render: bpy.types.RenderSettings, engine: str, view: str, shift_x: float
) -> Camera:
    """With the camera's panorama and its spherical stereo, where the engine heeds them. `shift_x` is the view's."""
    data, (width, height) = camera.data, pinhole.size
    eye = _eye(data, view) if has_spherical_stereo(camera, render, engine) else None
    has_panoramas = engine == "CYCLES" or ("EEVEE" in engine and bpy.app.version >= (5, 3))
    if not (has_panoramas and camera.type == "CAMERA" and data.type == "PANO"):
        return eye.of_pinhole(pinhole) if eye else pinhole
    lens = PanoramicLens(
        data.panorama_type,
        pinhole.size,
        (shift_x, data.shift_y),
        _sensor(data, width * render.pixel_aspect_x / (height * render.pixel_aspect_y)),
        data.fisheye_fov,
        data.fisheye_lens,
        tuple(getattr(data, f"fisheye_polynomial_k{power}") for power in range(5)),
        _span(data),
        (data.clip_start, data.clip_end),
        eye,
    )
    aperture = pinhole.aperture if engine == "CYCLES" else 0.0  # EEVEE's panoramas are sharp
    return PanoramicCamera(pinhole.view, pinhole.projection, pinhole.size, aperture, pinhole.focus, lens=lens)
