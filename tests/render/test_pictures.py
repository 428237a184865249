"""Generated scenes against the reference renderer."""

from dataclasses import replace

import numpy as np
import pytest

from support import reference
from support.blender import CAMERA, SIZE, add_splats, api, assert_same_picture, assert_shows, bpy
from support.scenes import look_at, orthographic, perspective, random_splats

pytestmark = pytest.mark.back_end

HERE = np.eye(4)
each_raster = pytest.mark.parametrize("raster", ["QUADS", "TILES"])


def shifted(projection):
    projection[:2, 2] = 0.4, -0.25
    return projection


CAMERAS = {
    "outside": CAMERA,
    "inside": (look_at((0.2, -0.1, 0.1), (1, 1, 0)), perspective(SIZE, fov=90), SIZE),
    "orthographic": (look_at((0.1, 0.2, 0.1)), orthographic(SIZE), SIZE),
    "lens shift": (CAMERA[0], shifted(perspective(SIZE)), SIZE),
    "clipped": (CAMERA[0], perspective(SIZE, near=4.0, far=4.5), SIZE),
    "odd size": (CAMERA[0], perspective((131, 77)), (131, 77)),
}


@pytest.mark.parametrize("sort", ["GPU", "NUMPY"])
@each_raster
@pytest.mark.parametrize("camera", CAMERAS)
def test_cameras(camera, sort, raster):
    splats = random_splats()
    add_splats(splats)
    assert_shows((splats, HERE), camera=CAMERAS[camera], sort=sort, raster=raster)


@pytest.mark.parametrize("degree", range(5))
def test_every_sh_degree(degree):
    splats = random_splats(degree=degree)
    splats.sh[:, 1:] *= 3
    add_splats(splats)
    assert_shows((splats, HERE))


@each_raster
@pytest.mark.parametrize("camera", ["outside", "orthographic", "inside"])
def test_opaque_geometry_cuts_through_splats(camera, raster):
    splats = random_splats(size=0.1)
    splats.scale[::2, 0] *= 0.01
    add_splats(splats)
    middle = max(-CAMERAS[camera][0][2, 3], 0.2)
    depth = np.linspace(middle - 0.6, middle + 0.6, SIZE[1])[:, None].repeat(SIZE[0], axis=1)
    depth[:, 110:], depth[:37], depth[:, ::7] = np.inf, np.inf, np.inf
    assert_shows((splats, HERE), camera=CAMERAS[camera], depth=depth, raster=raster)


@each_raster
def test_a_plane_through_a_splats_centre_hides_half_of_it(raster):
    splat = random_splats(1, degree=0)
    splat.position[:], splat.scale[:], splat.opacity[:] = 0, 0.3, 0.8
    add_splats(splat)
    camera = look_at((0, -3, 0)), orthographic((101, 101)), (101, 101)
    alphas = [
        api.render(*camera, depth=np.full((101, 101), at), raster=raster)[50, 50, 3] for at in (1, 2.7, 3, 3.3, 5)
    ]
    assert alphas == pytest.approx([0, 0.8 * 0.1587, 0.4, 0.8 * 0.8413, 0.8], abs=0.004)


@each_raster
@pytest.mark.parametrize("focus", [0.7, 4, np.inf])
@pytest.mark.parametrize("camera", ["outside", "orthographic", "inside"])
def test_a_lens_blurs_what_is_out_of_focus_also_where_a_mesh_cuts_it(camera, focus, raster):
    splats = random_splats(3000, size=0.02)
    add_splats(splats)
    depth = np.full(SIZE[::-1], np.inf)
    depth[:70] = max(-CAMERAS[camera][0][2, 3], 0.3)
    assert_shows((splats, HERE), camera=CAMERAS[camera], depth=depth, raster=raster, aperture=0.15, focus=focus)


