import numpy as np
import pytest

from support import camera_files as files
from support.blender import Matrix, add_splats, bpy, import_file, select
from support.scenes import random_splats, write_ply

POINTS = np.array([[0.5, -0.7, 0.3], [-0.8, 0.4, 0.6], [0.1, 0.9, -0.9]])
PLACED = Matrix.Translation((3, -2, 1)) @ Matrix.Rotation(0.7, 4, (1, 2, 3)) @ Matrix.Scale(2.5, 4)


@pytest.fixture
def capture():
    return add_splats(random_splats(), PLACED)


def import_cameras(path):
    assert bpy.ops.import_scene.splat_cameras(filepath=str(path)) == {"FINISHED"}


def assert_seen_right(capture, views, in_file=POINTS, in_mesh=POINTS):
    from bpy_extras.object_utils import world_to_camera_view  # on the path only once bpy is loaded

    scene = bpy.context.scene
    for view in views:
        camera = select(bpy.data.objects[view.name.removesuffix(".jpg")])
        assert bpy.ops.view3d.splat_look_through() == {"FINISHED"}
        bpy.context.view_layer.update()
        size = np.array([scene.render.resolution_x, scene.render.resolution_y])
        assert (scene.camera, camera.parent, tuple(size)) == (camera, capture, view.size)
        for point, local in zip(in_file, in_mesh, strict=True):
            world = (capture.matrix_world @ Matrix.Translation(local)).translation
            x, y, depth = world_to_camera_view(scene, camera, world)
            assert np.linalg.norm(size * (x, 1 - y) - view.pixel(point)) < 0.5
            assert camera.data.clip_start < depth < camera.data.clip_end


@pytest.mark.parametrize("write", files.WRITERS)
def test_points_land_where_the_source_puts_them(tmp_path, capture, write):
    views = files.views(centred=write is files.write_trainer)
    import_cameras(write(tmp_path, views))
    assert_seen_right(capture, views)


@pytest.mark.parametrize("has_dataparser", [False, True])
def test_nerfstudio_spaces(tmp_path, capture, has_dataparser):
    first = files.views()[1]
    views = [view._replace(size=first.size, focal=first.focal, centre=first.centre) for view in files.views()]
    applied = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
    document = {"applied_transform": applied[:3].tolist(), "frames": [files.frame(view, applied) for view in views]}
    in_mesh = POINTS @ applied[:3, :3].T
    if has_dataparser:
        rotation, shift = files.turn((0.3, 1, -0.4))[1], (0.2, -1, 0.5)
        dataparser = {"transform": np.c_[rotation, shift].tolist(), "scale": 0.3}
        files.write_json(tmp_path / "dataparser_transforms.json", dataparser)
        in_mesh = 0.3 * (POINTS @ rotation.T + shift)
    import_cameras(files.write_json(tmp_path / "transforms.json", document | files.intrinsics(first)))
    assert_seen_right(capture, views, in_mesh=in_mesh)


@pytest.mark.parametrize("is_second_tile", [False, True])
def test_survey_coordinates(tmp_path, is_second_tile):
    site = np.array([500_000.0, 300, 4_000_000])
    for place in [site + 200] * is_second_tile + [site]:
        splats = random_splats()
        splats.position = splats.position + place
        capture = import_file(write_ply(tmp_path / "site.ply", splats))
    capture.matrix_world = PLACED
    offset = splats.position[0].astype(np.float32) - np.array(capture.data.vertices[0].co, float)
    views = files.views(site)
    import_cameras(files.write_colmap_binary(tmp_path, views))
    assert_seen_right(capture, views, POINTS + site, POINTS + site - offset)


@pytest.mark.parametrize("order", [1, -1])
def test_cameras_are_right_whether_the_transform_is_applied_before_or_after(tmp_path, capture, order):
    steps = [lambda: import_cameras(files.write_colmap_text(tmp_path, files.views())), bpy.ops.object.transform_apply]
    for step in steps[::order]:
        step()
    matrix = np.array(PLACED)
    assert_seen_right(capture, files.views(), in_mesh=POINTS @ matrix[:3, :3].T + matrix[:3, 3])


def test_only_a_scene_without_a_camera_takes_the_first(tmp_path, capture):
    scene, views = bpy.context.scene, files.views()
    for chosen in (views[:2:-1], views[:3]):
        import_cameras(files.write_colmap_text(tmp_path, chosen))
        assert (scene.camera.name, scene.render.resolution_x, scene.render.resolution_y) == ("my shot 8", 1080, 1920)
    assert [len(collection.objects) for collection in scene.collection.children] == [6, 3]


def test_looking_through_enters_camera_view(tmp_path, capture):
    import_cameras(files.write_colmap_text(tmp_path, files.views()))
    assert not bpy.ops.view3d.splat_look_through.poll()
    select(capture.children[2])
    bpy.ops.view3d.splat_look_through()
    (area,) = (area for area in bpy.context.screen.areas if area.type == "VIEW_3D")
    assert area.spaces.active.region_3d.view_perspective == "CAMERA"


def test_a_rig_of_panoramas(tmp_path, capture):
    views = [files.views()[0]._replace(name=f"{side}/1.png") for side in ("left", "right")]
    path = files.write_colmap_text(tmp_path, views)
    (tmp_path / "cameras.txt").write_text("7 EQUIRECTANGULAR 400 200 400 200\n8 EQUIRECTANGULAR 400 200 400 200")
    import_cameras(path)
    found = [(camera.name, camera.data.type, camera.data.panorama_type) for camera in capture.children]
    assert found == [("left/1", "PANO", "EQUIRECTANGULAR"), ("right/1", "PANO", "EQUIRECTANGULAR")]


def test_the_run_is_found_near_the_imported_file(tmp_path):
    site, splats = files.site("yard"), random_splats(20_000, 0)
    rotation = files.turn((0.3, 1, -0.4))[1]
    splats.position[:] = 0.3 * (site.splats @ rotation.T + 1)
    for folder in ("work/exports/splat", "disk/yard"):
        (tmp_path / folder).mkdir(parents=True)
    files.write_run(tmp_path / "work", "1", np.c_[rotation, (1, 1, 1)], 0.3)
    path = write_ply(tmp_path / "work/exports/splat/splat.ply", splats, ["Generated by Nerstudio 1.1.5"])
    capture = import_file(path, up_axis="X")
    import_cameras(files.write_nerfstudio(tmp_path / "disk/yard", site.views))
    assert bpy.data.collections[0].name == "splat Cameras"
    middle = site.splats.mean(axis=0, keepdims=True)
    assert_seen_right(capture, site.views[:3], middle, 0.3 * (middle @ rotation.T + 1))


def test_cameras_of_another_scene_are_marked(tmp_path, capture):
    site = files.site("room")
    files.write_points(tmp_path / "points3D.txt", site.points)
    import_cameras(files.write_colmap_text(tmp_path, site.views))
    assert bpy.data.collections[0].name == "Splats Cameras (unmatched)"


def test_a_bad_file_leaves_nothing_behind(tmp_path, capture):
    path = files.write_colmap_text(tmp_path, files.views())
    path.write_text(path.read_text() + "9 1 0 0\n")
    with pytest.raises(RuntimeError, match=r"Cannot import images.txt: line 20 of images.txt is not a COLMAP image\."):
        import_cameras(path)
    assert not (bpy.data.cameras or bpy.data.collections or capture.children)
