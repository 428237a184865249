"""Which passes a frame takes, given what this GPU does well and what it gets wrong."""

from collections.abc import Set
from enum import Enum
from typing import NamedTuple

from .device.programs import is_software_gpu

SORTS = ("AUTO", "GPU", "NUMPY")
RASTERS = ("AUTO", "QUADS", "TILES")


class Part(Enum):
    """What can fail on a GPU: its name in a sentence, and what happens instead."""

    DRAWING = "basic drawing", "splats cannot be shown"
    COMPOSITE = "compositing", "splats cannot be shown in the viewport"
    PROJECTION = "the compute projection", "a fragment shader projects splats, and all are drawn as quads"
    SORT = "the GPU sort", "the CPU sorts splats, and they are drawn as quads"
    TILES = "the tile rasteriser", "splats are drawn as quads"
    SKIPPING = "skipping hidden splats", "all are drawn, as quads"
    PATCHING = "patching edited splats", "an edit uploads them all"
    MERGING = "merging small splats", "a moving view draws them all"
    RINGS = "the Rings display", "rings are drawn as splats"
    OVERLAYS = "the overlay pass", "splats cover overlays such as outlines and annotations"
    MESH_DEPTH = "the mesh depth pass", "meshes hide splats in Rendered view only while overlays are on"
    SHADOWS = "the shadow pass", "meshes cast no shadows on splats"
    EXPOSURE = "the exposure pass", "renders have no motion blur or holdouts on splats, and a simpler depth of field"
    PROBE = "the memory probe", "only the limit in the preferences thins a scene"

    @property
    def sentence(self) -> str:
        name, instead = self.value
        return f"{name[0].upper()}{name[1:]} fails on this GPU, so {instead}."


_STANDS_ON = {
    **dict.fromkeys([Part.SKIPPING, Part.MERGING, Part.PATCHING], (Part.PROJECTION,)),
    Part.TILES: (Part.SKIPPING, Part.SORT),
    Part.SHADOWS: (Part.TILES,),
    Part.OVERLAYS: (Part.COMPOSITE,),
}


class UnfitGpuError(RuntimeError):
    """A part failed that has no simpler one."""

    def __init__(self, part: Part) -> None:
        super().__init__(f"this GPU fails the self-check for {part.value[0]}; see Splat Layout's preferences")


class Route(NamedTuple):
    computes: bool = True  # or else a fragment shader projects
    merges: bool = False
    patches: bool = False
    gpu_sort: bool = False
    skips: bool = False  # quads skip what is hidden
    raster: str = "QUADS"


def works(part: Part, broken: Set[Part]) -> bool:
    return part not in broken and all(works(other, broken) for other in _STANDS_ON.get(part, ()))


def choose(sort: str, raster: str, broken: Set[Part]) -> Route:
    if Part.DRAWING in broken:
        raise UnfitGpuError(Part.DRAWING)
    return Route(
        computes=works(Part.PROJECTION, broken),
        merges=works(Part.MERGING, broken),
        patches=works(Part.PATCHING, broken),
        gpu_sort=works(Part.SORT, broken) and (sort == "GPU" or (sort == "AUTO" and not is_software_gpu())),
        skips=works(Part.SKIPPING, broken),
        raster=raster if works(Part.TILES, broken) else "QUADS",
    )
