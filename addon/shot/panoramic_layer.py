"""Draws the splats through a panoramic camera: each face as any other camera, and then gathered."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace

import bpy
import numpy as np

from ..data.overrides import changed
from ..render.inputs import Camera
from ..render.panorama import Facing
from ..render.passes.occluders import Rectangle
from ..render.triangles import Triangles
from ..scene.panoramic_lens import PanoramicCamera
from ..scene.props import Prop
from ..viewport.live_shadows import seen_through
from .bands import read_texture
from .exposing import Exposed, exposed
from .framing import from_top
from .splat_layer import NO_DEPTH, SplatLayer
from .takes import Moment, Take

_MEAN_COSINE = 0.9  # in a face. Samples on the lens focus on a plane, and this one is nearest to the sphere


class PanoramicLayer(SplatLayer):
    """Its depths are distances along the rays, as the engines' are."""

    def __init__(self, moment: Moment, camera: PanoramicCamera, border: Rectangle, ceiling: float) -> None:
        super().__init__(moment.groups, camera, border, None, ceiling)
        self._plan, self._clip, self._panorama = moment.shadows, camera.lens.clip, camera.lens.panorama()
        self.inside = from_top(border, camera.size[1])
        self._uncut: np.ndarray | None = None

    def blank(self, channels: int, dtype: type = np.float16) -> np.ndarray:
        return np.zeros((*self.camera.size[::-1], channels), dtype)

    def faces(self, depth: np.ndarray | None = None) -> Iterator[tuple[Facing, SplatLayer]]:
        if depth is not None and self.border.size != self.camera.size:
            whole = np.full(self.camera.size[::-1], np.inf, np.float32)
            whole[self.inside], depth = depth, whole
        for facing in self._panorama.facings(self.camera.view, self._clip, depth):
            camera = replace(facing.camera, aperture=self.camera.aperture, focus=self.camera.focus)
            shadows = seen_through(self._plan, camera)
            yield facing, SplatLayer(self.groups, camera, Rectangle(0, 0, *camera.size), shadows, self.ceiling)

    def light(self, depth: np.ndarray | None) -> np.ndarray:
        whole, uncut = self.blank(4), None if depth is None else self._uncut
        for facing, face in self.faces(depth):
            if facing.occluders or uncut is None:
                texture = face.picture(facing.occluders).texture
                facing.add(
                    whole,
                    read_texture(texture, face.border, self.in_light),
                )
        light = whole[self.inside]
        if depth is None:
            self._uncut = light
        elif uncut is not None:
            np.copyto(light, uncut, where=np.isinf(depth)[..., None])
        return light

    def distances(self, depth: np.ndarray | None) -> np.ndarray:
        whole = self.blank(2, np.float32)
        for facing, face in self.faces(depth):
            texture = face.picture(facing.occluders, as_depth=True).texture
            facing.add(whole, read_texture(texture, face.border, lambda band, _: band[..., ::3], np.float32))
        return self.mean_depth(whole[self.inside])

    def depth_of(self, props: Iterable[Prop]) -> np.ndarray | None:
        whole, props = self.blank(2, np.float32), list(props)
        for facing, face in self.faces():
            if (depth := face.depth_of(props)) is not None:
                facing.add(whole, np.dstack([face.camera.cosines() / depth, np.isfinite(depth)]))
        nearness, cover = whole[self.inside].transpose(2, 0, 1)
        return np.where(cover > 0.5, cover / np.maximum(nearness, 1 / NO_DEPTH), np.inf) if cover.any() else None


def _through_face(take: Take, view: str, face: Camera) -> Take:
    turn = face.view @ np.linalg.inv(take.middle.cameras[view].view)

    def turned(whole: Camera) -> Camera:
        return replace(face, view=turn @ whole.view, aperture=whole.aperture, focus=_MEAN_COSINE * whole.focus)

    return replace(take, moments=[replace(each, cameras={view: turned(each.cameras[view])}) for each in take.moments])


def exposed_by_faces(
    take: Take, view: str, scene: bpy.types.Scene, layer: SplatLayer, blocker: Triangles | None
) -> Generator[None, None, Exposed | None]:
    """As `exposed`. A face's rows are not the picture's, so the shutter opens for all of them at once."""
    assert isinstance(layer, PanoramicLayer)
    behind, front, lacking = layer.blank(4), None, layer.blank(3)
    open_shares = np.array([0, 1, 1], np.float16)  # which a pixel outside a fisheye's circle keeps
    for facing, face in layer.faces():
        with changed(scene.cycles, rolling_shutter_type="NONE"):
            sums = yield from exposed(_through_face(take, view, face.camera), view, scene, face, blocker)
        if sums is None:
            return None
        facing.add(behind, sums.behind)
        facing.add(lacking, sums.shares - open_shares)
        if sums.front is not None:
            facing.add(front := layer.blank(4) if front is None else front, sums.front)
    shares = np.add(lacking, open_shares, out=lacking).clip(0, 1, out=lacking)
    return Exposed(behind[layer.inside], None if front is None else front[layer.inside], shares[layer.inside])
