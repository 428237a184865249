import numpy as np
import pytest

from addon.features.cameras.matching import Target, match
from addon.formats import cameras
from support import camera_files as files
from support.places import furnished_room

KINDS = ["yard", "room", "town"]
APPLIED = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
AS_SPZ, AS_GLB = np.diag([1.0, -1, -1, 1]), np.diag([-1.0, -1, 1, 1])


def similarity(vector, shift, scale=1.0):
    return np.vstack([scale * np.c_[files.turn(vector)[1], shift], (0, 0, 0, 1)])


def moved(points, matrix):
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def shortest_turn(start, end):
    axis = np.cross(start, end)
    return files.turn(axis / np.linalg.norm(axis) * np.arctan2(np.linalg.norm(axis), start @ end))[1]


def write_colmap(folder, site, has_points=True):
    folder.mkdir(parents=True, exist_ok=True)
    files.write_points(folder / "points3D.bin", site.points[: None if has_points else 0])
    return files.write_colmap_binary(folder, site.views)


def write_dataset(folder, site, has_points=True):
    folder.mkdir(parents=True, exist_ok=True)
    document = {"applied_transform": APPLIED[:3].tolist(), "frames": [files.frame(one, APPLIED) for one in site.views]}
    if has_points:
        files.write_points(folder / "cloud.ply", moved(site.points, APPLIED))
        document["ply_file_path"] = "cloud.ply"
    return files.write_json(folder / "transforms.json", document | files.intrinsics(site.views[0]))


def write_trained(folder, site, has_points=True):
    files.write_points(folder / "input.ply", site.points[: None if has_points else 0])
    return files.write_trainer(folder, site.views)


def matched(path, site, matrix, is_from_nerfstudio=False, offset=(0, 0, 0)):
    """The doubt about cameras that are in the right place for splats that `matrix` has moved, or else None."""
    shoot = cameras.read(path)
    found = match(shoot, Target(moved(site.splats, matrix) - offset, np.array(offset), is_from_nerfstudio))
    wanted = moved(np.array([view.position for view in site.views]), matrix) - offset
    is_right = np.allclose([photo.moved(found.matrix).position for photo in shoot.photos], wanted, rtol=0, atol=1e-4)
    assert is_right or found.doubt, "silently wrong"
    return found.doubt if is_right else None


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("has_points", [True, False])
@pytest.mark.parametrize("write", [write_colmap, write_trained])
def test_whole_and_cropped_captures_raise_no_alarm(tmp_path, kind, has_points, write):
    site = files.site(kind)
    path, middle = write(tmp_path, site, has_points), np.median(site.splats, axis=0)
    for kept in (True, site.splats[:, 0] > middle[0], np.linalg.norm(site.splats - middle, axis=1) < 2.5):
        assert matched(path, site._replace(splats=site.splats[kept].reshape(-1, 3)), np.eye(4)) == ""


def test_random_starting_points_raise_no_alarm(tmp_path):
    site = files.site("yard")._replace(points=np.random.default_rng(0).uniform(-1.3, 1.3, (3000, 3)))
    assert matched(write_trained(tmp_path, site), site, np.eye(4)) == ""


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("write, turn", [(write_colmap, AS_SPZ), (write_trained, AS_GLB), (write_dataset, np.eye(4))])
def test_points_tell_other_axes(tmp_path, kind, write, turn):
    site = files.site(kind)
    assert matched(write(tmp_path, site), site, turn) == ""


@pytest.mark.parametrize("kind", KINDS)
def test_other_axes_without_points_are_doubted(tmp_path, kind):
    site = files.site(kind)
    assert matched(write_trained(tmp_path, site, has_points=False), site, AS_SPZ) != ""


@pytest.mark.parametrize("kind", KINDS)
def test_another_scene_and_a_moved_one_are_doubted(tmp_path, kind):
    site = files.site(kind)
    path = write_colmap(tmp_path, site)
    for matrix in (similarity((0.4, 0.2, 0), (0, 0, 0)), similarity((0, 0, 1e-9), (0.3, 0.4, 0.3), 1.2)):
        assert matched(path, site, matrix) is None
    assert matched(write_colmap(tmp_path, site, has_points=False), site, similarity((0, 1, 0), (60, 0, 0))) is None


@pytest.mark.parametrize("write, model", [(write_dataset, "."), (write_colmap, "colmap/sparse/0")])
@pytest.mark.parametrize("has_points", [True, False])
def test_several_runs(tmp_path, write, model, has_points):
    site, data = files.site("yard"), tmp_path / "data/yard"
    write(data / model, site, has_points)
    first, second = similarity((0.3, 1, -0.4), (0.2, -1, 0.5)), similarity((0.3, 1.2, -0.4), (0.2, -1, 0))
    files.write_run(tmp_path, "1", np.eye(4), 0.3, ("data", "another"))
    run, trained = files.write_run(tmp_path, "2", first, 0.3), np.diag([0.3, 0.3, 0.3, 1]) @ first
    assert matched(data, site, trained, is_from_nerfstudio=True) == ""
    files.write_run(tmp_path, "3", second, 0.3)
    assert (matched(data, site, trained, is_from_nerfstudio=True) == "") == has_points
    assert matched(run, site, trained) == ""
    if has_points:  # another trainer's splats of the same data
        assert matched(data, site, np.eye(4)) == ""


