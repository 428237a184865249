"""Which of a capture's splats a view sees in a part of its picture."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import bpy
import numpy as np

from ...core import parallel
from ...core.splats import blocks
from ...data.datablock import SplatDataError
from ...data.extension import preferences, session
from ...render.device.programs import CompileError
from ...render.device.textures import GpuMemoryError
from ...render.inputs import Camera
from ...render.passes.occluders import Rectangle
from ...render.renderer import Frame, Renderer
from ...render.routes import UnfitGpuError
from ...render.store.marks import HIDDEN
from ...scene.placement import Placement
from ...scene.ray_index import RayIndex
from ...scene.snapshot import snapshot_of
from ...viewport.boxes import around, on_screen
from ...viewport.draw_handlers import splat_strength
from .front import front_of
from .layers import TILE, in_front_surface
from .neighbours import middle_sizes
from .parts import Part, parts_of

_MOST_COPIES = 2000  # in one region
_FRONT_SIDE = 700  # a view is shrunk by halves, to no fewer pixels than this, for its front


class Seen(NamedTuple):
    rows: np.ndarray  # stored ones, which may come several times
    pixels: np.ndarray  # (2, n) of their centres, from the bottom left
    depths: np.ndarray

    def only(self, which: np.ndarray) -> "Seen":
        return Seen(self.rows[which], self.pixels[:, which], self.depths[which])

    @classmethod
    def joined(cls, parts: Sequence["Seen"]) -> "Seen":
        empty = cls(np.zeros(0, np.int32), np.zeros((2, 0), np.float32), np.zeros(0, np.float32))
        return cls(*(np.concatenate(columns, axis=-1) for columns in zip(empty, *parts, strict=True)))


def _planes(to_clip: np.ndarray) -> np.ndarray:
    """(..., 6, 4) of the frustum."""
    return to_clip[..., 3:, :] + np.concatenate([to_clip[..., :3, :], -to_clip[..., :3, :]], axis=-2)


class Sight:
    """Of one view, while the scene stays as it is. A splat is where its centre is."""

    def __init__(
        self,
        context: bpy.types.Context,
        obj: bpy.types.Object,
        camera: Camera,
        viewport: bpy.types.SpaceView3D | None,
        through: bool,
    ) -> None:
        self.obj, self.camera, self.through, self.snapshot = obj, camera, through, snapshot_of(context)
        self.parts, drawing = parts_of(self.snapshot, obj, viewport), session().drawing
        self.shown = self.snapshot.shown_in(viewport)
        owners = {
            each.owner for each in self.shown if each.maker == obj
        }  # a cache keeps only what an owner last asked for
        indexes, problems = session().ray_indexes.of(self.snapshot, [one for one in self.shown if one.owner in owners])
        if obj.name in problems:
            raise SplatDataError(problems[obj.name])
        self.indexes = {each.key: index for index, placements in indexes.items() for each in placements}
        self.parts = [part for part in self.parts if part.placements[0].key in self.indexes]
        if not through:
            groups = drawing.groups_as_loaded(self.snapshot, self.shown)
            self._groups = [group.solid() for group in (groups if viewport else drawing.prepared(groups))]
            self._meshes = session().viewports.meshes.shown_in(context, as_drawn=True)
            # The shared renderer's buffers are as large as the scene, and hold the viewport's order.
            self._renderer = Renderer(drawing.device)
            self._renderer.broken, self._renderer.costs = drawing.renderer.broken, drawing.renderer.costs

    @classmethod
    def of_region(cls, context: bpy.types.Context, obj: bpy.types.Object, through: bool) -> "Sight":
        """With X-ray, it sees through in any case."""
        view, space, size = context.region_data, context.space_data, (context.region.width, context.region.height)
        camera = Camera(np.array(view.view_matrix, float), np.array(view.window_matrix, float), size)
        return cls(context, obj, camera, space, through or splat_strength(space.shading) < 1)

    def under(self, region: np.ndarray) -> np.ndarray:
        """A mask of the stored rows, for bools of the picture, bottom row first."""
        mask, (rows, columns) = np.zeros(len(self.obj.data.vertices), bool), (region.any(axis=1), region.any(axis=0))
        if rows.any():
            (left, right), (bottom, top) = (np.flatnonzero(each)[[0, -1]] // TILE for each in (columns, rows))
            seen = self.in_tiles(Rectangle(int(left), int(bottom), int(right) + 1, int(top) + 1))
            x, y = seen.pixels.astype(np.int32)
            mask[seen.rows[region[y, x]]] = True
        return mask

    def in_tiles(self, tiles: Rectangle) -> Seen:
        window = Rectangle(*(TILE * side for side in tiles))
        camera = self.camera.zoomed_to(window)
        found = [(np.zeros((5, 0), np.float32), np.zeros(0, np.int32))]
        found += [block for copy in self._copies(camera) for block in self._projected(camera, *copy)]
        numbers, rows = (np.concatenate(columns, axis=-1) for columns in zip(*found, strict=True))
        pixels = numbers[:2] + np.array(window.origin, np.float32)[:, None]
        is_seen = (rows >= 0) & (pixels[0] < self.camera.size[0]) & (pixels[1] < self.camera.size[1])
        if is_seen.any() and not self.through:
            is_seen &= self._is_in_front(camera, numbers)
        return Seen(rows, pixels, numbers[2]).only(np.flatnonzero(is_seen))

    def _copies(self, camera: Camera) -> list[tuple[Part, Placement, int]]:
        copies = []
        for part in self.parts:
            for each in part.placements:
                index, planes = self.indexes[each.key], _planes(camera.projection @ camera.view @ each.matrices)
                reaches = index.radius(0) * np.linalg.norm(planes[..., :3], axis=2)
                is_near = (planes @ (*index.centre, 1) + reaches >= 0).all(axis=1)
                copies += [(part, each, copy) for copy in np.flatnonzero(is_near).tolist()]
        if len(copies) > _MOST_COPIES:
            raise SplatDataError(f"more than {_MOST_COPIES:,} instances of it are there, so select on fewer")
        return copies

    def _projected(
        self, camera: Camera, part: Part, placement: Placement, copy: int
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """(5, n) of x, y, view depth, size and opacity, and the stored rows."""
        index: RayIndex = self.indexes[placement.key]
        to_view, appearance = camera.view @ placement.matrices[copy], placement.appearance(copy)
        to_clip, marks = camera.projection @ to_view, session().drawing.marks.of(self.snapshot, placement)
        # In float64 up to here, and from the capture's middle, so that a far origin costs no precision.
        middle, maps = index.centre.astype(np.float32), np.vstack([to_clip, -to_view[2]])
        linear, offsets = maps[:, :3].astype(np.float32), (maps @ (*middle, 1)).astype(np.float32)[:, None]
        zoom = float(appearance.size * np.linalg.norm(to_view[:3, :3], axis=0).mean())
        chunks = index.chunks_within(_planes(to_clip))

        def project(some: slice) -> tuple[np.ndarray, np.ndarray]:
            rows, positions, scales, opacity = index.splats_in(chunks[some])
            x, y, z, w, depth = np.einsum("ij,jn->in", linear, positions.T.copy() - middle[:, None]) + offsets
            x, y = ((along / w + 1) * (side / 2) for along, side in zip((x, y), camera.size, strict=True))
            size = middle_sizes(scales)
            is_shown = (np.abs(z) <= w) & (x >= 0) & (y >= 0) & (x < camera.size[0]) & (y < camera.size[1])
            is_shown &= ((size > 0) | (opacity > 0)) & appearance.kept(positions)
            if marks and marks.has_hidden:
                is_shown &= marks.flags[rows] != HIDDEN
            return np.array([x, y, depth, zoom * size, opacity]).compress(is_shown, axis=1), part.stored(rows[is_shown])

        return parallel.results(project, list(blocks(len(chunks), 256)))

    def _is_in_front(self, camera: Camera, numbers: np.ndarray) -> np.ndarray:
        shrink = 1 << max(max(self.camera.size) // _FRONT_SIDE, 1).bit_length() - 1
        small = replace(camera, size=(camera.size[0] // shrink, camera.size[1] // shrink))
        frame = Frame(self._groups, small, None, preferences().sort)
        try:
            front = session().drawing.persistently(partial(front_of, self._renderer, frame))
        except (CompileError, GpuMemoryError, UnfitGpuError) as error:
            raise SplatDataError(f"only Through works while {error}") from None
        pixels, (depths, sizes, opacity) = numbers[:2].astype(np.int32), numbers[2:]
        places = pixels[1] // shrink * small.size[0] + pixels[0] // shrink
        fronts = front.take(places)
        # The front knows nothing finer than its pixels.
        pixel = float(2 / abs(small.projection[0, 0] * small.size[0]))
        sizes = np.maximum(sizes, pixel * (np.minimum(fronts, depths) if camera.is_perspective else 1))
        with np.errstate(all="ignore"):
            is_seen = in_front_surface(pixels, depths - fronts, sizes, opacity, camera.size)
        walls = self._mesh_depths(small)
        return is_seen if walls is None else is_seen & (depths <= walls.take(places))

    def _mesh_depths(self, camera: Camera) -> np.ndarray | None:
        whole = Rectangle(0, 0, *camera.size)
        covered = around(on_screen(self._meshes.corners, camera, 1).rectangles, whole)
        drawn = session().viewports.meshes.depth_of(self._meshes, camera, covered)
        return camera.distances(drawn.within(whole)) if drawn else None
