"""What the numbers and comments in a PLY mean."""

import numpy as np
import pytest

from addon.core.sh import DC
from addon.formats import read
from support.scenes import ply_columns, random_splats

SITE = np.array([609_424.34, 5_678_598.16, 264.02])


@pytest.fixture
def splats():
    return random_splats(50, degree=1)


@pytest.fixture
def columns(splats):
    return {name: column.copy() for name, column in ply_columns(splats).items()}


@pytest.fixture
def load(ply_bytes, saved):
    return lambda columns, **options: read(saved(ply_bytes(columns, **options)))


@pytest.mark.parametrize("name", ["x", "opacity", "scale_2", "rot_1", "f_dc_0", "f_rest_8"])
def test_row_with_nan_is_dropped_and_counted(load, splats, columns, name):
    columns[name][[0, 7]] = np.nan
    capture = load(columns)
    np.testing.assert_array_equal(capture.splats.sh, np.delete(splats.sh, [0, 7], axis=0))
    assert capture.notes == ["dropped 2 splats with an invalid number or a zero rotation"]


@pytest.mark.parametrize("name", ["z", "rot_0", "f_dc_2", "f_rest_0"])
@pytest.mark.parametrize("value", [np.inf, -1e300])
def test_row_that_float32_cannot_hold_is_dropped(load, columns, name, value):
    columns[name] = columns[name].astype("f8")
    columns[name][3] = value
    assert len(load(columns).splats) == 49


def test_rotation_of_any_length_but_zero_is_normalised(load, splats, columns):
    for index in range(4):
        columns[f"rot_{index}"][:4] *= np.float32([0, 7, 1e30, 1e-30])
    np.testing.assert_allclose(load(columns).splats.rotation, splats.rotation[1:], atol=1e-7)


def test_infinite_logits_and_log_scales_are_valid(load, columns):
    columns["opacity"][:4] = columns["scale_0"][:4] = [np.inf, -np.inf, 1000, -1000]
    splats = load(columns).splats
    assert splats.opacity[:4].tolist() == [1, 0, 1, 0]
    assert splats.scale[:4, 0].tolist() == [1e9, 0, 1e9, 0]


def test_opacity_is_the_nearest_float32(load, columns):
    columns["opacity"] = np.linspace(-16, 16, 50, dtype="f4")
    odds = np.exp(columns["opacity"].astype(float))
    np.testing.assert_array_equal(load(columns).splats.opacity, np.float32(odds / (1 + odds)))


def test_two_scales_make_flat_splats(load, splats, columns):
    del columns["scale_2"]
    capture = load(columns)
    np.testing.assert_allclose(capture.splats.scale[:, :2], splats.scale[:, :2], rtol=1e-6)
    assert 0 < capture.splats.scale[:, 2].min() <= capture.splats.scale[:, 2].max() < 1e-5
    assert capture.notes == ["flat 2DGS splats"]


@pytest.mark.parametrize("unit", [1, 1e4])
def test_linear_opacity_leaves_scales_logarithmic(load, splats, unit):
    splats.scale *= unit
    columns = ply_columns(splats) | {"opacity_linear": splats.opacity}
    del columns["opacity"]
    capture = load(columns)
    np.testing.assert_array_equal(capture.splats.opacity, splats.opacity)
    np.testing.assert_allclose(capture.splats.scale, splats.scale, rtol=1e-6)
    assert capture.notes == ["linear opacity"]


@pytest.mark.parametrize(("kind", "white"), [("u1", 255), ("u2", 65535), ("f4", 1)])
@pytest.mark.parametrize("encoding", ["binary_big_endian", "ascii"])
def test_rgb_stands_in_for_the_dc_term(load, splats, columns, kind, white, encoding):
    columns |= {name: np.full(50, white * k / 5, kind) for name, k in [("red", 5), ("green", 1), ("blue", 0)]}
    np.testing.assert_array_equal(load(columns, encoding=encoding).splats.sh, splats.sh)
    capture = load({name: c for name, c in columns.items() if not name.startswith("f_")}, encoding=encoding)
    assert np.abs(0.5 + DC * capture.splats.sh[:, 0] - [1, 0.2, 0]).max() < 1e-6
    assert capture.notes == ["RGB colours"]


def test_activated_values_are_recognised_despite_an_unusable_row(load, splats, columns):
    columns |= {f"scale_{axis}": splats.scale[:, axis] for axis in range(3)} | {"opacity": splats.opacity}
    for column in columns.values():
        column[0] = 0
    capture = load(columns)
    np.testing.assert_array_equal(capture.splats.scale, splats.scale[1:])
    np.testing.assert_array_equal(capture.splats.opacity, splats.opacity[1:])
    assert "scales and opacities already activated" in capture.notes