@pytest.mark.parametrize("write", [write_dataset, write_colmap])
def test_nerfstudios_space_is_found_without_its_run(tmp_path, write):
    site = files.site("yard")
    up = APPLIED[:3, :3] @ -np.mean([view.rotation[1] for view in site.views], axis=0)
    turn = shortest_turn(up, np.array([0, 0, 1.0])) @ APPLIED[:3, :3]
    positions = np.array([turn @ view.position for view in site.views])
    matrix = np.c_[turn, -positions.mean(axis=0)] / np.abs(positions - positions.mean(axis=0)).max()
    assert matched(write(tmp_path, site), site, matrix) == ""
    assert matched(write(tmp_path / "bare", site, False), site, matrix, is_from_nerfstudio=True) is not None
    assert matched(write(tmp_path / "bare", site, False), site, matrix) is None


def test_gsplats_space_is_found(tmp_path):
    site = files.site("yard")
    turn = shortest_turn(np.mean([view.rotation[1] for view in site.views], axis=0), np.array([0, 1.0, 0]))
    rays = [(turn @ view.position, turn @ view.rotation[2]) for view in site.views]
    focus = np.median([start - way * (way @ start) for start, way in rays], axis=0)
    scale = 1 / np.median([np.linalg.norm(start - focus) for start, _ in rays])
    points = site.points @ turn.T
    axes = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[2]
    axes[1] *= np.linalg.det(axes)
    matrix = scale * axes @ np.c_[turn, -np.median(points, axis=0)]
    assert matched(write_colmap(tmp_path, site), site, matrix) == ""


def test_points_in_survey_coordinates(tmp_path):
    site, place = files.site("town"), np.array([500_000.0, 300, 4_000_000])
    views = [view._replace(translation=view.translation - view.rotation @ place) for view in site.views]
    site = files.Site(views, site.splats + place, site.points + place)
    assert matched(write_colmap(tmp_path, site), site, np.eye(4), offset=place) == ""


def boxy_site(seed):
    """Level, and centred on the origin, so that wrong turns lay wall on wall."""
    surface = np.random.default_rng(seed).permutation(furnished_room(seed).position.astype(float))
    surface[:, 2] -= surface[:, 2].max() / 2
    return files.Site(files.site("room").views, surface[1500:], surface[:1500])


def in_the_files_space_with_doubt(path, splats, colours=None):
    found = match(cameras.read(path), Target(splats, np.zeros(3), False, colours))
    return np.array_equal(found.matrix, np.eye(4)) and "do not fit" in found.doubt


@pytest.mark.parametrize("seed", [0, 1, 6])
def test_a_boxy_room_is_matched_exactly_or_not_at_all(tmp_path, seed):
    site, none = boxy_site(seed), (0, 0, 1e-9)
    path = write_colmap(tmp_path, site)
    files.write_run(tmp_path, "1", similarity((0.3, 1, -0.4), (0, 0, 0)), 0.3, (tmp_path.name,))
    assert [matched(path, site, turn) for turn in (np.eye(4), AS_GLB, APPLIED)] == [""] * 3
    for matrix in (
        similarity(none, (0, 0, 0), 1.04),
        similarity(none, (0.3, 0, 0)),
        similarity((0, 0, 0.17), (0, 0, 0)),
        similarity((0, 0, -0.585), (0, 0, 0)),
        similarity((0.052, 0, 0), (0, 0, 0)),
        similarity(none, (0.15, 0.1, 0)) @ AS_GLB,
    ):
        assert in_the_files_space_with_doubt(path, moved(site.splats, matrix))
    assert in_the_files_space_with_doubt(path, boxy_site(seed + 1).splats)


def test_a_room_that_was_turned_about_its_own_middle_is_doubted(tmp_path):
    site, corner = boxy_site(0), np.array([7, 5, 1.0])
    path = write_colmap(tmp_path, site._replace(points=site.points + corner))
    assert in_the_files_space_with_doubt(path, moved(site.splats, AS_GLB) + corner)


def test_only_colours_tell_how_a_bare_room_was_turned(tmp_path):
    local = np.random.default_rng(0).uniform(-1, 1, (21_500, 3))
    local /= np.abs(local).max(axis=1, keepdims=True)
    colours, (points, splats) = 0.5 + 0.4 * local, np.split(local * (2.5, 2, 1.3), [1500])
    path = files.write_colmap_binary(tmp_path, files.site("room").views)
    files.write_points(tmp_path / "points3D.bin", points)
    assert in_the_files_space_with_doubt(path, moved(splats, APPLIED), colours[1500:])
    files.write_points(tmp_path / "points3D.bin", points, 255 * colours[:1500])
    for turn in (APPLIED, AS_GLB):
        found = match(cameras.read(path), Target(moved(splats, turn), np.zeros(3), False, colours[1500:]))
        assert np.array_equal(found.matrix, turn) and not found.doubt


@pytest.mark.parametrize("shape", [(0, 0, 0), (1, 0, 0), (1, 1, 0)])
def test_a_spot_a_line_or_a_plane_of_splats_proves_nothing(tmp_path, shape):
    site = boxy_site(0)
    assert in_the_files_space_with_doubt(write_colmap(tmp_path, site), site.splats * shape)
