"""Runs the passes of a frame, and skips those whose inputs have not changed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..core.appearance import DISPLAYS
from . import routes
from .costs import Costs
from .detail import FULL, Detail
from .device.programs import drawing_to
from .device.read_back import read_back
from .device.scratch import Scratch
from .device.sorting import Keys
from .device.state import Device
from .device.textures import Texture
from .inputs import Camera, Group
from .passes import order, quads, tiles
from .passes.canvas import Canvas
from .passes.choose import choose
from .passes.enlarge import enlarge
from .passes.occluders import Occluders
from .passes.order import Order
from .passes.project import project
from .passes.walls import Walls
from .routes import Part, Route

_SPLATS, _RINGS = map(list(DISPLAYS).index, ("SPLATS", "RINGS"))


@dataclass(eq=False)
class Frame:
    """Everything that decides a picture."""

    groups: Sequence[Group]
    camera: Camera
    occluders: Occluders | None
    sort: str
    as_depth: bool = False  # draws each splat's view depth in place of its colour
    raster: str = "AUTO"

    @cached_property
    def signature(self) -> tuple:
        """Of all but the occluders."""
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
        self.detail = FULL
        self.cost = 0.0  # the seconds that it should have taken, by this GPU's timings

    @property
    def texture(self) -> Texture:
        return self.canvas.front

    def shows(self, frame: Frame) -> bool:
        if frame.signature != self.signature:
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
        self.forget_order()

    def forget_order(self) -> None:
        self._sorted: tuple[tuple, int, Order | None] | None = None

    def route_of(self, frame: Frame) -> Route:
        return routes.choose(frame.sort, frame.raster, self.broken)

    def render(self, frame: Frame, detail: Detail = FULL, spare: Picture | None = None) -> Picture:
        """`spare` is drawn over, if it has the right size."""
        size, format = frame.camera.size, "RGBA32F" if frame.as_depth else "RGBA16F"
        picture = spare if spare and spare.texture.size == size else Picture(self.device, size, format)
        picture.signature = None  # until it is whole
        self.load(frame)
        drawn = frame.without_rings() if Part.RINGS in self.broken else frame
        picture.cost = self.draw(picture.canvas, drawn, detail, self.route_of(frame))
        picture.signature, picture.occluders, picture.detail = frame.signature, frame.occluders, detail
        return picture

    def load(self, frame: Frame, with_levels: bool = False) -> None:
        """Puts its splats on the GPU. Until their levels are built, a moving view draws them all."""
        route = self.route_of(frame)
        for group in frame.groups:
            group.upload.load(group.stride, route.patches)
            if with_levels and route.merges:
                group.upload.build_levels()

    def draw(self, canvas: Canvas, frame: Frame, detail: Detail, route: Route) -> float:
        """Returns its cost."""
        if not route.merges or any((group.copies["display"] != _SPLATS).any() for group in frame.groups):
            detail = replace(detail, may_shrink=False)  # points and rings would grow
        target = canvas.shrunk(detail.shrink)
        projected, splats = self.sorted(frame.at_size(target.size), detail, route)
        target.has_front = False
        with self.device.stage("draw"):
            if splats is None:
                with drawing_to(canvas.front) as framebuffer:
                    framebuffer.clear(color=(0, 0, 0, 0))
                return 0.0
            raster = self.costs.cheaper(splats.weight) if route.raster == "AUTO" else route.raster
            solid, rings = Walls.of(self.device, frame.occluders, frame.camera, target.size), frame.has_rings
            if raster == "TILES" and not (rings or frame.as_depth) and tiles.can_draw(splats, target.size):
                tiles.draw(self.scratch, target, splats, solid, detail)
            else:
                raster = "QUADS"
                quads.draw(target, splats, solid, detail, rings=rings, as_depth=frame.as_depth, skips=route.skips)
            if target is not canvas:
                enlarge(
                    target.front, solid, canvas.front, Walls.of(self.device, frame.occluders, frame.camera, canvas.size)
                )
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
            choices = [(group, choose(group, frame.camera, detail.tolerance)) for group in frame.groups]
            chosen = [(group, choice) for group, choice in choices if choice.count]
        if not chosen:
            return 0, None
        with self.device.stage("project"):
            projected = project(self.scratch, chosen, self._most, frame.camera, detail, route.computes)
        with self.device.stage("sort"):
            count, depths = sum(choice.count for _, choice in chosen), [choice.depths for _, choice in chosen]
            keys = Keys.between(max(np.min(depths), frame.camera.nearest), np.max(depths), detail.ignored_depth_bits)
            splats = (order.on_gpu if route.gpu_sort else order.with_numpy)(self.scratch, projected, count, keys)
        self.device.counts.update({"seen splats": splats.count, "weight": splats.weight})
        return count, splats if splats.count else None
