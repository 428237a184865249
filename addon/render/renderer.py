"""Runs the passes of a frame, and skips those whose inputs have not changed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ..core.appearance import DISPLAYS
from . import routes
from .costs import Costs
from .detail import FULL, Detail, SurfaceDetail
from .device.read_back import read_back
from .device.scratch import Scratch
from .device.sorting import Keys
from .device.state import Device
from .device.textures import Texture
from .inputs import Camera, Group
from .passes import order, quads, tiles
from .passes.canvas import Canvas
from .passes.choose import Choice, choose
from .passes.enlarge import enlarge
from .passes.occluders import Occluders, Rectangle
from .passes.order import Order
from .passes.project import project
from .passes.walls import Walls
from .routes import Part, Route
from .shadows.shading import Shading, Shadows

_SPLATS, _RINGS = map(list(DISPLAYS).index, ("SPLATS", "RINGS"))
# A surface of few splats, or of up to one in so many, gets buffers of its own, and the picture keeps its order.
_FEW, _SIDE_SHARE = 100_000, 4


@dataclass(eq=False)
class Frame:
    """Everything that decides a picture."""

    groups: Sequence[Group]
    camera: Camera
    occluders: Occluders | None
    sort: str
    as_depth: bool = False  # draws each splat's view depth in place of its colour
    raster: str = "AUTO"
    shadows: Shadows | None = None

    @cached_property
    def signature(self) -> tuple:
        """Of all but what meshes decide: the occluders and the shadows."""
        return self.camera.signature(), self.sort, self.as_depth, *(group.signature() for group in self.groups)

    @property
    def has_rings(self) -> bool:
        return any((group.copies["display"] == _RINGS).any() for group in self.groups)

    @property
    def count(self) -> int:
        return sum(group.total for group in self.groups)

    def at_size(self, size: tuple[int, int]) -> "Frame":
        return self if size == self.camera.size else replace(self, camera=replace(self.camera, size=size))

    def without_rings(self) -> "Frame":
        groups = [replace(group, copies=group.copies.copy()) for group in self.groups]
        for group in groups:
            group.copies["display"][group.copies["display"] == _RINGS] = _SPLATS
        return replace(self, groups=groups)


class Picture:
    """Finished splats, premultiplied, in the colour space that they were trained in."""

    def __init__(self, device: Device, size: tuple[int, int], format: str) -> None:
        self.canvas = Canvas(device, size, format)
        self.signature: tuple | None = None
        self.occluders: Occluders | None = None
        self.shading: Shading | None = None
        self.detail = FULL
        self.cost = 0.0  # the seconds that it should have taken, by this GPU's timings

    @property
    def texture(self) -> Texture:
        return self.canvas.front

    @property
    def is_coarse(self) -> bool:
        return self.detail != FULL or (self.shading is not None and self.shading.is_unfinished)

    def shows(self, frame: Frame) -> bool:
        if frame.signature != self.signature or frame.shadows != (self.shading and self.shading.shadows):
            return False
        if frame.occluders is None or self.occluders is None:
            return frame.occluders is self.occluders
        return self.occluders.stands_for(frame.occluders)

    def read(self) -> np.ndarray:
        """float32 (height, width, 4), top row first."""
        width, height = self.texture.size
        return read_back(self.texture).reshape(height, width, 4)[::-1].copy()


class Renderer:
    """Holds the working buffers, which all viewports share."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.broken: frozenset[Part] = frozenset()  # what failed the self-check
        self.costs = Costs()
        self.release()

    def release(self) -> None:
        self.scratch, self._most = Scratch(self.device), 0
        self._side_scratch = Scratch(self.device)
        self.forget_order()

    def forget_order(self) -> None:
        self._sorted: tuple[tuple, int, Order | None] | None = None

    def route_of(self, frame: Frame) -> Route:
        return routes.choose(frame.sort, frame.raster, self.broken)

    def render(
        self, frame: Frame, detail: Detail = FULL, spare: Picture | None = None, is_hurried: bool = False
    ) -> Picture:
        """`spare` is drawn over, if it has the right size. One that `is_hurried` may put off some work on shadows."""
        size, format = frame.camera.size, tiles.DEPTH_FORMAT if frame.as_depth else "RGBA16F"
        picture = spare if spare and spare.texture.size == size else Picture(self.device, size, format)
        picture.signature = None  # until it is whole
        self.load(frame)
        drawn = frame.without_rings() if Part.RINGS in self.broken else frame
        route = self.route_of(frame)
        picture.shading = (picture.shading or Shading(self.device, size)) if frame.shadows else None
        if picture.shading and frame.shadows:  # first, since it may need the buffers that hold the picture's order
            survey = partial(self.draw_surface, frame.groups, route)
            content = [group.signature() for group in frame.groups]
            picture.shading.prepare(frame.shadows, frame.camera, content, survey, detail, is_hurried)
        picture.cost = self.draw(picture.canvas, drawn, detail, route)
        if picture.shading and picture.canvas.has_front:
            picture.shading.darken(picture.canvas, frame.camera, frame.occluders)
        picture.signature, picture.occluders, picture.detail = frame.signature, frame.occluders, detail
        return picture

    def load(self, frame: Frame, with_levels: bool = False) -> None:
        """Puts its splats on the GPU. Until their levels are built, a moving view draws them all."""
        route = self.route_of(frame)
        for group in frame.groups:
            group.upload.load(group.stride, route.patches)
            if group.marks:
                group.marks.load(group.upload, route.patches)
            if with_levels and route.merges:
                group.upload.build_levels()

    def draw(self, canvas: Canvas, frame: Frame, detail: Detail, route: Route) -> float:
        """Returns its cost."""
        if not route.merges or any((group.copies["display"] != _SPLATS).any() for group in frame.groups):
            detail = replace(detail, may_shrink=False)  # points and rings would grow
        target = canvas.shrunk(detail.shrink)
        projected, splats = self.sorted(frame.at_size(target.size), detail, route)
        target.has_front = canvas.has_front = False
        with self.device.stage("draw"):
            if splats is None:
                canvas.clear()
                return 0.0
            raster = self.costs.cheaper(splats.weight) if route.raster == "AUTO" else route.raster
            solid, rings = Walls.of(self.device, frame.occluders, frame.camera, target.size), frame.has_rings
            if raster == "TILES" and not rings and tiles.can_draw(splats, target.size):
                (tiles.draw_depths if frame.as_depth else tiles.draw)(self.scratch, target, splats, solid, detail)
            else:
                raster = "QUADS"
                quads.draw(target, splats, solid, detail, rings=rings, as_depth=frame.as_depth, skips=route.skips)
            if target is not canvas:
                enlarge(
                    target.front, solid, canvas.front, Walls.of(self.device, frame.occluders, frame.camera, canvas.size)
                )
                canvas.has_front = True
        self.device.counts[raster.lower()] += 1
        return self.costs.of(raster, projected, splats.weight)

    def sorted(self, frame: Frame, detail: Detail, route: Route) -> tuple[int, Order | None]:
        """How many splats are projected, and the order of those that reach the screen, if any do."""
        key = frame.signature, detail, route._replace(raster=""), [len(each.upload.levels) for each in frame.groups]
        if not self._sorted or self._sorted[0] != key:
            if 2 * frame.count < self._most:
                self.release()
            self._sorted, self._most = None, max(self._most, frame.count)
            self._sorted = key, *self._project_and_sort(frame, detail, route)
        return self._sorted[1:]

    def _project_and_sort(self, frame: Frame, detail: Detail, route: Route) -> tuple[int, Order | None]:
        with self.device.stage("choose"):
            chosen, count = _chosen(frame.groups, frame.camera, detail)
        return count, _in_order(self.scratch, chosen, self._most, frame.camera, detail, route)

    def draw_surface(
        self,
        groups: Sequence[Group],
        route: Route,
        target: Canvas,
        camera: Camera,
        window: Rectangle,
        starts: Occluders | None,
        detail: SurfaceDetail,
    ) -> None:
        """Where the splats close a window of the camera's picture, leaving out those before `starts`."""
        groups = [replace(group, copies=group.copies.copy()) for group in groups]
        for group in groups:
            group.copies["display"], group.copies["bands"] = _SPLATS, 0
        seen, total = replace(camera, size=target.size), sum(group.total for group in groups)
        chosen, count = _chosen(groups, seen.zoomed_to(window), detail)
        scratch, most = self._side_scratch, max(total // _SIDE_SHARE, _FEW)
        if count > most:
            scratch, most, self._most = self.scratch, total, max(self._most, total)
            self.forget_order()
        target.has_front = False
        if splats := _in_order(scratch, chosen, most, seen, detail, route):
            walls = Walls.of(self.device, starts, camera, target.size)
            tiles.draw_surface(scratch, target, splats, walls, detail, window, seen)
        else:
            target.clear()


def _chosen(groups: Sequence[Group], camera: Camera, detail: Detail) -> tuple[list[tuple[Group, Choice]], int]:
    choices = [(group, choose(group, camera, detail.tolerance)) for group in groups]
    return [(group, choice) for group, choice in choices if choice.count], sum(choice.count for _, choice in choices)


def _in_order(
    scratch: Scratch, chosen: Sequence[tuple[Group, Choice]], most: int, camera: Camera, detail: Detail, route: Route
) -> Order | None:
    if not chosen:
        return None
    device = scratch.device
    with device.stage("project"):
        projected = project(scratch, chosen, most, camera, detail, route.computes)
    with device.stage("sort"):
        count, depths = sum(choice.count for _, choice in chosen), [choice.depths for _, choice in chosen]
        keys = Keys.between(max(np.min(depths), camera.nearest), np.max(depths), detail.ignored_depth_bits)
        splats = (order.on_gpu if route.gpu_sort else order.with_numpy)(scratch, projected, count, keys)
    device.counts.update({"seen splats": splats.count, "weight": splats.weight})
    return splats if splats.count else None
