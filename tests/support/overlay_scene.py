"""A backdrop that exists both as splats and as a mesh, and Blender's overlays before and behind it."""

from typing import TYPE_CHECKING

import numpy as np

from addon.core.splats import Splats
from support.scenes import look_at, sheet, write_ply

if TYPE_CHECKING:
    import bpy

COLOUR = np.array([0.45, 0.62, 0.7])
GROUND = -0.5
EYE, TARGET = (0.4, -5, 2.2), (0, 0, 1.2)
# A corner and two sides of the wall and of the ground before it.
SHEETS = np.array([[(-9, 1, -2), (18, 0, 0), (0, 0, 9)], [(-9, -4, GROUND), (18, 0, 0), (0, 6, 0)]])
NEAR, FAR = 0.2, 2  # before and behind the wall


def add_mesh_backdrop():
    corners = [corner + u * along + v * across for corner, along, across in SHEETS for u in (0, 1) for v in (0, 1)]
    mesh, paint = bpy.data.meshes.new("Mesh"), bpy.data.materials.new("Paint")
    mesh.from_pydata(np.array(corners).tolist(), [], [(0, 1, 3, 2), (4, 5, 7, 6)])
    obj = bpy.data.objects.new("Mesh", mesh)
    bpy.context.scene.collection.objects.link(obj)
    obj.color, paint.use_nodes = (*((COLOUR + 0.055) / 1.055) ** 2.4, 1), True
    glow = paint.node_tree.nodes.new("ShaderNodeEmission")
    glow.inputs[0].default_value = obj.color
    paint.node_tree.links.new(glow.outputs[0], paint.node_tree.nodes["Material Output"].inputs[0])
    mesh.materials.append(paint)
    bpy.context.scene.view_settings.view_transform = "Standard"
    bpy.context.scene.cycles.max_bounces = 0
    space = bpy.context.space_data
    space.overlay.show_overlays, space.shading.background_type, space.shading.type = True, "THEME", "SOLID"
    space.overlay.show_axis_x = False  # Mesa's software Vulkan driver draws it as a block
    bpy.ops.object.select_all(action="DESELECT")


def set_up(window, folder):
    splats = Splats.joined([sheet(*each, steps=70) for each in SHEETS])
    splats.sh[:, 0] = (COLOUR - 0.5) * 2 * np.sqrt(np.pi)
    splats.position[:2] = (-50, -50, -50), (50, 50, 50)  # strays keep the capture's own box out of view
    window.clear()
    window.import_splats(write_ply(folder / "Splats.ply", splats, ["Vertical Axis: z"]))
    window.run(add_mesh_backdrop)
    window.set_view(look_at(EYE, TARGET))


def show(backdrop):
    for name in ("Mesh", "Splats"):
        bpy.data.objects[name].hide_set(name != backdrop)


def cube(place, size=0.5):
    bpy.ops.mesh.primitive_cube_add(size=size, location=place, rotation=(0.3, 0.2, 0.5))
    bpy.context.object.color = 0.6, 0.1, 0.4, 1
    return bpy.context.object


def annotation(x, z):
    """Python cannot add a stroke in every version. `annotate` draws it, at the depth of the 3D cursor."""
    bpy.ops.gpencil.layer_annotation_add()
    layer = bpy.context.annotation_data.layers[0]
    layer.color, layer.thickness = (1, 0.1, 0.1), 4


def motion_path(x, z):
    bpy.ops.object.empty_add(radius=0.05)
    obj, scene = bpy.context.object, bpy.context.scene
    for frame, offset in ((1, (-0.4, 0, -0.3)), (5, (0, 0, 0.3)), (9, (0.3, 0, -0.2))):
        obj.location = np.add((x, FAR, z), offset)
        obj.keyframe_insert("location", frame=frame)
    scene.frame_end = 9
    bpy.ops.object.paths_calculate(display_type="RANGE", range="SCENE")


def bones(x, z):
    bpy.ops.object.armature_add(radius=0.8, location=(x - 0.2, FAR, z - 0.4))
    bpy.context.object.show_in_front = bpy.context.object.data.show_names = True


