"""Working textures, which are kept from frame to frame and grow with what is seen."""

from .state import Device
from .textures import Texture, empty_table

_HEADROOM = 1.25


class Scratch:
    def __init__(self, device: Device) -> None:
        self.device = device
        self._tables: dict[str, Texture] = {}

    def table(self, name: str, length: int, format: str, most: int = 0) -> Texture:
        """It holds at least `length` rows of anything. A new one has some to spare, up to `most`."""
        if name not in self._tables or self._tables[name].length < length:
            self._tables.pop(name, None)  # first, so that both never exist together
            self._tables[name] = empty_table(self.device, max(min(int(_HEADROOM * length), most), length), format)
        return self._tables[name]

    def blank(self, format: str = "R32F", name: str = "") -> Texture:
        """Every sampler and image needs a texture, also where the shader does not use it."""
        return self.table(f"blank {format} {name}", 1, format)
