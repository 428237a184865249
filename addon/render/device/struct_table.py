"""Tables of structs, whose fields a shader reads by name."""

from collections.abc import Mapping

import numpy as np

from .state import Device
from .textures import Texture, table_of


class StructTable:
    """A field is a number, a vector or rows of four numbers. `size` in the table of `copy` is `copy_size(index)`."""

    def __init__(self, name: str, shapes: Mapping[str, tuple[int, ...]]) -> None:
        self._name, self._shapes, self.sampler = name, shapes, f"{name}_table"
        self._starts: dict[str, int] = {}
        used: list[int] = []  # of each texel's four numbers; no vector may span two texels
        for field in sorted(shapes, key=lambda field: -np.prod(shapes[field])):
            length = int(np.prod(shapes[field]))
            texel = next((texel for texel, taken in enumerate(used) if taken + length <= 4), len(used))
            used += [0] * -(-length // 4) * (texel == len(used))
            self._starts[field] = 4 * texel + used[texel]
            for part in range(0, length, 4):
                used[texel + part // 4] += min(length - part, 4)
        self._texels = len(used)

    def _accessor(self, field: str) -> str:
        shape, (texel, first) = self._shapes[field], divmod(self._starts[field], 4)
        width = shape[-1] if shape else 1
        parameter, row = (", uint row", " + row") if len(shape) == 2 else ("", "")
        kind = f"vec{width}" if width > 1 else "float"
        fetch = f"texelFetch({self.sampler}, cell(index * {self._texels}u + {texel}u{row}), 0)"
        return (
            f"{kind} {self._name}_{field}(uint index{parameter})\n{{\n  return {fetch}.{'xyzw'[first:][:width]};\n}}\n"
        )

    @property
    def glsl(self) -> str:
        return "\n".join(map(self._accessor, self._shapes))

    def upload(self, device: Device, count: int, values: Mapping[str, np.ndarray] | np.ndarray) -> Texture:
        rows = np.zeros((count, 4 * self._texels), np.float32)
        for field, start in self._starts.items():
            length = int(np.prod(self._shapes[field]))
            rows[:, start : start + length] = np.reshape(values[field], (count, length))
        return table_of(device, rows.reshape(-1, 4), brief=True)
