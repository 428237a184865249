"""Which passes a frame takes, given what this GPU does well and what it gets wrong."""

from collections.abc import Set
from enum import Enum
from typing import NamedTuple

import gpu

from .detail import Detail

SORTS = ("AUTO", "GPU", "NUMPY")


class Part(Enum):
    """What can fail on a GPU: its name in a sentence, and what happens instead."""

    DRAWING = "basic drawing", "splats cannot be shown"
    COMPOSITE = "compositing", "splats cannot be shown in the viewport"
    PROJECTION = "the compute projection", "a fragment shader projects splats"
    SORT = "the GPU sort", "the CPU sorts splats"
    TILES = "the tile rasteriser", "splats are drawn as quads"
    MERGING = "merging small splats", "a moving view draws them all"
    RINGS = "the Rings display", "rings are drawn as splats"
    OUTLINES = "the outline pass", "splats cover the outlines of meshes"
    MESH_DEPTH = "the mesh depth pass", "meshes hide splats in Rendered view only while overlays are on"
    PROBE = "the memory probe", "only the limit in the preferences thins a scene"

    @property
    def sentence(self) -> str:
        name, instead = self.value
        return f"{name[0].upper()}{name[1:]} fails on this GPU, so {instead}."


class UnfitGpuError(RuntimeError):
    """A part failed that has no simpler one."""

    def __init__(self, part: Part) -> None:
        super().__init__(f"this GPU fails the self-check for {part.value[0]}; see Splat Layout's preferences")


class Route(NamedTuple):
    computes: bool = True  # or else a fragment shader projects
    merges: bool = False
    gpu_sort: bool = False
    tiles: bool = False


def is_software_gpu() -> bool:
    return gpu.platform.device_type_get() == "SOFTWARE"


def choose(sort: str, needs_quads: bool, splats: int, pixels: int, detail: Detail, broken: Set[Part]) -> Route:
    if Part.DRAWING in broken:
        raise UnfitGpuError(Part.DRAWING)
    computes = Part.PROJECTION not in broken
    wants_gpu_sort = sort == "GPU" or (sort == "AUTO" and not is_software_gpu())
    tiles = computes and is_software_gpu() and not (wants_gpu_sort or needs_quads or Part.TILES in broken)
    merges = computes and Part.MERGING not in broken and detail.merges(splats, pixels, tiles)
    return Route(computes, merges, wants_gpu_sort and Part.SORT not in broken, tiles)
