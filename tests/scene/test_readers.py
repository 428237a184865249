"""Whatever reads the snapshot agrees on what is shown."""

from dataclasses import replace

import numpy as np
import pytest

from addon.core.appearance import LOOK, Appearance
from support import reference, shots
from support.blender import Matrix, add_splats, api, bpy, import_file, select, snapshot, started_device
from support.nodes import instance_on
from support.plain_render import HAS_NATIVE_SPLATS, SIZE, VIEW, plain_render
from support.scenes import perspective, random_splats, sheet

CAMERA = VIEW, perspective(SIZE), SIZE
FLOOR = sheet((-1, -1, 0), np.array([2, 0, 0]), np.array([0, 2, 0]), steps=24)
PROBES = {"left": (-0.6, 0, 0), "right": (0.6, 0, 0), "beyond": (-1.6, 0, 0)}


def viewport(_folder):
    return api.render(*CAMERA)


def export(folder):
    select(*bpy.context.view_layer.objects)
    bpy.ops.export_scene.splats(filepath=str(folder / "all.ply"))
    bpy.ops.wm.read_homefile(use_empty=True)
    import_file(folder / "all.ply")
    return api.render(*CAMERA)


def final_render(folder):
    started_device()  # skips where there is no GPU
    plain_render("BLENDER_WORKBENCH")  # sets up the camera
    bpy.context.scene.render.filepath = str(folder / "shot")
    picture = shots.rendered(folder)
    picture[..., :3] *= picture[..., 3:]
    return picture


def f12(_folder):
    return plain_render()


def conversion(_folder):
    select(bpy.data.objects["Splats"])
    bpy.ops.object.splats_to_native()
    assert bpy.context.object.type == "POINTCLOUD"
    bpy.ops.object.splats_from_native()
    return api.render(*CAMERA)


def picking(_folder):
    """As the alpha of a picture, at the probes alone."""
    picture, eye = np.zeros((*SIZE[::-1], 4)), np.linalg.inv(VIEW)[:3, 3]
    for point in PROBES.values():
        picture[pixel_of(point)] = api.ray_cast(eye, point - eye) is not None
    return picture


def pixel_of(point):
    x, y, _, w = CAMERA[1] @ VIEW @ (*point, 1)
    return int((1 - y / w) / 2 * SIZE[1]), int((1 + x / w) / 2 * SIZE[0])


@pytest.fixture(params=[viewport, picking, export, final_render, f12, conversion], ids=lambda reader: reader.__name__)
def reader(request):
    if request.param in (f12, conversion) and not HAS_NATIVE_SPLATS:
        pytest.skip("needs Blender's own splats")
    return request.param


def covered(picture):
    return {name for name, point in PROBES.items() if picture[pixel_of(point)][3] > 0.5}


@pytest.mark.parametrize("hidden", ["object", "instancer", "source"])
def test_ray_visibility_hides_from_cameras_and_loses_no_data(reader, hidden, tmp_path):
    obj = add_splats(FLOOR)
    instancer = instance_on([(-1.5, 0, 0)], obj) if hidden != "object" else None
    if instancer and reader == conversion:
        pytest.skip("it converts objects, not their instances")
    assert "right" in covered(picking(tmp_path))
    (instancer if hidden == "instancer" else obj).visible_camera = False
    expected = {"left", "right"} if hidden == "instancer" else set()
    if reader == export:  # as for a mesh
        expected = set(PROBES) if instancer else {"left", "right"}
    assert covered(reader(tmp_path)) == expected
    if reader == conversion:
        obj.visible_camera = True
        assert covered(viewport(tmp_path)) == {"left", "right"}


def test_a_collection_that_is_indirect_only(reader, tmp_path):
    bpy.context.scene.collection.children.link(bpy.data.collections.new("Set"))
    layer = bpy.context.view_layer
    layer.active_layer_collection = layer.layer_collection.children["Set"]
    add_splats(FLOOR)
    layer.active_layer_collection.indirect_only = True
    assert covered(reader(tmp_path)) == ({"left", "right"} if reader == export else set())


@pytest.mark.parametrize(("shading", "count"), [("WIREFRAME", 1), ("SOLID", 1), ("MATERIAL", 0), ("RENDERED", 0)])
def test_a_viewport_follows_ray_visibility_where_it_does_for_meshes(shading, count):
    add_splats(FLOOR).visible_camera = False
    space = next(area.spaces.active for area in bpy.context.window.screen.areas if area.type == "VIEW_3D")
    space.shading.type = shading
    assert len(snapshot().shown_in(space)) == count


@pytest.mark.parametrize(("opacity", "expected"), [(0.002, set()), (0, set()), (0.6, {"left", "right"})])
def test_opacity(reader, opacity, expected, tmp_path):
    add_splats(FLOOR).splat_layout.opacity = opacity
    assert covered(reader(tmp_path)) == expected


def test_crops(reader, tmp_path):
    api.add_crop(add_splats(FLOOR), Matrix.Translation((1, 0, 0)))
    assert covered(reader(tmp_path)) == {"right"}


@pytest.mark.parametrize("kind", ["CHILD_OF", "COPY_LOCATION", "COPY_ROTATION"])
def test_measuring_a_capture_with_a_constraint(reader, kind, tmp_path):
    bpy.ops.object.empty_add(location=(-0.6, 0, 0), rotation=(0, 0, np.pi))
    target, obj = bpy.context.object, add_splats(FLOOR)
    obj.constraints.new(kind).target = target
    if kind == "CHILD_OF":
        target.scale, obj.constraints[0].inverse_matrix = (2, 2, 2), Matrix()
    bpy.context.view_layer.update()
    before = obj.matrix_world.copy()
    start, end = before @ Matrix.Translation((-1, 0, 0)).translation, before @ Matrix.Translation((1, 0, 0)).translation
    bpy.ops.object.splats_measure(start=start, end=end, length=0.8)
    wanted = before @ Matrix.Scale(0.8 / (end - start).length, 4)
    np.testing.assert_allclose(obj.matrix_world, wanted, atol=1e-5)
    assert covered(reader(tmp_path)) == (set() if kind == "COPY_ROTATION" else {"left"})


@pytest.mark.parametrize("name", [name for name, options in LOOK.items() if "choices" not in options])
def test_every_form_of_each_setting_is_the_numpy_one(reader, name, tmp_path):
    if reader == picking:
        pytest.skip("it makes no picture")
    splats, default = random_splats(300, size=0.09), LOOK[name]["default"]
    splats.sh[:, 1:] *= 3 if name == "bands" else 1
    value = (1.0, 0.3, 0.1) if isinstance(default, tuple) else type(default)(0.5 * default if default else -1.5)
    setattr(add_splats(splats).splat_layout, name, value)
    baked = replace(splats, scale=splats.scale.copy(), opacity=splats.opacity.copy(), sh=splats.sh.copy())
    Appearance(**{name: value}).bake(baked)
    expected, plain = (reference.render([reference.Placed(each, np.eye(4))], *CAMERA) for each in (baked, splats))
    assert reference.psnr(plain, expected) < 35
    picture = reader(tmp_path)
    if reader == f12:  # Blender's splats only resemble the reference's
        assert reference.psnr(picture, expected) > max(23, reference.psnr(picture, plain))
    else:
        assert reference.psnr(picture, expected) >= (40 if reader == final_render else 45)
