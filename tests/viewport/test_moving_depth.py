"""The rectangle of depth that a moving view reads, against all that Blender has drawn."""

import gpu
import numpy as np
import pytest

from support.blender import Matrix, add_splats, bpy, module, session, snapshot, started_device, work_done
from support.scenes import look_at, orthographic, perspective, random_splats

pytestmark = pytest.mark.back_end

SIZE = (400, 300)
PLACE = {"location": (1, -3, 1.5), "rotation": (0.9, 0.3, 0.5)}


class View:
    """An offscreen viewport. Its capture is large, behind the origin, and draws no box."""

    def __init__(self):
        started_device()
        self.capture = add_splats(random_splats(), Matrix.LocRotScale((0, 20, 0), None, (12, 4, 12)))
        self.capture.select_set(False)
        self.area = next(area for area in bpy.context.window.screen.areas if area.type == "VIEW_3D")
        self.space, self.region = self.area.spaces.active, self.area.regions[-1]
        for name in ("floor", "axis_x", "axis_y", "cursor", "relationship_lines", "object_origins"):
            setattr(self.space.overlay, f"show_{name}", False)
        self.space.shading.type = "SOLID"
        bpy.context.preferences.system.viewport_aa = "OFF"
        self.camera = module("render.inputs").Camera(look_at((0.5, -12, 2)), perspective(SIZE), SIZE)

    def read(self, is_moving):
        context, drawing, target = bpy.context, session().drawing, gpu.types.GPUOffScreen(*SIZE)
        groups = module("viewport.drawing").groups_of(drawing.uploads.of(snapshot(), snapshot().shown_in(None))[0])
        self.capture.hide_set(True)
        context.view_layer.update()
        matrices = Matrix(self.camera.view), Matrix(self.camera.projection)
        target.draw_view3d(context.scene, context.view_layer, self.space, self.region, *matrices)
        self.capture.hide_set(False)
        context.view_layer.update()
        with context.temp_override(area=self.area, region=self.region), target.bind():
            for _ in range(3 if is_moving else 1):  # a crowd is surveyed only once it has kept still
                before = work_done()
                occluders = session().viewports.read_depth(context, self.camera, groups, is_moving)
        self.pixels_read = (work_done() - before)["depth pixels"]
        return occluders

    def assert_misses_nothing(self):
        whole, part = self.read(False), self.read(True)
        assert whole and part and self.pixels_read == part.rectangle.area
        assert part.trimmed().rectangle == whole.rectangle
        assert np.array_equal(part.trimmed().values, whole.values)


@pytest.fixture
def view():
    return View()


def configured(add, data=(), **settings):
    def make():
        add()
        for target, values in ((bpy.context.object, settings), (bpy.context.object.data, dict(data))):
            for name, value in values.items():
                setattr(target, name, value)

    return make


def cube(**place):
    bpy.ops.mesh.primitive_cube_add(size=1, **(place or PLACE))
    return bpy.context.object


def empty(kind):
    return lambda: bpy.ops.object.empty_add(type=kind, radius=0.6, **PLACE)


def light(kind):
    return lambda: bpy.ops.object.light_add(type=kind, **PLACE)


def camera():
    bpy.ops.object.camera_add(**PLACE)


def collection_instance():
    source, collection = cube(location=(-3, 0, 0)), bpy.data.collections.new("Props")
    source.users_collection[0].objects.unlink(source)
    collection.objects.link(source)
    bpy.ops.object.collection_instance_add(collection="Props", **PLACE)


def node_instances():
    tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    kinds = "GeometryNodeMeshLine", "GeometryNodeMeshCube", "GeometryNodeInstanceOnPoints", "NodeGroupOutput"
    line, box, scatter, output = map(tree.nodes.new, kinds)
    line.inputs["Count"].default_value = 3
    tree.links.new(line.outputs[0], scatter.inputs["Points"])
    tree.links.new(box.outputs[0], scatter.inputs["Instance"])
    tree.links.new(scatter.outputs[0], output.inputs[0])
    cube().modifiers.new("Scatter", "NODES").node_group = tree


def crowd():
    mesh = cube().data
    for index, place in enumerate(np.random.default_rng(0).uniform(-1, 1, (2000, 3))):
        obj = bpy.data.objects.new(str(index), mesh)
        obj.location, obj.scale = place, (0.1, 0.2, 0.3)
        bpy.context.scene.collection.objects.link(obj)


