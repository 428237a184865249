"""Finds the splats' surface on the GPU, from what the viewport has already uploaded."""

from collections.abc import Sequence

import numpy as np

from ...core.transforms import moved
from ...render.depth_search import bracket, depth_at, level_of, whole_span
from ...render.detail import MOVING, Detail
from ...render.inputs import Camera, Group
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
        self._pixel_width = camera.pixel_width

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
        depths = self._depths(middle, 1, (3, 3), whole_span(self.camera), _EXACT)
        depth = np.sort(depths, axis=None)[depths.size // 2]  # NaN comes last
        return None if np.isnan(depth) else self.camera.points_at(middle, depth)

    def normal_at(self, pixel: Pixel, point: np.ndarray) -> np.ndarray:
        """It faces the view."""
        reach = _NORMAL_REACH * max(self.camera.size)
        span = level_of(self.camera, self.depth_of(point)) + _STEEPEST * reach * self._pixel_width * np.array([-1, 1])
        _, samples = self._grid(np.add(pixel, 0.5), 2 * reach / _NORMAL_SAMPLES, (_NORMAL_SAMPLES,) * 2, span)
        normal = planes.normal_at(point, samples[~np.isnan(samples[..., 0])], float(self.width_of(reach, point)))
        eye = self._towards_eye(point)
        return eye if normal is None else normal * np.copysign(1, normal @ eye)

    def tiles(self) -> np.ndarray:
        """(n, 4, 3) corners of flat quads on the surface, which cover it in the whole view, and face that."""
        size = np.array(self.camera.size)
        step = size.max() / _TILES
        columns, rows = np.ceil(size / step).astype(int).tolist()
        pixels, grid = self._grid(size / 2, step, (columns, rows), whole_span(self.camera))
        is_hit = ~np.isnan(grid[..., 0])
        points, normals = grid[is_hit, None], planes.normals_of(grid, self.width_of(step, grid))[is_hit, None]
        eyes = self._towards_eye(points)
        normals = np.where(np.abs(np.sum(normals * eyes, axis=2, keepdims=True)) < 0.5 / _STEEPEST, eyes, normals)
        corners = self.camera.points_at(
            pixels[is_hit, None] + step / 2 * SQUARE[:, :2], self.depth_of(points).repeat(4, axis=1)
        )
        sights = self._towards_eye(corners)
        return corners + sights * (np.sum((points - corners) * normals, 2) / np.sum(sights * normals, 2))[..., None]

    def _grid(
        self, middle: np.ndarray, step: float, size: tuple[int, int], span: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Its pixels, and the surface's points there, or NaN."""
        pixels = middle + step * (np.dstack(np.meshgrid(*map(np.arange, size))) - np.subtract(size, 1) / 2)
        return pixels, self.camera.points_at(pixels, self._depths(middle, step, size, span, MOVING))

    def _depths(
        self, middle: np.ndarray, step: float, size: tuple[int, int], span: np.ndarray, detail: Detail
    ) -> np.ndarray:
        """Of a grid with `step` pixels between its samples. NaN where the surface is not within the span of levels."""
        zoom, whole = np.eye(4), np.array(self.camera.size)
        zoom[[0, 1], [0, 1]] = whole / (step * np.array(size))
        zoom[:2, 3] = zoom.diagonal()[:2] * (1 - 2 * middle / whole)
        frame = Frame(self._groups, Camera(self.camera.view, zoom @ self.camera.projection, size), None, self._sort)
        self._renderer.load(frame, with_levels=detail is MOVING)
        near, far = bracket(self._renderer, frame, detail, span, _PRECISION * self._pixel_width * step**0.5)
        return np.where((span[0] < near) & (far < span[1]), depth_at(self.camera, (near + far) / 2), np.nan)
