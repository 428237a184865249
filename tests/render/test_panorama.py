"""All around a point, from faces."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import reference
from support.blender import add_splats, api, module, session, snapshot
from support.scenes import look_at, perspective, random_splats, room, sky, specks

SIZE = 256, 128
EYE = np.array([0.4, -0.3, 1.2])


def directions_of(size):
    """Blender's Environment Texture."""
    u, v = np.meshgrid(*((np.arange(side) + 0.5) / side for side in size))
    longitude, latitude = np.pi * (1 - 2 * u), np.pi * (0.5 - v)
    return np.dstack([np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)])


def test_specks_lie_where_an_environment_texture_reads_them():
    places = np.random.default_rng(0).normal(size=(30, 3))
    places = np.vstack([np.eye(3), -np.eye(3), places / np.linalg.norm(places, axis=1, keepdims=True)])
    add_splats(specks(EYE + 3 * places, size=0.04))
    picture, directions = api.panorama(EYE, (512, 256)), directions_of((512, 256))
    assert picture.shape == (256, 512, 4) and picture.dtype == np.float32
    weights = picture[..., 3] * np.hypot(*directions.T[:2]).T
    for place in places:
        middle = (weights * (directions @ place > np.cos(0.05))).ravel() @ directions.reshape(-1, 3)
        assert np.linalg.norm(middle / np.linalg.norm(middle) - place) < 0.1 * 2 * np.pi / 512


def test_it_looks_like_a_pinhole_view_and_is_as_sharp():
    add_splats(random_splats(3000, size=0.04))
    eye, size = np.array([-10.0, 0, 0]), (80, 80)
    pinhole = api.render(look_at(eye), perspective(size, np.degrees(2 * np.arctan(40 * np.pi / 512))), size)
    middle = api.panorama(eye, (1024, 512))[216:296, 472:552]
    assert reference.psnr(middle, pinhole) > 30
    assert np.diff(middle, axis=1).std() == pytest.approx(np.diff(pinhole, axis=1).std(), rel=0.1)


def test_large_splats_near_the_eye_leave_no_seam(monkeypatch):
    add_splats(room(8))
    add_splats(sky(40, 0.8, 0.25, opacity=0.5), np.linalg.inv(look_at(EYE)))

    def steepest():
        picture = api.panorama(EYE, (1024, 512))
        return max(np.abs(np.diff(picture, axis=0)).max(), np.abs(picture - np.roll(picture, 1, axis=1)).max())

    faded = steepest()
    monkeypatch.setattr(module("render.faces"), "_FADE", 1e-4)
    assert faded < 0.03 and steepest() > 0.15


def test_large_splats_beside_the_eye_do_not_smear():
    walls = room(16)
    walls.sh[:, 0] = np.where(walls.position[:, 2:] < 0.01, -1, 1) / (2 * 0.28209479)
    add_splats(walls)
    assert api.panorama(EYE, SIZE)[:64, :, :3].min() > 0.8  # the black floor stays below the horizon


@pytest.mark.back_end
def test_a_depth_along_the_rays_cuts_to_the_pixel():
    add_splats(sky(6000, 2, 0.04))
    faces, frames = module("render.panorama"), module("render.renderer")
    panorama, whole = faces.Panorama(faces.around, SIZE), api.panorama((0, 0, 0), SIZE)

    def drawn(depth, as_depth=False):
        def draw(camera, occluders):
            frame = frames.Frame([], camera, occluders, "AUTO", as_depth)
            return session().drawing.picture_of(snapshot(), frame, module("render.detail").FULL).read()

        return module("core.steps").finish(panorama.gathered(np.eye(4), draw, depth))

    rows, columns = np.indices(SIZE[::-1])
    is_hidden, is_far_from_poles = (rows // 13 + columns // 17) % 2 == 0, abs(rows - 64) < 21
    cut = drawn(np.where(is_hidden, 1.5, 2.6).astype(np.float32))
    wrong = np.abs(cut[..., 3] - whole[..., 3] * ~is_hidden) > 0.2
    assert wrong[is_far_from_poles].mean() < 0.001 and wrong.mean() < 0.02
    depths = drawn(None, as_depth=True)[whole[..., 3] > 0.9]
    assert np.median(np.abs(depths[:, 0] / depths[:, 3] - 2)) < 0.04


@given(st.integers(0, 99), st.booleans())
def test_the_shares_add_up(seed, is_sliced):
    random, faces = np.random.default_rng(seed), module("render.faces")
    layout = faces.Slices(np.zeros_like, random.uniform(0, 1.5, 2)) if is_sliced else faces.Dodecahedron()
    directions = random.normal(size=(3, 1)) + random.normal(0, 0.2, (3, 50))
    directions /= np.linalg.norm(directions, axis=0)
    directions[:, 0] = 0
    near = layout.near(directions)
    assert np.allclose(sum(layout.share(directions, face, near) for face in near), np.arange(50) > 0, atol=1e-5)


@pytest.mark.parametrize("size", [(1, 1), (3, 300), (300, 2)])
def test_any_shape_is_filled(size):
    assert not api.panorama(EYE, size).any()
    add_splats(room(8))
    assert api.panorama(EYE, size)[..., 3].min() > 0.5


@pytest.mark.parametrize("location, size", [((0, 0), SIZE), ((0, 0, np.nan), SIZE), (EYE, (0, 5)), (EYE, (20000, 5))])
def test_bad_arguments_are_refused(location, size):
    with pytest.raises(ValueError, match="must be"):
        api.panorama(location, size)