LARGE = "SUN", "SPOT", "AREA", "scaled camera", "collection"
EMPTIES = "PLAIN_AXES", "ARROWS", "SINGLE_ARROW", "CIRCLE", "CUBE", "SPHERE", "CONE", "IMAGE"
THINGS = {
    "mesh": cube,
    "wire": configured(cube, display_type="WIRE", scale=(2, -1, 0.5)),
    "axes": configured(cube, show_axis=True),
    "curve": configured(lambda: bpy.ops.curve.primitive_bezier_curve_add(radius=0.5, **PLACE), {"bevel_depth": 0.2}),
    "text": lambda: bpy.ops.object.text_add(**PLACE),
    "armature": lambda: bpy.ops.object.armature_add(**PLACE),
    "speaker": lambda: bpy.ops.object.speaker_add(**PLACE),
    "camera": camera,
    "scaled camera": configured(camera, {"lens": 20, "shift_x": 0.4}, scale=(1, 2, 1.5)),
    "orthographic camera": configured(camera, {"type": "ORTHO", "ortho_scale": 2}, scale=(0.5, 0.5, 0.5)),
    "collection": collection_instance,
    "nodes": node_instances,
    "modifier": lambda: cube().modifiers.new("Row", "ARRAY"),
    "crowd": crowd,
    **{kind: empty(kind) for kind in EMPTIES},
    **{kind: light(kind) for kind in ("POINT", "SUN", "SPOT", "AREA")},
}


@pytest.mark.parametrize("name", THINGS)
def test_the_rectangle_holds_all_that_blender_draws(view, name):
    THINGS[name]()
    view.assert_misses_nothing()
    assert name in LARGE or view.pixels_read < 0.4 * np.prod(SIZE)


def test_an_orthographic_view(view):
    view.camera.projection = orthographic(SIZE, height=10)
    cube()
    view.assert_misses_nothing()
    assert view.pixels_read < 0.1 * np.prod(SIZE)


def test_a_box_through_the_near_plane_is_clipped(view):
    cube(location=(2, -12, 1)).scale = 1, 16, 0.5
    view.assert_misses_nothing()
    assert view.pixels_read < 0.4 * np.prod(SIZE)


def test_edit_mode_reads_wherever_splats_are(view):
    cube()
    bpy.ops.object.mode_set(mode="EDIT")
    view.assert_misses_nothing()


def test_the_bounds_follow_a_move(view):
    obj = cube()
    view.assert_misses_nothing()
    obj.location.x = -2
    view.assert_misses_nothing()


def test_nothing_is_read_for_what_cannot_hide_splats(view):
    cube().hide_set(True)
    for location in ((0, 90, 0), (0, -20, 2), (60, 0, 0)):
        cube(location=location)
    assert view.read(True) is None and view.pixels_read == 0
    assert view.read(False) and view.pixels_read == np.prod(SIZE)


def test_a_mesh_beside_the_splats_is_not_read(view):
    view.capture.scale = 1, 1, 1
    cube(location=(4, 0, 0))
    assert view.read(True) is None


@pytest.mark.parametrize("kind", ["parent", "constraint"])
def test_the_rectangle_holds_relationship_lines(view, kind):
    view.space.overlay.show_relationship_lines = True
    far, near = cube(location=(-30, 0, -1)), cube()
    if kind == "parent":
        near.parent, near.matrix_parent_inverse = far, far.matrix_world.inverted()
    else:
        near.constraints.new("TRACK_TO").target = far
    view.assert_misses_nothing()
    assert view.read(False).size[0] > 100


def test_the_depth_that_we_draw_is_the_same_in_any_rectangle():
    device, passes = started_device(), module("render.passes.occluders")
    batch = module("render.device.programs").triangle_batch(np.eye(3), np.array([(0, 1, 2)]))
    camera = module("render.inputs").Camera(look_at((2, 3, 2)), perspective(SIZE), SIZE)
    draw, rectangle = module("render.passes.mesh_depth").draw_depth, passes.Rectangle(150, 90, 230, 200)
    whole, part = (draw(device, [(batch, np.eye(4))], camera, each) for each in (None, rectangle))
    assert (part.values < 1).mean() > 0.2
    assert (np.abs(whole.within(rectangle) - part.values) > 1e-6).sum() < 5


def test_trimming_keeps_all_geometry_and_uploads_once():
    device, occluders = started_device(), module("render.passes.occluders").Occluders
    values = np.full((20, 30), np.inf, np.float32)
    values[0, 0] = np.nan
    assert occluders(values, False).trimmed() is None
    values[4, 9], values[11, 2] = 3, 5
    trimmed = occluders(values[::-1], False, origin=(100, 200)).trimmed()
    assert trimmed.rectangle == (102, 208, 110, 216) and trimmed.values[0, 0] == 5
    assert trimmed.texture(device) is trimmed.texture(device)
