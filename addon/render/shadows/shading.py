"""One picture's shadows, and all that they can keep from frame to frame."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..detail import FULL, Detail, SurfaceDetail
from ..device.state import Device
from ..device.textures import Texture
from ..inputs import Camera
from ..passes.canvas import Canvas
from ..passes.occluders import DrawnOccluders, Occluders, Rectangle
from ..passes.tiles import SURFACE_FORMAT
from ..passes.walls import Walls
from . import passes
from .casts import Cast
from .lamps import Lamp
from .maps import map_of
from .shade import Shade

Survey = Callable[[Canvas, Camera, Rectangle, Occluders | None, SurfaceDetail], None]  # see Renderer.draw_surface

_LANDING = Rectangle(0, 0, 32, 32)
_HURRIED_LANDINGS = 2  # each waits for the GPU


def margin_of(camera: Camera) -> float:
    """The pixels by which filters and the lens spread a shadow."""
    return SurfaceDetail.shrink * (4 + (passes.WIDEST_BLUR if camera.aperture else 0))


@dataclass(eq=False)
class Shadows:
    lamps: Sequence[Lamp]
    casts: Sequence[Cast]
    rectangles: dict[int, Rectangle]  # of the casts that are in view, by their index

    def __bool__(self) -> bool:
        return bool(self.rectangles)

    def __eq__(self, other: object) -> bool:
        """Of two in the same view."""
        return isinstance(other, Shadows) and self._signature() == other._signature()

    def _signature(self) -> tuple:
        return self.lamps, [self.casts[index].key for index in self.rectangles]

    @property
    def rectangle(self) -> Rectangle:
        return Rectangle.around(self.rectangles.values())


class _Surface:
    """A drawn surface, and what it was drawn from."""

    def __init__(self, device: Device, size: tuple[int, int]) -> None:
        self.canvas, self.is_rough = Canvas(device, size, SURFACE_FORMAT), False
        self.source: object = None
        self.window = Rectangle(0, 0, 0, 0)

    def serves(self, source: object, detail: Detail) -> bool:
        return self.source == source and (detail != FULL or not self.is_rough)

    def draw(
        self,
        survey: Survey,
        source: object,
        camera: Camera,
        window: Rectangle,
        starts: Occluders | None,
        detail: Detail,
    ) -> None:
        self.source = None  # until it is whole
        survey(self.canvas, camera, window, starts, SurfaceDetail(detail.coarseness))
        self.source, self.window, self.is_rough = source, window, detail != FULL


class Shading:
    def __init__(self, device: Device, size: tuple[int, int]) -> None:
        self._device, self._size = device, size
        width, height = (math.ceil(side / SurfaceDetail.shrink) for side in size)
        self._surface = _Surface(device, (width, height))
        self._shade = Shade(device, (width, height))
        self._maps: dict[tuple, Texture] = {}
        self._landings: dict[tuple, _Surface] = {}
        self._asked: tuple = ()
        self.shadows: Shadows | None = None
        self.is_unfinished = False  # a shadow may still pass through the splats that it lands on

    def _shrunk(self, rectangle: Rectangle) -> Rectangle:
        low, high = np.reshape(rectangle, (2, 2)) * self._surface.canvas.size / self._size
        return Rectangle(*map(math.floor, low), *map(math.ceil, high))

    def _draw_surface(self, window: Rectangle, camera: Camera, content: list, survey: Survey, detail: Detail) -> bool:
        """False if the one that it has will do."""
        surface, source = self._surface, (content, camera.signature())
        whole = Rectangle(0, 0, *surface.canvas.size)
        window = window.grown(passes.smoothing_of(surface.canvas)).overlap(whole) or whole
        is_covered = surface.window.overlap(window) == window
        if surface.serves(source, detail) and is_covered:
            return False
        if surface.source == source:  # only meshes or lamps are moving, and they will go on
            window = surface.window if is_covered else whole
        surface.draw(survey, source, replace(camera, aperture=0.0, is_face=False), window, None, detail)
        passes.smooth(surface.canvas, camera, window)
        self._device.counts["surfaces"] += 1
        return True

    def _draw_landings(self, casts: Sequence[Cast], content: list, survey: Survey, detail: Detail, most: int) -> None:
        """A landing is the first surface that a lamp's rays meet behind the body."""
        known = {key for key, landing in self._landings.items() if landing.serves(content, detail)}
        missing = [cast for cast in casts if cast.lamp and cast.key not in known]
        for cast in missing[:most]:
            landing, body = _Surface(self._device, _LANDING.size), self._maps[cast.look]
            landing.draw(survey, content, cast.camera, _LANDING, DrawnOccluders(body, (0, 0), False), detail)
            self._landings[cast.key] = landing
        self.is_unfinished = len(missing) > most

    def prepare(
        self, shadows: Shadows, camera: Camera, content: list, survey: Survey, detail: Detail, is_hurried: bool
    ) -> None:
        """Works out the shade. `content` changes with the splats, and `survey` draws their surface."""
        device, canvas, window = self._device, self._surface.canvas, self._shrunk(shadows.rectangle)
        asked = content, camera.signature(), detail
        if self.shadows == shadows and self._asked == asked and not self.is_unfinished:
            return
        is_whole, self.shadows, self._asked = self.shadows is not None, None, asked
        with device.stage("shadows"):
            is_new = self._draw_surface(window, camera, content, survey, detail)
            # Those that have left the view are kept too.
            looks, keys = {cast.look for cast in shadows.casts}, {cast.key for cast in shadows.casts}
            self._maps = {look: one for look, one in self._maps.items() if look in looks}
            self._landings = {key: one for key, one in self._landings.items() if key in keys and one.source == content}
            seen = [shadows.casts[index] for index in shadows.rectangles]
            self._maps |= {cast.look: map_of(device, cast) for cast in seen if cast.look not in self._maps}
            self._draw_landings(seen, content, survey, detail, _HURRIED_LANDINGS if is_hurried else len(seen))
            casts = [
                passes.Drawn(
                    cast,
                    self._shrunk(rectangle),
                    1 + shadows.lamps.index(cast.lamp) if cast.lamp else 0,
                    self._maps[cast.look],
                    self._landings[cast.key].canvas.front if cast.key in self._landings else None,
                )
                for cast, rectangle in zip(seen, shadows.rectangles.values(), strict=True)
            ]
            self._shade.update(canvas.front, camera, shadows.lamps, casts, is_new=is_new or not is_whole)
        self.shadows = shadows

    def darken(self, picture: Canvas, camera: Camera, occluders: Occluders | None) -> None:
        assert self.shadows
        with self._device.stage("darken"):
            solid = Walls.of(self._device, occluders, camera, picture.size, as_view_depth=True)
            passes.darken(picture, self._shade.texture, camera, solid, self.shadows.rectangle)