def wire_in_front(x, z):
    obj = cube((x, FAR, z))
    obj.display_type, obj.show_in_front = "WIRE", True


def mesh_in_front(x, z):
    cube((x - 0.3, NEAR, z), 0.3).show_in_front = cube((x + 0.3, FAR, z), 0.3).show_in_front = True


def name(x, z):
    bpy.ops.object.empty_add(radius=0.3, location=(x - 0.4, FAR, z))
    bpy.context.object.name, bpy.context.object.show_name = "A long name", True


def cursor(x, z):
    bpy.context.scene.cursor.location, bpy.context.scene.cursor.rotation_euler = (x, FAR, z), (0.5, 0.3, 0.9)


def relationship(x, z):
    child = cube((x - 0.4, NEAR, z - 0.3), 0.1)
    child.parent = cube((x + 0.4, NEAR, z + 0.3), 0.1)
    bpy.context.view_layer.update()
    child.matrix_parent_inverse = child.parent.matrix_world.inverted()


def hidden_things(x, z):
    cube((x - 0.3, FAR, z)).show_wire = True
    bpy.ops.object.armature_add(radius=0.7, location=(x + 0.3, FAR, z - 0.3))
    bpy.ops.object.light_add(location=(x, FAR, z + 0.3))


def near_outline(x, z):
    cube((x, NEAR, z)).name = "Selected near"


def far_outline(x, z):
    cube((x, FAR, z)).name = "Selected far"


def drawing_in_front(x, z):
    bpy.ops.object.grease_pencil_add(type="MONKEY", location=(x, FAR, z), radius=0.4)
    bpy.context.object.show_in_front = True


OVERLAYS = [
    *(annotation, motion_path, bones, wire_in_front, mesh_in_front, name),
    *(cursor, relationship, hidden_things, near_outline, far_outline, drawing_in_front),
]
PLACES = [(1.5 * (index % 4) - 2.25, 2.9 - 1.1 * (index // 4)) for index in range(len(OVERLAYS))]


def add_overlays():
    for add, place in zip(OVERLAYS, PLACES, strict=True):
        add(*place)
    for obj in bpy.data.objects:
        obj.select_set(obj.name.startswith("Selected"))


def measure_in_edit_mode():
    bpy.ops.object.select_all(action="DESELECT")
    obj = bpy.context.view_layer.objects.active = bpy.data.objects["Selected near"]
    obj.select_set(True)
    obj.scale = 2, 2, 2
    bpy.ops.object.mode_set(mode="EDIT")
    overlay = bpy.context.space_data.overlay
    overlay.show_extra_edge_length = overlay.show_extra_face_area = True


def look_through_camera(depth):
    """With a half-transparent image at the "FRONT" or "BACK"."""
    bpy.ops.object.camera_add()
    camera = bpy.context.scene.camera = bpy.context.object
    camera.matrix_world = np.linalg.inv(look_at(EYE, TARGET)).T.tolist()
    camera.data.lens, camera.data.show_composition_thirds, camera.data.show_background_images = 36, True, True
    plate = camera.data.background_images.new()
    plate.image, plate.display_depth = bpy.data.images.new("Plate", 64, 64), depth
    u, v = np.meshgrid(*[np.linspace(0, 1, 64)] * 2)
    plate.image.pixels = np.dstack([u, v, 0.3 + 0 * u, 1 + 0 * u]).ravel().tolist()
    bpy.context.space_data.region_3d.view_camera_zoom = 22
    bpy.ops.view3d.view_camera()


def annotate(window):
    (x, z), tool = PLACES[0], "builtin.annotate"
    window.run(lambda: bpy.ops.wm.tool_set_by_id(name=tool))
    window.drag(window.pixel((x - 0.4, FAR, z - 0.3)), window.pixel((x + 0.4, FAR, z + 0.3)))
    window.run(lambda: bpy.ops.wm.tool_set_by_id(name="builtin.select_box"))
