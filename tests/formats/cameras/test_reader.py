import json
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from addon.core.photos import Lens
from addon.formats import SplatFileError, cameras
from support import camera_files as files
from support.formats import damaged

VIEWS = files.views()


def assert_all_read(path):
    photos = cameras.read(path).photos
    assert np.allclose([photo.position for photo in photos], [view.position for view in VIEWS])


def assert_cameras_or_our_error(path):
    try:
        photos = cameras.read(path).photos
    except SplatFileError as error:
        assert str(error) and "\n" not in str(error)
    else:
        assert photos and all(np.isfinite([*photo.axes, photo.position]).all() for photo in photos)
        assert all(np.isfinite(photo.lens.fisheye.terms).all() for photo in photos if photo.lens.fisheye)


@pytest.mark.parametrize("write", files.WRITERS)
def test_photos_come_in_natural_order(tmp_path, write):
    assert_all_read(write(tmp_path, VIEWS[::-1]))


@pytest.mark.parametrize("write", [files.write_colmap_text, files.write_colmap_binary])
def test_any_part_of_a_colmap_model_stands_for_it(tmp_path, write):
    (model := tmp_path / "sparse/0").mkdir(parents=True)
    images = write(model, VIEWS)
    images.with_stem("points3D").touch()
    for path in (*model.iterdir(), model, model.parent, tmp_path):
        assert_all_read(path)
    images.with_stem("cameras").unlink()
    with pytest.raises(SplatFileError, match=r"cameras\.... is missing"):
        cameras.read(images)


@pytest.mark.parametrize("write", files.WRITERS[:3])
@pytest.mark.parametrize("old, new", [("\n", "\r\n"), ("\n\n", "\n"), ("\n", " \n\n")])
def test_text_as_editors_save_it(tmp_path, write, old, new):
    path = write(tmp_path, VIEWS)
    for file in tmp_path.iterdir():
        file.write_bytes(file.read_text().replace(old, new).encode("utf-8-sig"))
    assert_all_read(path)


@pytest.mark.parametrize(
    "model_id, name, focal, extra",
    [
        *[(0, "SIMPLE_PINHOLE", 1, 0), (1, "PINHOLE", 2, 0), (2, "SIMPLE_RADIAL", 1, 1), (3, "RADIAL", 1, 2)],
        *[(4, "OPENCV", 2, 4), (5, "OPENCV_FISHEYE", 2, 4), (6, "FULL_OPENCV", 2, 8), (7, "FOV", 2, 1)],
        *[(8, "SIMPLE_RADIAL_FISHEYE", 1, 1), (9, "RADIAL_FISHEYE", 1, 2), (10, "THIN_PRISM_FISHEYE", 2, 8)],
        *[(11, "RAD_TAN_THIN_PRISM_FISHEYE", 2, 12), (12, "SIMPLE_DIVISION", 1, 1), (13, "DIVISION", 2, 1)],
        *[(14, "SIMPLE_FISHEYE", 1, 0), (15, "FISHEYE", 2, 0), (16, "EUCM", 2, 2)],
    ],
)
def test_colmap_camera_models(tmp_path, model_id, name, focal, extra):
    paths = files.write_colmap_text(tmp_path, VIEWS[:1]), files.write_colmap_binary(tmp_path, VIEWS[:1])
    values = [*[500, 510][:focal], 321, 239, *[0.1] * extra]
    (tmp_path / "cameras.txt").write_text(f"7 {name} 640 480 {' '.join(map(str, values))}")
    (tmp_path / "cameras.bin").write_bytes(struct.pack(f"<QIiQQ{len(values)}d", 1, 7, model_id, 640, 480, *values))
    for shoot in map(cameras.read, paths):
        lens, is_fisheye = shoot.photos[0].lens, "FISHEYE" in name
        is_distorted = "PRISM" in name if is_fisheye else model_id > 1
        assert lens == Lens(640, 480, 500, values[focal - 1], 321, 239, is_distorted, fisheye=lens.fisheye)
        assert (lens.fisheye is not None) == is_fisheye and len(shoot.notes) == is_fisheye + is_distorted
        assert ("lens distortion ignored" in shoot.notes) == (is_distorted and not is_fisheye)


