"""Boxes around all that a viewport draws with depth, apart from the captures."""

from collections.abc import Iterable
from typing import NamedTuple, cast

import bpy
import numpy as np

from ..data.extension import session
from .boxes import world_corners
from .object_shapes import EMPTY_REACH, GEOMETRY, UNIT, Shape, is_only_splats, own_box, relationship_lines, shapes_of
from .view_camera import camera_in_use

_MODES_WITHIN_BOUNDS = ("OBJECT", "POSE")  # the others draw cages, handles and normals
_AXES_REACH = 1.5
# Work is counted in objects that are read all together, at a few microseconds each.
_INSTANCE_WORK, _SHAPE_WORK = 10, 40
_WORK_AT_ONCE, _WORK_OF_A_READ, _MOST_WORK = 500, 2000, 100_000
_SPACE_SETTINGS = tuple(each.identifier for each in bpy.types.SpaceView3D.bl_rna.properties)
_TYPE_SWITCHES = tuple(name for name in _SPACE_SETTINGS if name.startswith("show_object_viewport_"))


class Bounds(NamedTuple):
    """Boxes are given by their corners."""

    everything: np.ndarray
    outlined: np.ndarray  # the selected geometry
    has_lights: bool  # their symbols have a size in pixels
    has_in_front: bool  # such an object hides splats even from behind them


def view_settings(context: bpy.types.Context) -> tuple:
    """What decides which objects a viewport draws, and can change with no report from the depsgraph."""
    space, layer = context.space_data, (context.scene.session_uid, context.view_layer.name)
    if space is None:
        return layer
    switches = (getattr(space, name) for name in _TYPE_SWITCHES)
    return *layer, space.overlay.show_overlays, bool(space.local_view), space.use_local_collections, *switches


def _camera_in_use(context: bpy.types.Context) -> int:
    """The session_uid of the camera that the view looks through, or 0."""
    camera = camera_in_use(context)
    return camera.session_uid if camera else 0


def _uids(objects: Iterable[bpy.types.Object]) -> list[int]:
    return [obj.session_uid for obj in objects]


def column_of(items: bpy.types.bpy_prop_collection, name: str, dtype: type, *shape: int) -> np.ndarray:
    values: np.ndarray = np.empty((len(items), *shape), dtype)
    items.foreach_get(name, values.ravel())
    return values


def is_among(objects: bpy.types.bpy_prop_collection, name: str, *choices: Iterable[str]) -> list[np.ndarray]:
    """For each set of choices, which objects have one of them as this setting."""
    items = cast(bpy.types.EnumProperty, bpy.types.Object.bl_rna.properties[name]).enum_items
    values = column_of(objects, name, np.int32)
    wanted = ([items[choice].value for choice in each if choice in items] for each in choices)
    return [(values == np.array(each)[:, None]).any(axis=0) for each in wanted]