@each_raster
def test_extreme_splats(raster):
    splats = random_splats(60)
    splats.scale[:10] = 30, 1e-4, 1e-4  # needles far longer than the picture
    splats.scale[10:20, 2] = 0
    splats.scale[20:25] = 0
    splats.scale[25], splats.opacity[25] = 5000, 0.2
    splats.opacity[26:30] = 0, 1, 1 / 256, 1 / 254
    splats.sh[30:35, 0], splats.opacity[30:35] = 30, 0.05  # far brighter than white
    add_splats(splats)
    assert_shows((splats, HERE), raster=raster)


def test_splats_with_nan_spoil_nothing_else():
    splats = random_splats()
    splats.position[0], splats.opacity[1], splats.position[2] = np.nan, np.nan, np.inf
    splats.scale[3], splats.rotation[4], splats.sh[5, 0], splats.sh[6, 7] = np.nan, np.nan, np.nan, np.inf
    add_splats(splats)
    assert_shows((splats[7:], HERE))


def test_antialiased_captures_fade_their_small_splats():
    splats = random_splats(3000, size=0.008)
    add_splats(splats).data.splat_layout.antialiased = True
    assert_shows((splats, HERE, True))


def test_an_empty_scene_gives_a_transparent_picture():
    picture = api.render(*CAMERA)
    assert (picture.shape, picture.dtype, picture.any()) == ((150, 200, 4), np.float32, False)


@pytest.mark.parametrize("bands", range(3))
def test_size_opacity_and_bands(bands):
    splats = random_splats()
    shown = add_splats(splats).splat_layout
    api.render(*CAMERA)
    shown.size, shown.opacity, shown.bands = 0.6, 0.5, bands
    sh = splats.sh[:, : (bands + 1) ** 2]
    assert_shows((replace(splats, scale=splats.scale * 0.6, opacity=splats.opacity * 0.5, sh=sh), HERE))


def one_splat_as(display):
    splat = random_splats(1, degree=0)
    splat.position[:], splat.scale[:], splat.rotation[:], splat.sh[:] = 0, (0.4, 0.1, 0.2), (1, 0, 0, 0), (1, 0, -1)
    add_splats(splat).splat_layout.display = display
    return api.render(look_at((0, -3, 0)), orthographic((101, 101), height=2.02), (101, 101))  # 50 pixels a unit


def test_points_are_small_opaque_dots_in_the_splats_colour():
    picture = one_splat_as("POINTS")
    np.testing.assert_allclose(picture[50, 50], [0.774, 0.495, 0.216, 0.99], atol=0.005)
    assert 4 <= np.count_nonzero(picture[..., 3] > 0.4) <= 9


def test_rings_outline_the_ellipse_at_two_standard_deviations():
    alpha = one_splat_as("RINGS")[..., 3]
    assert np.flatnonzero(alpha[50] > 0.1).tolist() == [10, 90]
    assert np.flatnonzero(alpha[:, 50] > 0.1).tolist() == [30, 70]


def test_it_takes_blenders_own_matrices():
    splats = random_splats()
    add_splats(splats)
    bpy.ops.object.camera_add(location=(0, -4, 0), rotation=(np.pi / 2, 0, 0))
    camera = bpy.context.object
    projection = camera.calc_matrix_camera(bpy.context.evaluated_depsgraph_get(), x=SIZE[0], y=SIZE[1])
    view = camera.matrix_world.inverted()
    expected = reference.render([reference.Placed(splats, HERE)], view, projection, SIZE)
    assert_same_picture(api.render(view, projection, SIZE), expected)


@pytest.mark.parametrize(
    "wrong",
    [
        {"view": np.eye(3)},
        {"size": (0, 5)},
        {"size": (10**6, 5)},
        {"sort": "FAST"},
        {"depth": np.ones(SIZE)},
        {"raster": "RAYS"},
        {"aperture": -1},
        {"aperture": np.nan},
        {"focus": 0, "aperture": 1},
    ],
)
def test_a_wrong_argument_is_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        api.render(**dict(zip(["view", "projection", "size"], CAMERA, strict=True)) | wrong)