@pytest.mark.parametrize("name", ["OPENCV_FISHEYE", "EUCM", "FOV", "DIVISION"])
@given(values=st.lists(st.floats() | st.floats(-1, 1), min_size=4, max_size=4))
def test_any_fisheye_parameters(tmp_path_factory, name, values):
    path = files.write_colmap_text(tmp_path_factory.mktemp("cameras"), VIEWS[:1])
    values = values[: {"OPENCV_FISHEYE": 4, "EUCM": 2}.get(name, 1)]
    path.with_stem("cameras").write_text(f"7 {name} 640 480 200 200 320 240 {' '.join(map(str, values))}")
    assert_cameras_or_our_error(path)


@pytest.mark.parametrize(
    "stated",
    [
        {"camera_model": "OPENCV_FISHEYE", "k1": 0.03, "k4": -0.001},
        {"camera_model": "OPENCV_FISHEYE", "distortion_params": [0.03, 0, 0, -0.001, 0, 0]},
        {"camera_model": "FISHEYE624", "distortion_params": [0.03, 0, 0, -0.001, *[0] * 8]},
        {"is_fisheye": True, "k1": 0.03, "k4": -0.001},
    ],
)
def test_nerfstudio_fisheyes_are_colmaps(tmp_path, stated):
    colmap = files.write_colmap_text(tmp_path, VIEWS[:1])
    colmap.with_stem("cameras").write_text("7 OPENCV_FISHEYE 640 480 300 310 321 239 0.03 0 0 -0.001")
    lens = {"w": 640, "h": 480, "fl_x": 300, "fl_y": 310, "cx": 321, "cy": 239}
    path = files.write_json(tmp_path / "transforms.json", stated | lens | {"frames": [files.frame(VIEWS[0])]})
    assert cameras.read(path).photos[0].lens == cameras.read(colmap).photos[0].lens


def test_a_model_without_a_match_is_named(tmp_path):
    document = {"camera_model": "VR180_L", "frames": [files.frame(VIEWS[0])]} | files.intrinsics(VIEWS[0])
    with pytest.raises(SplatFileError, match="its camera model VR180_L cannot be imported"):
        cameras.read(files.write_json(tmp_path / "transforms.json", document))


@pytest.mark.parametrize("name", ["points3D.bin", "points3D.txt", "points3D.ply"])
@given(data=st.data())
def test_damaged_points_leave_the_cameras(tmp_path_factory, name, data):
    path = files.write_colmap_text(tmp_path_factory.mktemp("cameras"), VIEWS)
    points = np.random.default_rng(0).normal(size=(9, 3))
    files.write_points(victim := path.with_name(name), points)
    assert np.allclose(cameras.read(path).points, points)
    victim.write_bytes(data.draw(damaged(victim.read_bytes())))
    assert_all_read(path)


@pytest.mark.parametrize(
    "folder, parts",
    [
        ("data/yard", ("data", "yard")),
        ("data/yard", ("data", "yard", "transforms.json")),
        ("data/yard", ("/", "another", "computer", "data", "yard")),
        ("2024/café", ("'2024'", '"caf\\xE9"')),
    ],
)
def test_a_run_leads_to_its_data(tmp_path, folder, parts):
    (tmp_path / folder).mkdir(parents=True)
    run = files.write_run(tmp_path, "1", np.eye(4), 0.5, ("data", "name"))
    config = (run / "config.yml").read_text()
    (run / "config.yml").write_text(config.replace("- data\n- name", "\n".join(f"- {part}" for part in parts)))
    with pytest.raises(SplatFileError, match="the data that this Nerfstudio run used is not found"):
        cameras.read(run)
    files.write_nerfstudio(tmp_path / folder, VIEWS)
    for path in (run, *run.iterdir()):
        assert_all_read(path)


