"""The splats before the meshes of a render, and those where it has none."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .bands import bands_of
from .depths import Depths
from .exposing import Exposed
from .splat_layer import SplatLayer

_FEW_SAMPLES = 0.005  # of a pixel; where ours met the meshes less, the engine's depth tells more


@dataclass
class Layers:
    """Premultiplied pictures in light, or some rows of them."""

    behind: np.ndarray  # where a pixel shows no mesh
    front: np.ndarray  # before its mesh
    near: np.ndarray  # that mesh's depth
    # Where splats lie between two meshes that share a pixel:
    farther: np.ndarray | None = None  # before the far one
    far: np.ndarray | None = None
    edges: np.ndarray | None = None
    shares: np.ndarray | None = None  # as `Exposed` has them
    held: np.ndarray | None = None  # the share of each pixel that shows the splats of a holdout
    matte: np.ndarray | None = None  # the part of the meshes' coverage that is held out

    def __getitem__(self, rows: slice) -> "Layers":
        """A copy, in full floats."""
        parts = {name: part[rows] for name, part in vars(self).items() if part is not None}
        return Layers(**{name: part if name == "edges" else part.astype(np.float32) for name, part in parts.items()})

    def converted(self, convert: Callable[[np.ndarray, np.ndarray], np.ndarray], coverage: np.ndarray) -> "Layers":
        """`convert` gets each picture, and the pixels of it that count."""
        farther = None if self.farther is None or self.edges is None else convert(self.farther, self.edges)
        behind, front = convert(self.behind, coverage < 1), convert(self.front, coverage > 0)
        return replace(self, behind=behind, front=front, farther=farther)

    @property
    def unheld(self) -> np.ndarray | float:
        """Of where a pixel shows no mesh, the share that no holdout takes."""
        return 1.0 if self.shares is None else self.shares[..., 1:2]

    @property
    def passing(self) -> np.ndarray:
        """How much of the world the splats let through there."""
        return 1 - self.behind[..., 3:] if self.shares is None else self.shares[..., 2:]


def layers_of(splats: SplatLayer, depths: Depths, exposed: Exposed | None = None) -> Layers:
    behind = splats.light(None) if exposed is None else exposed.behind
    front = splats.light(depths.near) if np.isfinite(depths.near).any() else behind
    layers = Layers(behind, front, depths.near, shares=exposed and exposed.shares)
    if exposed and exposed.front is not None:
        layers.front = exposed.front
        for rows, _ in bands_of(splats.border.size):
            share = exposed.shares[rows, :, :1].astype(np.float32)
            guessed = np.maximum(_FEW_SAMPLES - share, 0)
            layers.front[rows] = (exposed.front[rows] + guessed * front[rows]) / (share + guessed)
    elif (behind[depths.edges][:, 3] - front[depths.edges][:, 3] > 0.01).any():
        layers.farther, layers.far, layers.edges = splats.light(depths.far), depths.far, depths.edges
    return layers
