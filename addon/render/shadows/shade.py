"""How dark each pixel of the surface is. While some props move, the shadows of the others are kept."""

from collections.abc import Sequence

from ..device.state import Device
from ..device.textures import Texture
from ..inputs import Camera
from ..passes.canvas import Canvas
from ..passes.occluders import Rectangle
from .lamps import Lamp
from .passes import Drawn, add_losses, resolve


class Shade:
    def __init__(self, device: Device, size: tuple[int, int]) -> None:
        self._canvas = Canvas(device, size, "RG32F")
        self._lamps: Sequence[Lamp] = ()
        self._last: dict[tuple, Rectangle] = {}  # the casts that it shows
        self._kept: set[tuple] = set()  # those whose losses have a texture of their own

    @property
    def texture(self) -> Texture:
        return self._canvas.front

    def _losses(self, name: str) -> Texture:
        (width, height), layers = self._canvas.size, len(self._lamps) // 4 + 1
        return self._canvas.other(f"{name} {layers}", "RGBA16F", (width, layers * height))

    def update(
        self, surface: Texture, camera: Camera, lamps: Sequence[Lamp], casts: Sequence[Drawn], is_new: bool
    ) -> None:
        """Unless it `is_new`, the surface and the camera are those of the last call."""
        if is_new or lamps != self._lamps:
            self._lamps, self._last, self._kept = lamps, {}, set()
            self._canvas.clear()
        now = {each.key: each.rectangle for each in casts}
        if not (changed := [(self._last | now)[key] for key in self._last.keys() ^ now.keys()]):
            return
        if (still := self._last.keys() & now.keys()) and still != self._kept:
            add_losses(self._losses("kept"), surface, camera, [each for each in casts if each.key in still])
            self._kept = still
        fresh, losses = [each for each in casts if each.key not in still], self._losses("all")
        add_losses(losses, surface, camera, fresh, self._losses("kept") if still else None)
        resolve(self.texture, losses, surface, camera, lamps, Rectangle.around(changed))
        self._last = now