@given(data=st.data())
def test_damaged_runs(tmp_path_factory, data):
    (folder := tmp_path_factory.mktemp("cameras") / "data/yard").mkdir(parents=True)
    path, run = files.write_nerfstudio(folder, VIEWS), files.write_run(folder.parent.parent, "1", np.eye(4), 0.5)
    victim = data.draw(st.sampled_from(sorted(run.iterdir())))
    victim.write_bytes(data.draw(damaged(victim.read_bytes())))
    assert_cameras_or_our_error(run)
    assert_all_read(path)


def test_a_synthetic_scene_takes_its_size_from_the_image(tmp_path):
    frames = [files.frame(VIEWS[0]) | {"file_path": "./r_0"}]
    path = files.write_json(tmp_path / "transforms_train.json", {"camera_angle_x": np.pi / 2, "frames": frames})
    assert "images taken to be 800 by 800 pixels" in cameras.read(path).notes
    Image.new("RGB", (60, 40)).save(tmp_path / "r_0.png")
    lens = cameras.read(path).photos[0].lens
    assert (lens.width, lens.height, lens.fx, lens.fy, lens.cx, lens.cy) == pytest.approx((60, 40, 30, 30, 30, 20))


@pytest.mark.parametrize(
    "name, place", [("cameras.bin", 0), ("images.bin", 0), ("images.bin", 73 + len(VIEWS[0].name))]
)
def test_false_counts_are_refused(tmp_path, name, place):
    files.write_colmap_binary(tmp_path, VIEWS)
    data = bytearray((tmp_path / name).read_bytes())
    struct.pack_into("<Q", data, place, 2**63)
    (tmp_path / name).write_bytes(data)
    with pytest.raises(SplatFileError, match=f"{name} is shorter than its counts say"):
        cameras.read(tmp_path)


@pytest.mark.parametrize("write", files.WRITERS)
@given(data=st.data())
def test_damaged_files(tmp_path_factory, write, data):
    path = write(tmp_path_factory.mktemp("cameras"), VIEWS[:3])
    victim = data.draw(st.sampled_from(sorted(path.parent.iterdir())))
    victim.write_bytes(data.draw(damaged(victim.read_bytes())))
    assert_cameras_or_our_error(path)


@pytest.mark.parametrize("write", [files.write_trainer, files.write_nerfstudio])
@given(value=st.recursive(st.none() | st.floats() | st.integers() | st.text(max_size=3), st.lists, max_leaves=4))
def test_any_value_under_any_key(tmp_path_factory, write, value):
    path = write(tmp_path_factory.mktemp("cameras"), VIEWS[:1])
    document = json.loads(path.read_text())
    record = document[0] if isinstance(document, list) else document["frames"][0]
    for key, good in list(record.items()):
        record[key] = value
        assert_cameras_or_our_error(files.write_json(path, document))
        record[key] = good


@pytest.mark.parametrize("name", ["points3D.bin", "points3D.txt", "points3D.ply"])
def test_points_have_their_colours(tmp_path, name):
    path, colours = files.write_colmap_text(tmp_path, VIEWS), np.array([[255, 0, 51], [1, 2, 3]])
    files.write_points(path.with_name(name), np.eye(3)[:2], colours)
    assert np.allclose(cameras.read(path).colours, colours / 255)


def test_any_folder_of_a_nerfstudio_project_stands_for_its_data(tmp_path):
    for name in ("yard", "untrained"):
        (tmp_path / "data" / name).mkdir(parents=True)
        files.write_nerfstudio(tmp_path / "data" / name, VIEWS[: None if name == "yard" else 2])
    with pytest.raises(SplatFileError, match=r"several sets of cameras \('data/untrained', 'data/yard'\)"):
        cameras.read(tmp_path)
    run = files.write_run(tmp_path, "1", np.eye(4), 0.3)
    for folder in run.parents[:4]:
        assert_all_read(folder)
        assert cameras.read(folder).spaces[0].matrix[0, 0] == 0.3


@pytest.mark.parametrize("opening", [b"PK\x03\x04", b"Rar!\x1a\x07"])
def test_an_archive_is_to_be_unpacked(saved, opening):
    with pytest.raises(SplatFileError, match="unpack it first"):
        cameras.read(saved(opening + bytes(99), "colmap.zip"))
