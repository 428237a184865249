"""Finds the splats' surface on the GPU, from what the viewport has already uploaded.

A mean of the splats' depths would float between a near and a far surface. So each pixel of a tiny picture gets a wall,
which bisection moves to where the splats before it are half opaque.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.transforms import moved
from ...render.detail import MOVING, Detail
from ...render.inputs import Camera, Group
from ...render.passes.occluders import Occluders
from ...render.renderer import Frame, Renderer
from . import planes

Pixel = tuple[int, int]
SQUARE = np.array([(-1.0, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])

_EXACT = Detail(0.01)  # unlike FULL, it never takes whole copies to keep the file's order, which opacity ignores
_PRECISION = 0.25  # of a pixel's width
_NORMAL_SAMPLES = 21  # a side
_NORMAL_REACH = 0.09  # of the view's longer side, in each direction
_TILES = 128  # along the view's longer side
_STEEPEST = 6  # how much deeper than wide a surface can be, where it is seen at a slant


class Probe:
    """For one view. A depth is a distance along it, and pixels count from its bottom left."""

    def __init__(self, shared: Renderer, groups: Sequence[Group], camera: Camera, sort: str) -> None:
        # The shared renderer's buffers are as large as the scene, and hold the viewport's order.
        self._renderer = Renderer(shared.device)
        self._renderer.broken, self._renderer.costs = shared.broken, shared.costs
        self._groups, self._sort, self.camera = list(map(Group.solid, groups)), sort, camera
        self._is_perspective = bool(camera.projection[3, 2])
        self._pixel_width = 2 / (camera.projection[0, 0] * camera.size[0])  # in perspective, at a depth of 1

    def depth_of(self, points: np.ndarray) -> np.ndarray:
        return -moved(points, self.camera.view)[..., 2]

    def width_of(self, pixels: float, points: np.ndarray) -> np.ndarray:
        return pixels * self._pixel_width * self.depth_of(points) ** self._is_perspective

    def _towards_eye(self, points: np.ndarray) -> np.ndarray:
        to_world = np.linalg.inv(self.camera.view)
        sights = to_world[:3, 3] - points if self._is_perspective else np.broadcast_to(to_world[:3, 2], points.shape)
        return sights / np.linalg.norm(sights, axis=-1, keepdims=True)

    def point_at(self, pixel: Pixel) -> np.ndarray | None:
        """The median of nine pixels, so that it falls through no pinhole."""
        middle = np.add(pixel, 0.5)
        depths = self._depths(middle, 1, (3, 3), self._whole_range(), _EXACT)
        depth = np.sort(depths, axis=None)[depths.size // 2]  # NaN comes last
        return None if np.isnan(depth) else self._points(middle, depth)

    def normal_at(self, pixel: Pixel, point: np.ndarray) -> np.ndarray:
        """It faces the view."""
        reach = _NORMAL_REACH * max(self.camera.size)
        span = self._level_of(self.depth_of(point)) + _STEEPEST * reach * self._pixel_width * np.array([-1, 1])
        _, samples = self._grid(np.add(pixel, 0.5), 2 * reach / _NORMAL_SAMPLES, (_NORMAL_SAMPLES,) * 2, span)
        normal = planes.normal_at(point, samples[~np.isnan(samples[..., 0])], float(self.width_of(reach, point)))
        eye = self._towards_eye(point)
        return eye if normal is None else normal * np.copysign(1, normal @ eye)

    def tiles(self) -> np.ndarray:
        """(n, 4, 3) corners of flat quads on the surface, which cover it in the whole view, and face that."""
        size = np.array(self.camera.size)
        step = size.max() / _TILES
        columns, rows = np.ceil(size / step).astype(int).tolist()
        pixels, grid = self._grid(size / 2, step, (columns, rows), self._whole_range())
        is_hit = ~np.isnan(grid[..., 0])
        points, normals = grid[is_hit, None], planes.normals_of(grid, self.width_of(step, grid))[is_hit, None]
        eyes = self._towards_eye(points)
        normals = np.where(np.abs(np.sum(normals * eyes, axis=2, keepdims=True)) < 0.5 / _STEEPEST, eyes, normals)
        corners = self._points(pixels[is_hit, None] + step / 2 * SQUARE[:, :2], self.depth_of(points).repeat(4, axis=1))
        sights = self._towards_eye(corners)
        return corners + sights * (np.sum((points - corners) * normals, 2) / np.sum(sights * normals, 2))[..., None]

    def _grid(
        self, middle: np.ndarray, step: float, size: tuple[int, int], span: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Its pixels, and the surface's points there, or NaN."""
        pixels = middle + step * (np.dstack(np.meshgrid(*map(np.arange, size))) - np.subtract(size, 1) / 2)
        return pixels, self._points(pixels, self._depths(middle, step, size, span, MOVING))

    def _level_of(self, depth: np.ndarray) -> np.ndarray:
        """A measure of depth in which a pixel is equally wide everywhere."""
        return np.log(depth) if self._is_perspective else depth

    def _depth_at(self, level: np.ndarray) -> np.ndarray:
        return np.exp(level) if self._is_perspective else level

    def _whole_range(self) -> np.ndarray:
        (a, b), (c, d) = self.camera.projection[2:, 2:]
        # With extreme clipping, Blender's float32 matrix puts the far plane at infinity.
        return self._level_of(np.array([(b + d) / (a + c), (b - d) / min(a - c, -1e-12)]))

    def _points(self, pixels: np.ndarray, depths: np.ndarray) -> np.ndarray:
        projection, z = self.camera.projection, -np.asarray(depths)[..., None]
        clip = (2 * pixels / self.camera.size - 1) * (projection[3, 2] * z + projection[3, 3])
        across = (clip - projection[:2, 2] * z - projection[:2, 3]) / projection.diagonal()[:2]
        return moved(np.concatenate([across, z], axis=-1), np.linalg.inv(self.camera.view))

    def _depths(
        self, middle: np.ndarray, step: float, size: tuple[int, int], span: np.ndarray, detail: Detail
    ) -> np.ndarray:
        """Of a grid with `step` pixels between its samples. NaN where the surface is not within the span of levels."""
        zoom, whole = np.eye(4), np.array(self.camera.size)
        zoom[[0, 1], [0, 1]] = whole / (step * np.array(size))
        zoom[:2, 3] = zoom.diagonal()[:2] * (1 - 2 * middle / whole)
        frame = Frame(self._groups, Camera(self.camera.view, zoom @ self.camera.projection, size), None, self._sort)
        self._renderer.load(frame, with_levels=detail is MOVING)
        near, far = (np.full(size[::-1], end) for end in span)
        picture = None
        for _ in range(int(np.log2((span[1] - span[0]) / (_PRECISION * self._pixel_width * step**0.5))) + 1):
            wall = (near + far) / 2
            walls = Occluders(self._depth_at(wall).astype(np.float32), from_depth_buffer=False)
            picture = self._renderer.render(replace(frame, occluders=walls), detail, picture)
            is_covered = picture.read()[::-1, :, 3] > 0.5
            near, far = np.where(is_covered, near, wall), np.where(is_covered, wall, far)
        return np.where((span[0] < near) & (far < span[1]), self._depth_at((near + far) / 2), np.nan)
