"""Gives EEVEE light probes that see the reliefs, since its rays reach only what is on the screen.

A probe takes one sample, so what is half transparent would speckle. The reliefs are opaque, with the world painted in.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...render.inputs import Camera
from . import grids
from .materials import Ray
from .optics import Optics, Site, sites_of
from .painter import Painter
from .relief import FAINT, Relief
from .scan import Scan
from .shell import shell_at
from .stage import Stage
from .windows import Window, windows_of

_TINY = 1e-3  # of a probe's reach
_SIDES = 1024, 2048  # of a probe's picture
_TEXELS = 2  # along it, for each pixel across a prop
_MOST_TEXELS = 2.1  # in all, for each pixel of the frame


def _add_probe(stage: Stage, centre: np.ndarray, reach: float, parallax: float, clip: tuple[float, float]) -> None:
    obj = stage.probe()
    obj.location, probe = centre, obj.data
    probe.influence_distance, probe.falloff, (probe.clip_start, probe.clip_end) = reach, 0.02, clip
    probe.use_custom_parallax, probe.parallax_distance = True, max(parallax, reach)


def _reach(props: Optics, centre: np.ndarray) -> float:
    return 1.05 * float(np.linalg.norm(props.corners - centre, axis=2).max())


def _add_window(painter: Painter, window: Window) -> None:
    """A probe looks up where a ray leaves its sphere, so the picture is laid there, and then drawn in to its centre."""
    camera, shape = window.camera, window.relief.weights.shape
    centre = (window.props.corners.min(axis=(0, 1)) + window.props.corners.max(axis=(0, 1))) / 2
    reach, pixels = _reach(window.props, centre), grids.places(np.subtract(shape, 2).tolist()) * camera.size
    starts = camera.points_at(pixels, np.zeros(shape)) - centre
    steps = camera.points_at(pixels, np.ones(shape)) - centre - starts
    a, b, c = np.sum(steps**2, axis=2), np.sum(steps * starts, axis=2), np.sum(starts**2, axis=2) - reach**2
    depths = (np.sqrt(np.maximum(b**2 - a * c, 0)) - b) / a
    points = starts + steps * depths[..., None]
    points *= _TINY * reach / np.linalg.norm(points, axis=2, keepdims=True)
    relief = replace(window.relief, points=centre + points, weights=depths ** int(camera.is_perspective))
    painter.add(relief, [], Ray.only_looks, steps, world_from=-1)
    _add_probe(painter.stage, centre, reach, reach, (_TINY * reach / 4, 2 * _TINY * reach))


def _add_shell(painter: Painter, shell: Relief, site: Site, sites: Sequence[Site]) -> None:
    # The probe's near planes, which make a cube, cut away its own props, and the shell gives way to them.
    near, sights = 1.02 * float(np.abs(site.members.corners - site.eye).max()), shell.points - site.eye
    factors = np.maximum(1.1 * near / np.abs(sights).max(axis=2), 1)
    relief = replace(shell, points=site.eye + sights * factors[..., None], weights=shell.weights * factors)
    painter.add(relief, [], lambda ray: ray.comes_from(site, sites), sights, world_from=FAINT)
    clip = near, 2 * float(relief.weights.max())
    _add_probe(painter.stage, site.eye, _reach(site.members, site.eye), float(np.median(shell.weights)), clip)


def add(painter: Painter, scan: Scan, props: Optics, camera: Camera) -> None:
    windows = windows_of(scan, props[props.are_flat], camera)
    for window in windows:
        _add_window(painter, window)
    # EEVEE would take a pane for a ball as thick as that, and warp what is behind it.
    for material in props[props.are_flat & props.refracts].materials - props[~props.are_flat].materials:
        painter.stage.change(material, thickness_mode="SLAB")
    rest = props[~props.are_flat] if windows else props
    sites = sites_of(rest, camera) if rest else []
    for site in sites:
        if shell := shell_at(scan, site, camera):
            _add_shell(painter, shell, site, sites)
    settings, most = painter.stage.scene.eevee, np.sqrt(_MOST_TEXELS * np.prod(camera.size))
    useful = [side for side in _SIDES if side / 2 < _TEXELS * props.pixels.max() and side <= most]
    side = max([int(settings.gi_cubemap_resolution), *useful])
    painter.stage.change(settings, gi_cubemap_resolution=str(side))
