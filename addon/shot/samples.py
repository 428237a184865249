"""The places on the lens and the times in the shutter that a blurred picture is the mean of."""

import math
from dataclasses import replace
from statistics import NormalDist
from typing import NamedTuple

import bpy
import numpy as np

from ..render.inputs import Camera, Group
from ..render.store.chunks import MIDDLE
from .takes import Take

_FEWEST, _MOST = 16, 64
_STEP = 1.0  # pixels between samples of a streak
_MOST_IN_STREAK = 512  # a lens needs fewer, since each of its samples is blurred
_PER_SQUARE_PIXEL = 2  # samples, for the square of a blur circle's radius
_OVERLAP = 1.2  # each sample blurs by the lens rule over so many times its own share of the lens's width
_FILTER_WIDTHS = 0.3  # the deviation of the engines' pixel filter, as a share of its width
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_PROBES = 2000


class Sample(NamedTuple):
    times: tuple[float, float]  # the share of the shutter that it stands for
    time: float
    place: np.ndarray  # on a lens of diameter 1
    blur: float  # the share of the aperture that the lens rule adds
    jitter: np.ndarray  # pixels, with which meshes get the engine's antialiasing

    def seen_by(self, camera: Camera) -> Camera:
        """From its place on the lens, with the plane of focus where it was."""
        if not camera.aperture:
            return camera
        step, shear, offset = np.eye(4), np.eye(4), self.place * camera.aperture
        step[:2, 3], shear[:2, 2] = -offset, -offset / camera.focus
        view, projection = step @ camera.view, camera.projection @ shear
        return replace(camera, view=view, projection=projection, aperture=self.blur * camera.aperture)

    def jittered(self, camera: Camera) -> Camera:
        shift = np.eye(4)
        shift[:2, 3] = 2 * self.jitter / camera.size
        return replace(camera, projection=shift @ camera.projection)


def _probes(group: Group) -> np.ndarray:
    """(n, 4) points in the world, spread over its splats."""
    middles, matrices = group.upload.chunks[0][:, MIDDLE], group.copies["matrix"]
    picks = np.arange(_PROBES)
    points = np.column_stack([middles[picks * len(middles) // _PROBES], np.ones(_PROBES)])
    return np.einsum("nij,nj->ni", matrices[picks * 7919 % len(matrices)], points)


@np.errstate(all="ignore")
def _count(take: Take, view: str) -> int:
    """Enough for nearly all that is in view."""
    needed = []
    for group in take.middle.groups:
        path = []
        for moment in take.moments:
            twin = next((each for each in moment.groups if each.upload is group.upload), group)
            camera = moment.cameras[view]
            seen = _probes(twin) @ camera.view.T
            clip = seen @ camera.projection.T
            path.append(np.where(clip[:, 3:] > 0, clip[:, :2] / clip[:, 3:], np.nan))
        streak = np.linalg.norm(np.diff(path, axis=0) * camera.size / 2, axis=2).sum(axis=0)
        zoom = camera.projection[0, 0] * camera.size[0] / 2 / clip[:, 3]
        radius = zoom * camera.aperture / 2 * (seen[:, 2] / camera.focus + 1)
        is_seen = (np.abs(path) < 1).all(axis=2).any(axis=0)
        in_streak = np.minimum(streak, max(camera.size)) / _STEP
        needs = np.nan_to_num(
            np.maximum(in_streak, np.minimum(_PER_SQUARE_PIXEL * radius**2, _MOST))[is_seen], nan=_MOST
        )
        needed += [np.percentile(needs, 95)] if len(needs) else []
    return math.ceil(np.clip(max(needed, default=0), _FEWEST, _MOST_IN_STREAK))


def _shuffled(count: int, step: float) -> np.ndarray:
    """An order that is unrelated to that of any other irrational step."""
    return np.argsort(np.arange(count) * step % 1)


def _lens(count: int, settings: bpy.types.CameraDOFSettings | None) -> np.ndarray:
    """(count, 2), evenly over an aperture of diameter 1."""
    steps = np.arange(count) + 0.5
    radii, angles = 0.5 * np.sqrt(steps / count), _GOLDEN_ANGLE * steps
    if settings and settings.aperture_blades >= 3:
        wedge = math.tau / settings.aperture_blades
        # Evenly along each blade, which the angles of a disc are not.
        corner, along = np.divmod(angles, wedge)
        ends = np.exp(1j * (settings.aperture_rotation + wedge * np.array([corner, corner + 1])))
        points = radii * (ends[0] + (ends[1] - ends[0]) * along / wedge)
    else:
        points = radii * np.exp(1j * angles)
    points -= points.mean()
    return np.column_stack([points.real / (settings.aperture_ratio if settings else 1), points.imag])


def shutter_times(count: int, render: bpy.types.RenderSettings) -> np.ndarray:
    """From 0 to 1. By the shutter's curve, each stands for an equal share of the light."""
    mapping, ends = render.motion_blur_shutter_curve, np.linspace(0, 1, 257)
    mapping.initialize()
    openings = [max(mapping.evaluate(mapping.curves[0], time), 1e-6) for time in (ends[1:] + ends[:-1]) / 2]
    return np.interp((np.arange(count) + 0.5) / count, np.cumsum([0, *openings]) / sum(openings), ends)


def row_duration(scene: bpy.types.Scene) -> float:
    """The share of the shutter for which each row is exposed."""
    is_rolling = scene.render.engine == "CYCLES" and scene.cycles.rolling_shutter_type == "TOP"
    return max(scene.cycles.rolling_shutter_duration, 1 / _MOST) if is_rolling else 1.0


def samples_of(take: Take, view: str, scene: bpy.types.Scene) -> list[Sample]:
    is_rolling = len(take.moments) > 1 and row_duration(scene) < 1
    count = _MOST if is_rolling else _count(take, view)
    middles, blur = (np.arange(count) + 0.5) / count, _OVERLAP / math.sqrt(count)
    times = middles if is_rolling else shutter_times(count, scene.render)
    places = _lens(count, getattr(scene.camera.data, "dof", None)) * math.sqrt(1 - blur**2)
    width = scene.cycles.filter_width if scene.render.engine == "CYCLES" else scene.render.filter_size
    offsets = np.array([NormalDist().inv_cdf(share) for share in middles]) * _FILTER_WIDTHS * width
    jitters = np.column_stack([offsets[_shuffled(count, step)] for step in (0.5698, 0.4142)])
    return [
        Sample((index / count, (index + 1) / count), time, place, blur, jitter)
        for index, (time, place, jitter) in enumerate(
            zip(times, places[_shuffled(count, 0.7549)], jitters, strict=True)
        )
    ]