@pytest.mark.parametrize(("name", "value"), [("scale_1", -0.1), ("scale_2", 0), ("opacity", 1.1), ("opacity", -0.1)])
def test_one_late_value_shows_that_a_file_is_not_activated(load, name, value):
    columns = ply_columns(random_splats(20_000, degree=0))
    for key in ["scale_0", "scale_1", "scale_2", "opacity"]:
        columns[key][:] = 0.5
    columns[name][-1] = value
    np.testing.assert_allclose(load(columns).splats.scale[0], np.exp(0.5), rtol=1e-6)


@pytest.mark.parametrize(
    ("value", "up"),
    [
        ("z", (0, 0, 1)),
        ("Y", (0, -1, 0)),
        ("x", (1, 0, 0)),
        ("0 3 -4", (0, 0.6, -0.8)),
        ("[0, 3, -4]", (0, 0.6, -0.8)),
        ("0 0 0", (0, -1, 0)),
        ("nan 0 1", (0, -1, 0)),
        ("sideways", (0, -1, 0)),
    ],
)
def test_up_axis(load, columns, value, up):
    assert load(columns, comments=[f"Vertical Axis: {value}"]).up == pytest.approx(up)


@pytest.mark.parametrize(
    ("comment", "antialiased"),
    [
        ("SplatRenderMode: mip", True),
        ("postshot.anti_aliasing=1", True),
        ("antialiased 1", True),
        ("antialiased 0", False),
        ("SplatRenderMode: default", False),
        ("postshot.anti_aliasing=0", False),
    ],
)
def test_antialiasing(load, columns, comment, antialiased):
    assert load(columns, comments=[comment]).antialiased is antialiased


@pytest.mark.parametrize("encoding", ["binary_little_endian", "ascii"])
def test_survey_coordinates_keep_their_precision(ply_bytes, saved, splats, columns, encoding):
    position = splats.position + SITE
    columns |= dict(zip("xyz", position.T.copy(), strict=True))
    for column in columns.values():
        column[:30] = 0  # most of the file, and none of it usable
    content = ply_bytes(columns, encoding)
    capture = read(saved(content.replace(b"double", b"float") if encoding == "ascii" else content))
    assert np.abs(capture.splats.position + np.array(capture.offset) - position[30:]).max() < 2e-7
    assert all(value.is_integer() for value in capture.offset)
    assert capture.notes[0].startswith("survey coordinates recentred")


@pytest.mark.parametrize(("unit", "shift", "sky"), [(1, 0, 1e7), (1, 900, 0), (1e5, 2e5, 0)])
def test_ordinary_coordinates_stay_as_they_are(load, splats, unit, shift, sky):
    splats.position[:] = splats.position * unit + shift
    splats.position[:10] += sky
    capture = load(ply_columns(splats))
    assert capture.offset == (0, 0, 0)
    np.testing.assert_array_equal(capture.splats.position, splats.position)


@pytest.mark.parametrize(("opaque", "kind"), [(100, "f4"), (255, "f4"), (255, "i4"), (65535, "u2")])
def test_opacities_that_count_up_to_more_than_one(load, columns, opaque, kind):
    columns["opacity"] = np.linspace(0, opaque, 50).astype(kind)
    capture = load(columns)
    np.testing.assert_allclose(capture.splats.opacity, columns["opacity"] / opaque, rtol=1e-6)
    assert capture.notes == [f"opacities from 0 to {opaque}"]


@pytest.mark.parametrize("logits", [np.linspace(0, 40, 50), np.full(50, 100), np.r_[np.linspace(1, 9, 49), 200]])
def test_large_logits_stay_logits(load, columns, logits):
    assert load(columns | {"opacity": logits.astype("f4")}).splats.opacity.min() >= 0.5


@pytest.mark.parametrize(
    "comments",
    [
        ["offsetx 500000,25", "offsety -4100000,5", "offsetz 20"],
        ["offsetx 500.000,25", "offsety -4,100,000.5", "offsetz 2,0e1"],
        ["Offset to add: 500000,25 -4100000,5 20", "Vertical axis: 0,0 0,0 1,0"],
    ],
)
def test_numbers_as_other_locales_write_them(load, columns, comments):
    capture = load(columns, comments=comments)
    assert (capture.offset, capture.up, capture.comments) == ((500000.25, -4100000.5, 20), (0, 0, 1), [])


def test_an_offset_that_is_no_number_is_named(load, columns):
    capture = load(columns, comments=["offsetx 5,0,1", "offsety 3"])
    assert capture.offset == (0, 0, 0) and "offset" in capture.notes[0]
