"""A new file that holds one capture, and what a call may need beside it."""

import json
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix

from addon.core.capture import Capture
from addon.core.splats import Splats
from addon.core.transforms import bulk_box, thinned
from support.scenes import look_at, perspective

from .scenes import SIZE
from .viewport import extension

Call = Callable[[], object]

_SELECTED = 20_000
_CAMERAS = 300


def operator(name: str, **values: object) -> Call:
    return partial(attrgetter(name)(bpy.ops), **values)


class Site:
    def __init__(self, splats: Splats, folder: Path) -> None:
        self.splats, self.folder, self.api = splats, folder, extension("api")
        self.low, self.high = bulk_box(splats.position)
        points = thinned(splats.position, 100_000)
        self.spot = points[np.linalg.norm(points - np.median(points, axis=0), axis=1).argmin()]
        self.eye = self.spot + 0.05 * np.linalg.norm(self.high - self.low) * np.array([-1, -1, 0.4])
        self.camera = look_at(self.eye, self.spot), perspective(SIZE, 60, far=10_000)

    def renew(self) -> None:
        bpy.ops.wm.read_homefile(use_empty=True)
        self.obj = self.add("Scan")

    def add(self, name: str) -> bpy.types.Object:
        obj = extension("features.files.importing").add_capture(bpy.context, name, Capture(self.splats, up=(0, 0, 1)))
        extension("data.objects").select_only(bpy.context, [obj])
        bpy.context.view_layer.update()
        return obj

    def exported(self, ending: str) -> str:
        path = self.folder / ending.strip(".") / (ending if ending.endswith("json") else f"scan{ending}")
        path.parent.mkdir(exist_ok=True)
        return str(path)

    def saved(self, ending: str) -> str:
        """The file, and an empty scene to bring it into."""
        if not Path(path := self.exported(ending)).exists():
            operator("export_scene.splats", filepath=path)()
        bpy.ops.wm.read_homefile(use_empty=True)
        return path

    def spot_mask(self) -> np.ndarray:
        distances = np.linalg.norm(self.splats.position - self.spot, axis=1)
        return distances <= np.partition(distances, _SELECTED)[_SELECTED]

    def select_spot(self) -> None:
        self.api.select(self.obj, self.spot_mask())

    def select_half(self) -> None:
        self.api.select(self.obj, self.splats.position[:, 0] < self.spot[0])

    def clicks(self) -> dict[str, list]:
        """Three pairs that are 2% of the capture's width off."""
        points = self.low + (self.high - self.low) * np.array([[0.2, 0.2, 0.3], [0.8, 0.3, 0.3], [0.5, 0.8, 0.3]])
        return {
            "points": points.tolist(),
            "targets": (points + 0.02 * np.max(self.high - self.low) * np.eye(3)).tolist(),
        }

    def add_prop(self) -> None:
        bpy.ops.mesh.primitive_monkey_add(size=0.3, location=self.spot + np.array([0, 0, 0.5]))

    def add_camera(self) -> None:
        scene = bpy.context.scene
        scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
        scene.camera.matrix_world = Matrix(np.linalg.inv(self.camera[0]))
        scene.collection.objects.link(scene.camera)
        scene.render.engine, scene.render.filepath = "BLENDER_WORKBENCH", str(self.folder / "frame")
        scene.render.resolution_x, scene.render.resolution_y = SIZE

    def cameras_file(self) -> str:
        records = []
        for index, angle in enumerate(np.linspace(0, 2 * np.pi, _CAMERAS)):
            eye = self.spot + np.linalg.norm(self.eye - self.spot) * np.array([np.cos(angle), np.sin(angle), 0.3])
            axes = look_at(eye, self.spot)[:3, :3].T * (1, -1, -1)
            lens = {"width": 1600, "height": 1200, "fx": 1200, "fy": 1200}
            records.append({"img_name": f"{index}", "position": eye.tolist(), "rotation": axes.tolist(), **lens})
        (path := self.folder / "cameras.json").write_text(json.dumps(records))
        return str(path)

    def in_viewport(self, call: Call) -> object:
        area = next(area for area in bpy.context.window.screen.areas if area.type == "VIEW_3D")
        with bpy.context.temp_override(area=area, region=area.regions[-1]):
            return call()
