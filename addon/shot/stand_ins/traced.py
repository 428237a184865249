"""Gives Cycles reliefs for its rays to hit."""

from collections.abc import Sequence
from functools import partial

from bpy.types import NodeSocket

from ...features.light import worlds
from ...render.inputs import Camera
from .materials import Ray
from .optics import Optics, Site, sites_of
from .painter import Painter
from .scan import Scan
from .shell import shell_at
from .windows import Window, windows_of

_CROSSINGS = 4  # of one relief, by a ray that does not see it


def _sees_window(window: Window, ray: Ray) -> NodeSocket:
    return ray.all(ray.only_looks(), ray.stays_in(window))


def _sees_shell(site: Site, sites: Sequence[Site], windows: Sequence[Window], ray: Ray) -> NodeSocket:
    return ray.all(ray.only_looks(), ray.comes_from(site, sites), *(ray.no(ray.stays_in(each)) for each in windows))


def add(painter: Painter, scan: Scan, props: Optics, camera: Camera) -> None:
    windows, sites = windows_of(scan, props, camera), sites_of(props, camera)
    for window in windows:
        rays = "transmission" if window.mirror is None else "glossy"
        painter.add(window.relief, [rays], partial(_sees_window, window))
    for site in sites:
        if shell := shell_at(scan, site, camera):
            painter.add(shell, ["glossy", "transmission"], partial(_sees_shell, site, sites, windows))
    stage, settings = painter.stage, painter.stage.scene.cycles
    world = stage.layer.world_override or stage.scene.world
    if worlds.is_lit(world):  # or it would show the scan again, where the reliefs are clear
        stage.change(stage.layer, world_override=stage.kept(world.copy()))
        worlds.hide_from_sharp_rays(stage.layer.world_override.node_tree)
    most = settings.transparent_max_bounces + _CROSSINGS * (len(windows) + len(sites))
    stage.change(settings, transparent_max_bounces=most)
