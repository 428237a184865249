"""The one owner of every cache, and the handlers that keep them in step with edits, playback, undo and loading."""

from collections.abc import Callable
from contextlib import ExitStack

import bpy
from bpy.app.handlers import persistent

from .data import vertex_dots
from .data.applied_transforms import AppliedTransforms
from .data.crop_links import CropLinks
from .data.inventory import Changes, Inventory
from .data.late_edits import LateEdits
from .features.native.f12 import RenderModifiers
from .scene.disk_files import DiskFiles
from .scene.geometry_cache import GeometryCache
from .scene.ray_index import RayIndex
from .scene.snapshot import Snapshot
from .scene.view_transform import SplatLight
from .viewport.draw_handlers import Viewports
from .viewport.drawing import Drawing

_UPDATES = ("depsgraph_update_post", "frame_change_post")


def _key(depsgraph: bpy.types.Depsgraph) -> tuple:
    """A new depsgraph may get the address of a freed one."""
    return depsgraph.as_pointer(), depsgraph.scene.original.session_uid, depsgraph.view_layer.name


class Session:
    """Other modules reach it through `data.extension.session`."""

    def __init__(self) -> None:
        self.inventory = Inventory()
        self._snapshots: dict[tuple, Snapshot] = {}
        self.ray_indexes: GeometryCache[RayIndex] = GeometryCache(lambda splats, _: RayIndex(splats), most_bands=0)
        self.disk_files = DiskFiles()
        self.drawing = Drawing()
        self.viewports = Viewports(self.drawing)
        self.applied_transforms = AppliedTransforms(self.inventory)
        self._crop_links = CropLinks(self.inventory)
        self.f12 = RenderModifiers(self.inventory)
        self.splat_light = SplatLight()
        self.last_render: int | None = None  # the session_uid of its image, unless Blender's own came later
        self.told_of_plain_render: set[int] = set()  # scenes, by their session_uid
        self.gpu_report: list[str] = []
        self.on_escape: Callable[[], None] | None = None  # while a long tool or a render runs
        self.long_tools: list[Callable[[], None]] = []  # what stops each that is running
        self.navigated_after: float | None = None  # the start of the last redraw that Auto Depth has probed
        self._late_edits = LateEdits(_UPDATES, self._after_late_edits)
        self.on_close = ExitStack()

    def snapshot(self, depsgraph: bpy.types.Depsgraph) -> Snapshot:
        key = _key(depsgraph)
        if key not in self._snapshots:
            self.inventory.forget()  # Blender does not report a depsgraph's first evaluation
            self._snapshots[key] = Snapshot(self.inventory.current(), depsgraph)
            self.applied_transforms.catch_up(depsgraph)
        self.inventory.current()  # a kept snapshot reads it too
        return self._snapshots[key]

    def open(self) -> None:
        handlers: dict[str, Callable] = {
            **dict.fromkeys(_UPDATES, self._after_update),
            **dict.fromkeys(["undo_pre", "redo_pre"], self._before_undo),
            **dict.fromkeys(["undo_post", "redo_post", "save_pre"], self._search_again),
            "load_pre": self._before_load,
            "load_post": self._after_load,
        }
        self.on_close.callback(self._release)
        self.on_close.callback(self._late_edits.stop)
        for event, handler in handlers.items():
            getattr(bpy.app.handlers, event).insert(0, handler)
            self.on_close.callback(getattr(bpy.app.handlers, event).remove, handler)
        for stage, draw in self.viewports.handlers().items():
            handle = bpy.types.SpaceView3D.draw_handler_add(draw, (), "WINDOW", stage)
            self.on_close.callback(bpy.types.SpaceView3D.draw_handler_remove, handle, "WINDOW")
        self.viewports.redraw()
        first = handlers["load_post"]
        bpy.app.timers.register(first, persistent=True)  # the open file is out of reach while registering
        self.on_close.callback(
            lambda: bpy.app.timers.unregister(first) if bpy.app.timers.is_registered(first) else None
        )
        self.on_close.callback(self._stop_long_tools)

    def _stop_long_tools(self) -> None:
        """Blender drops the running operators of a disabled extension without cancelling them."""
        for stop in self.long_tools[::-1]:
            stop()

    def forget_objects(self) -> None:
        self.inventory.forget()
        self._snapshots.clear()
        self.viewports.note_scene_change()

    @persistent
    def _after_update(self, _scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
        if depsgraph.mode != "VIEWPORT":
            return  # a render calls this from its own thread
        if changes := self.inventory.follow(depsgraph):
            self._follow(changes, depsgraph)
        self._late_edits.watch(depsgraph, in_detail=bool(self.inventory.captures))

    def _after_late_edits(self, reshaped: set[str]) -> None:
        self.forget_objects()
        self.inventory.forget_geometry(reshaped)

    def _follow(self, changes: Changes, depsgraph: bpy.types.Depsgraph) -> None:
        if snapshot := self._snapshots.get(_key(depsgraph)):
            snapshot.follow(changes)
        if changes.is_structural or changes.touched:
            self.viewports.note_scene_change(changes)
        if changes.reshaped:
            self.drawing.marks.forget_changed(self.inventory)
        if changes.is_structural:
            self._free_deleted()
        has_merged = self.applied_transforms.follow_changes(changes, depsgraph)
        vertex_dots.follow_changes(changes, depsgraph, self.inventory)
        self.f12.follow_changes(changes, depsgraph)
        if has_merged | self._crop_links.follow_changes(changes):
            self.forget_objects()  # Blender reports nothing that a handler does
            self.f12.follow_all()

    @persistent
    def _before_undo(self, *_: object) -> None:
        self.applied_transforms.forget()
        self.forget_objects()  # which undo replaces

    @persistent
    def _search_again(self, *_: object) -> None:
        self.forget_objects()
        self._free_deleted()
        self.f12.follow_all()
        self.applied_transforms.nodes.catch_up()

    def _free_deleted(self) -> None:
        for cache in (self.ray_indexes, self.drawing.uploads, self.drawing.frames, self.disk_files):
            cache.forget_deleted(self.inventory.current())
        self.drawing.marks.clear()
        if not self.drawing.uploads:
            self.viewports.release()

    @persistent
    def _before_load(self, *_: object) -> None:
        self._before_undo()
        self.applied_transforms.clear()
        self.ray_indexes.clear()
        self.drawing.uploads.clear()
        self.drawing.frames.clear()
        self.disk_files.clear()
        self.drawing.marks.clear()
        self.drawing.budget.forget_refusals()
        self.viewports.release()

    @persistent
    def _after_load(self, *_: object) -> None:
        self.applied_transforms.follow_all()
        self._crop_links.follow_all()
        self._search_again()
        if self.inventory.current().captures:  # a script may join them at once
            self.applied_transforms.catch_up(bpy.context.evaluated_depsgraph_get())

    def _release(self) -> None:
        self._before_load()
        self.f12.withdraw()
        self.drawing.device.release()
        self.viewports.redraw()