class _Survey:
    """Reads all objects together, and looks one by one only at those whose own box does not say enough."""

    def __init__(self, context: bpy.types.Context) -> None:
        self._context, self._depsgraph = context, context.evaluated_depsgraph_get()
        self._objects = context.view_layer.objects  # Blender copies their evaluated matrices and boxes back to them
        self._count = self.work = len(self._objects)
        self._has_overlays = context.space_data is None or context.space_data.overlay.show_overlays
        self._shapes: list[Shape] = []
        self._outlined: list[bool] = []
        self._has_lights = False

    def _column(self, name: str, dtype: type, *shape: int) -> np.ndarray:
        return column_of(self._objects, name, dtype, *shape)

    def _add(self, obj: bpy.types.Object, matrix: np.ndarray, is_selected: bool) -> bool:
        """False if its bounds are unknown."""
        if not self._has_overlays and obj.type not in GEOMETRY:
            return True
        self.work += _SHAPE_WORK
        if self.work > _MOST_WORK or (shapes := shapes_of(obj, matrix, self._context.scene)) is None:
            return False
        self._shapes += shapes
        self._outlined += [is_selected and obj.type in GEOMETRY] * len(shapes)
        self._has_lights |= obj.type == "LIGHT"
        return True

    def _add_instances(self, shown: set[int], selected: set[int]) -> bool:
        instances = self._depsgraph.object_instances
        count = len(instances) - len(self._depsgraph.objects)
        self.work += _INSTANCE_WORK * count
        if self.work > _MOST_WORK:
            return False
        is_known = True
        boxes: dict[bpy.types.ID, np.ndarray | None] = {}
        for instance in instances if count else ():  # to the end, or Blender 4 leaks its list of instances
            if is_known and instance.is_instance and (owner := instance.parent.original.session_uid) in shown:
                obj, matrix = instance.object, np.array(instance.matrix_world)
                if obj.type != "MESH":
                    is_known = self._add(obj, matrix, owner in selected)
                    continue
                if obj.data not in boxes:
                    boxes[obj.data] = None if is_only_splats(obj) else own_box(obj)
                if (box := boxes[obj.data]) is not None:
                    self._shapes.append((box, matrix))
                    self._outlined.append(owner in selected)
        return is_known

    def bounds(self) -> Bounds | None:
        context, uids = self._context, self._column("session_uid", np.int32)
        visible, selected = context.visible_objects, _uids(context.selected_objects)
        if self._has_particles(visible):
            return None
        is_shown = np.isin(uids, _uids(visible)) if len(visible) < self._count else np.ones(self._count, bool)
        is_shown &= uids != _camera_in_use(context)
        is_selected = np.isin(uids, selected)
        if not self._add_instances(set(uids[is_shown].tolist()), set(selected)):
            return None

        matrices = self._column("matrix_world", np.float32, 4, 4).transpose(0, 2, 1)
        boxes = self._column("bound_box", np.float32, 8, 3)[:, [0, 6]]
        is_geometry, is_empty = is_among(self._objects, "type", GEOMETRY, ["EMPTY"])
        is_alone = np.isin(uids, list(session().inventory.carriers)) | ~(is_geometry | is_empty)
        if not self._has_overlays:
            is_shown &= is_geometry
        elif is_empty.any():
            is_tight, is_image = is_among(self._objects, "empty_display_type", ["CUBE", "SPHERE"], ["IMAGE"])
            reach = self._column("empty_display_size", np.float32) * np.where(is_tight, 1, EMPTY_REACH)
            boxes[is_empty] = UNIT * reach[is_empty, None, None]
            is_alone |= is_empty & is_image
        rows = np.flatnonzero(is_shown & is_alone)
        objects = self._objects[:] if len(rows) else []  # an index would walk the list each time
        if not all(
            self._add(objects[row].evaluated_get(self._depsgraph), matrices[row], is_selected[row]) for row in rows
        ):
            return None
        with_axes = matrices[is_shown & self._column("show_axis", bool)]
        self._shapes += [(UNIT * _AXES_REACH, matrix) for matrix in with_axes]
        if self._has_overlays and (context.space_data is None or context.space_data.overlay.show_relationship_lines):
            self._shapes += relationship_lines(visible)
        self._outlined += [False] * (len(self._shapes) - len(self._outlined))

        is_plain = is_shown & ~is_alone
        boxes = np.concatenate([boxes[is_plain], np.reshape([box for box, _ in self._shapes], (-1, 2, 3))])
        matrices = np.concatenate([matrices[is_plain], np.reshape([one for _, one in self._shapes], (-1, 4, 4))])
        is_outlined = np.concatenate([(is_selected & is_geometry)[is_plain], np.array(self._outlined, bool)])
        is_drawn = boxes.any(axis=(1, 2))  # an object that only makes instances has a box of zeros
        return Bounds(
            world_corners(boxes[is_drawn], matrices[is_drawn]),
            world_corners(boxes[is_drawn & is_outlined], matrices[is_drawn & is_outlined]),
            self._has_lights,
            bool((is_shown & self._column("show_in_front", bool)).any()),
        )

    @staticmethod
    def _has_particles(objects: Iterable[bpy.types.Object]) -> bool:
        """Hair and dots lie outside their emitter's box."""
        return bool(bpy.data.particles) and any(obj.particle_systems for obj in objects)


class SceneBounds:
    """One viewport region's, kept until the scene changes."""

    def __init__(self) -> None:
        self._bounds: Bounds | None = None
        self._surveyed: tuple | None = None
        self._asked: tuple | None = None
        self._work = self._still_frames = 0

    def current(self, context: bpy.types.Context, revision: object) -> Bounds | None:
        """None if they are unknown, or would take longer to find than they can save."""
        if context.mode not in _MODES_WITHIN_BOUNDS or context.scene.background_set:
            return None
        state = revision, view_settings(context), _camera_in_use(context)
        self._still_frames, self._asked = (self._still_frames + 1 if state == self._asked else 0), state
        if state != self._surveyed:
            # A crowd is surveyed only once it has kept still for so long that the reads have cost as much.
            if max(self._work, len(context.view_layer.objects)) > _WORK_AT_ONCE + self._still_frames * _WORK_OF_A_READ:
                return None
            survey = _Survey(context)
            self._bounds, self._surveyed, self._work = survey.bounds(), state, survey.work
        return self._bounds
