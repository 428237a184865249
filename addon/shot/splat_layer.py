"""Draws the splats as one camera of a render sees them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import gpu
import numpy as np

from ..data.extension import preferences, session
from ..render.inputs import Camera, Group
from ..render.passes.mesh_depth import draw_depth
from ..render.passes.occluders import Occluders, Rectangle
from ..render.renderer import Frame, Picture
from ..render.routes import Part, works
from ..render.shadows.shading import Shadows
from ..render.store.upload import Upload
from ..scene.geometry_cache import GeometryCache
from ..scene.placement import Placement
from ..scene.props import Kind, Prop
from ..scene.snapshot import Snapshot
from ..viewport.drawing import demand_of
from ..viewport.gpu_budget import bytes_needed, stride_within
from . import pixels
from .bands import pointwise, read_texture
from .errors import ShotError

NO_DEPTH = 1e10  # as Blender writes it
_MOST_DRAWS = 2000  # of meshes; the engine's depth stands in for the smaller rest


def uploads_of(
    snapshot: Snapshot, placements: Sequence[Placement], cache: GeometryCache
) -> dict[Upload, list[Placement]]:
    shown, problems = cache.of(snapshot, placements)
    for name, cause in problems.items():
        raise ShotError(f"{name} cannot be drawn, because {cause}")
    return shown


def check_memory(groups: Sequence[Group]) -> None:
    if stride_within(views := [demand_of(groups)]) > 1:
        needed = math.ceil(bytes_needed(views) / 1e6)
        raise ShotError(f"the splats need more GPU memory than Splat Layout's preferences allow: {needed} MB")


def _largest_copies(props: Iterable[Prop], camera: Camera) -> list[tuple[gpu.types.GPUBatch, np.ndarray]]:
    """A volume around the camera starts there, and not at its faces."""
    copies, sizes = [], []
    for prop in props:
        to_view, box = camera.view @ prop.matrices, prop.shape.box
        matrices = prop.matrices
        if prop.kind == Kind.VOLUME:
            eyes = np.linalg.pinv(to_view)[:, :3, 3]
            is_outside = ((eyes < box[0]) | (eyes > box[1])).any(axis=1)
            matrices, to_view = matrices[is_outside], to_view[is_outside]
        extents = np.linalg.norm(to_view[:, :3, :3] * np.ptp(box, axis=0), axis=(1, 2))
        sizes.append(extents / (np.linalg.norm(to_view[:, :3] @ [*box.mean(axis=0), 1], axis=1) + 1e-9))
        copies += [(prop.shape, matrix) for matrix in matrices]
    largest = np.argsort(-np.concatenate([[], *sizes]))[:_MOST_DRAWS]
    return [(copies[index][0].batch, copies[index][1]) for index in largest]


def depth_of(props: Iterable[Prop], camera: Camera) -> Occluders | None:
    """Drawn by us, of the whole picture."""
    renderer = session().drawing.renderer
    copies = _largest_copies(props, camera) if works(Part.MESH_DEPTH, renderer.broken) else []
    return draw_depth(renderer.device, copies, camera) if copies else None


@dataclass
class SplatLayer:
    """Its pictures and depths have the size of the border, and their top row first."""

    groups: list[Group]
    camera: Camera
    border: Rectangle
    shadows: Shadows | None = None
    ceiling: float = 1.0  # for colours, which a display clips
    _spare: Picture | None = None  # it keeps the shadows from one draw to the next

    def picture(self, occluders: Occluders | None, as_depth: bool = False) -> Picture:
        """Of the whole frame. The next one draws over it."""
        frame = Frame(self.groups, self.camera, occluders, preferences().sort, as_depth)
        return session().drawing.persistently(lambda: self._picture(frame))

    def _picture(self, frame: Frame) -> Picture:
        session().drawing.prepare([demand_of(self.groups)], stride=1)
        renderer = session().drawing.renderer
        if frame.as_depth:
            return renderer.render(frame)
        shadows = self.shadows if works(Part.SHADOWS, renderer.broken) else None
        self._spare = renderer.render(replace(frame, shadows=shadows), spare=self._spare)
        return self._spare

    def _occluders(self, depth: np.ndarray | None) -> Occluders | None:
        return None if depth is None else Occluders(depth[::-1], False, origin=self.border.origin).trimmed()

    def light(self, depth: np.ndarray | None) -> np.ndarray:
        """Of the splats before that depth: premultiplied, in halves."""
        texture = self.picture(self._occluders(depth)).texture
        return read_texture(texture, self.border, self.in_light)

    def in_light(self, band: np.ndarray, _rows: slice) -> np.ndarray:
        return pointwise(lambda strip: pixels.trained_to_light(strip, self.ceiling).astype(np.float16), band)

    def distances(self, depth: np.ndarray | None) -> np.ndarray:
        """Their mean depth, weighted as the colours are."""
        texture = self.picture(self._occluders(depth), as_depth=True).texture
        return read_texture(texture, self.border, lambda band, _: self.mean_depth(band), np.float32)

    @staticmethod
    def mean_depth(sums: np.ndarray) -> np.ndarray:
        """The first channel has the depths, and the last their weights."""
        return np.where(sums[..., -1] > 0.01, sums[..., 0] / np.maximum(sums[..., -1], 1e-6), NO_DEPTH)

    def depth_of(self, props: Iterable[Prop]) -> np.ndarray | None:
        drawn = depth_of(props, self.camera)
        return self.camera.distances(drawn.within(self.border)[::-1]) if drawn else None
