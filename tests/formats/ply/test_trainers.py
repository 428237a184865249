"""PLY files of particular trainers and tools give the splats that those draw."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.core.capture import Capture
from addon.core.quaternions import to_matrices
from addon.core.sh import DC
from addon.formats import SplatFileError, read, write
from support.formats import assert_same
from support.scenes import ply_columns, random_splats

SCALES = ["scale_0", "scale_1", "scale_2"]


@pytest.fixture(scope="session")
def load(ply_bytes, saved):
    return lambda columns, **options: read(saved(ply_bytes(columns, **options)))


def numbered(prefix, values):
    return {f"{prefix}_{index}": column for index, column in enumerate(values.T)}


def without(columns, *prefixes):
    return {name: column for name, column in columns.items() if not name.startswith(prefixes)}


def assert_survives_an_export(capture, folder):
    write(folder / "again.ply", capture)
    again = read(folder / "again.ply")
    assert_same(again.splats, capture.splats, 1e-6)
    assert again.antialiased == capture.antialiased and not again.splats.extras


@pytest.mark.parametrize("axes", [3, 2])
def test_mip_filter_widens_and_dims_once(load, tmp_path, axes):
    splats, width = random_splats(50, 1), np.linspace(0, 0.1, 50, dtype="f4")
    capture = load(without(ply_columns(splats), *SCALES[axes:]) | {"filter_3D": width})
    before = splats.scale[:, :axes].astype(float) ** 2
    after = before + width[:, None] ** 2
    np.testing.assert_allclose(capture.splats.scale[:, :axes], np.sqrt(after), rtol=1e-5)
    np.testing.assert_allclose(capture.splats.opacity, splats.opacity * np.sqrt(before.prod(1) / after.prod(1)), 1e-5)
    assert capture.antialiased and (axes == 3 or capture.splats.scale[:, 2].max() < 1e-5)
    assert_survives_an_export(capture, tmp_path)


def test_users_own_columns_are_not_applied(tmp_path):
    splats = random_splats(50, 0)
    splats.extras = {name: np.ones(50, "f4") for name in ("filter_3D", "t", "duration", "scalar_label", "Opacity")}
    write(tmp_path / "own.ply", Capture(splats))
    found = read(tmp_path / "own.ply").splats
    assert_same(found, splats, 1e-6)
    assert found.extras.keys() == splats.extras.keys()


@given(st.booleans(), st.booleans(), st.integers(0, 999), st.sampled_from([0.01, 1, 30]), st.sampled_from([1, 100]))
def test_scales_and_opacities_are_activated_separately(load, sizes, opacities, seed, unit, spread):
    splats = random_splats(200, 0, seed, size=0.03 * unit)
    splats.position *= unit * spread
    columns = ply_columns(splats)
    columns |= (numbered("scale", splats.scale) if sizes else {}) | ({"opacity": splats.opacity} if opacities else {})
    assert_same(load(columns).splats, splats, 1e-6, 1e-5)


def test_sizes_may_be_zero_or_in_millimetres(load):
    splats = random_splats(200, 0, size=30)
    splats.position *= 1000
    splats.scale[::2, 2] = 0
    columns = ply_columns(replace(splats, scale=splats.scale + 1)) | numbered("scale", splats.scale)
    assert_same(load(columns).splats, splats, 1e-6)


@given(st.integers(0, 999), st.sampled_from([1, 2, 10, 40, 500]), st.sampled_from([300, 1e4]))
def test_large_splats_of_a_survey_stay_logarithmic(load, seed, count, unit):
    splats = random_splats(count, 0, seed, size=0.06 * unit)
    splats.position *= unit
    splats.opacity[0] = 0.9
    assert_same(load(ply_columns(splats)).splats, splats, 1e-6, 1e-5)


@pytest.mark.parametrize(("logits", "is_noted"), [(-20, False), (0, False), (1, True), (np.linspace(0.5, 1, 50), True)])
def test_opacities_in_doubt_stay_logits(load, logits, is_noted):
    capture = load(ply_columns(random_splats(50, 0)) | {"opacity": np.full(50, logits, "f4")})
    np.testing.assert_allclose(capture.splats.opacity, 1 / (1 + np.exp(-np.float64(logits))), rtol=1e-6)
    assert any("may be activated" in note for note in capture.notes) == is_noted


def test_opacity_as_a_byte(load):
    capture = load(ply_columns(random_splats(3, 0)) | {"opacity": np.uint8([0, 51, 255])})
    np.testing.assert_allclose(capture.splats.opacity, [0, 0.2, 1])


@pytest.mark.parametrize("name", ["scale", "scale_0"])
@pytest.mark.parametrize("dropped", [(), ("rot_",)])
def test_one_scale_serves_all_axes(load, name, dropped):
    splats = random_splats(50, 1)
    splats.scale[:] = splats.scale[:, :1]
    if dropped:
        splats.rotation[:] = 1, 0, 0, 0
    columns = ply_columns(splats)
    assert_same(load(without(columns, "scale", *dropped) | {name: columns["scale_0"]}).splats, splats, 1e-6)


@pytest.mark.parametrize("spell", ["scalar_{}".format, "scalar_scal_{}".format, lambda name: f"Scalar_{name.title()}"])
@pytest.mark.parametrize("encoding", ["binary_big_endian", "ascii"])
def test_cloudcompare_prefix(load, spell, encoding):
    splats = random_splats(50, 1)
    columns = {name if name in "xyz" else spell(name): column for name, column in ply_columns(splats).items()}
    columns |= {name: np.zeros(50, "u1") for name in ("red", "green", "blue", "scalar_Label")}
    found = load(columns, encoding=encoding).splats
    assert_same(found, splats, 1e-6)
    assert list(found.extras) == ["red", "green", "blue", "Label"]


def test_cloudcompare_point_cloud_is_still_named(load):
    with pytest.raises(SplatFileError, match="point cloud"):
        load({name: np.zeros(3, "f4") for name in ("x", "y", "z", "scalar_Intensity")})


@pytest.mark.parametrize("ending", [".ply", ".compressed.ply"])
def test_comment_marks_flat_splats(tmp_path, ending):
    path = tmp_path / f"flat{ending}"
    write(path, Capture(random_splats(50, 0), antialiased=True))
    full = read(path).splats
    path.write_bytes(path.read_bytes().replace(b"Mode: mip", b"Mode: 2dgs"))
    capture = read(path)
    np.testing.assert_array_equal(capture.splats.scale[:, :2], full.scale[:, :2])
    assert capture.splats.scale[:, 2].max() < 1e-5 and capture.notes == ["flat 2DGS splats"]


@pytest.mark.parametrize(
    ("comments", "up", "is_stated"),
    [
        ([], (0, -1, 0), False),
        (["Vertical axis: y"], (0, -1, 0), True),
        (["Vertical axis: sideways"], (0, -1, 0), False),
        (["offsetx 500000.25", "offsety 0", "offsetz 0"], (0, 0, 1), True),
        (["offsetx 0.0000", "scalex 1.0000", "source K1", "epsg 0"], (0, 0, 1), False),
    ],
)
def test_whether_the_axis_is_stated(load, comments, up, is_stated):
    capture = load(ply_columns(random_splats(5, 0)), comments=comments)
    assert (capture.up, capture.states_up) == (up, is_stated)


def test_scanners_shift_is_named(load):
    assert "shift" in load(ply_columns(random_splats(5, 0)), comments=["shiftx 3"]).notes[0]


class TestMoments:
    COUNT = 300
    random = np.random.default_rng(1)
    centre, life = random.uniform(0, 1, COUNT), random.uniform(0.05, 0.2, COUNT)
    terms, spin = random.normal(0, 0.5, (COUNT, 9)), random.normal(0, 1, (COUNT, 4))
    age = (0.5 - centre)[:, None]

    def assert_moment(self, capture, wanted, folder):
        seen = wanted.opacity >= 1 / 255
        assert 0 < seen.sum() < self.COUNT
        assert_same(capture.splats, wanted[seen], 1e-5)
        assert "one moment" in capture.notes[-1] and "0.5" in capture.notes[-1]
        assert_survives_an_export(capture, folder)

    @pytest.mark.parametrize("has_plain_colours", [True, False])
    def test_spacetime_gaussians(self, load, tmp_path, has_plain_colours):
        splats, age = random_splats(self.COUNT, 0), self.age
        columns = ply_columns(splats) | {"trbf_center": self.centre, "trbf_scale": np.log(self.life)}
        columns |= numbered("motion", self.terms) | numbered("omega", self.spin) | numbered("rot", 2 * splats.rotation)
        if has_plain_colours:
            columns |= numbered("f_dc", 0.5 + DC * splats.sh[:, 0])
        splats.position = (
            splats.position + self.terms[:, :3] * age + self.terms[:, 3:6] * age**2 + self.terms[:, 6:] * age**3
        )
        rotation = 2 * splats.rotation + self.spin * age
        splats.rotation[:] = rotation / np.linalg.norm(rotation, axis=1, keepdims=True)
        splats.opacity *= np.exp(-((age[:, 0] / self.life) ** 2))
        self.assert_moment(load(columns), splats, tmp_path)

    @pytest.mark.parametrize("stored", [np.log, np.positive])
    def test_free_time(self, load, tmp_path, stored):
        splats = random_splats(self.COUNT, 1)
        columns = ply_columns(splats) | {"t": self.centre, "t_scale": stored(self.life)}
        splats.position = splats.position + self.terms[:, :3] * self.age
        splats.opacity *= np.exp(-0.5 * (self.age[:, 0] / self.life) ** 2)
        self.assert_moment(load(columns | numbered("motion", self.terms[:, :3])), splats, tmp_path)

    def test_slice_has_the_density_of_the_4d_gaussian(self, load):
        splats = random_splats(40, 0, size=0.5)
        life, right = self.life[:40] + 1, self.spin[:40] / np.linalg.norm(self.spin[:40], axis=1, keepdims=True)
        timed = {"t": np.linspace(0.4, 0.6, 40), "scale_t": np.log(life)}
        found = load(ply_columns(splats) | timed | numbered("rot_r", right)).splats

        def product(a, b):
            return np.column_stack(
                [
                    a[:, 0] * b[:, 0] - (a[:, 1:] * b[:, 1:]).sum(1),
                    a[:, :1] * b[:, 1:] + b[:, :1] * a[:, 1:] + np.cross(a[:, 1:], b[:, 1:]),
                ]
            )

        # The trainer turns (t, z, y, x) by left * v * conjugate(right). This undoes that.
        point = splats.position + self.terms[:40, :3] / 4
        away = np.column_stack([point - splats.position, 0.5 - timed["t"]])[:, ::-1]
        local = product(product(splats.rotation * [1, -1, -1, -1], away), right)[:, ::-1]
        wanted = splats.opacity * np.exp(-0.5 * ((local / np.column_stack([splats.scale, life])) ** 2).sum(1))
        local = np.einsum("nij,ni->nj", to_matrices(found.rotation), point - found.position) / found.scale
        np.testing.assert_allclose(found.opacity * np.exp(-0.5 * (local**2).sum(1)), wanted, rtol=1e-3)

    def test_clip_that_does_not_reach_one_half(self, load):
        timed = {"t": 100 + self.centre, "t_scale": np.log(self.life)} | numbered("motion", self.terms[:, :3])
        capture = load(ply_columns(random_splats(self.COUNT, 0)) | timed)
        assert self.COUNT / 2 < len(capture.splats) < self.COUNT and "at time 100." in capture.notes[-1]

    @pytest.mark.parametrize("names", [("time", "duration", "vx"), ("t", "scale_t"), ("trbf_center", "trbf_scale")])
    def test_unknown_rules_are_named(self, load, names):
        with pytest.raises(SplatFileError, match=f"4D capture.*{names[1]}.*not known"):
            load(ply_columns(random_splats(self.COUNT, 0)) | dict.fromkeys(names, self.life))

    def test_time_stamp_alone_is_an_extra_column(self, load):
        found = load(ply_columns(random_splats(self.COUNT, 0)) | {"time": self.centre}).splats
        assert len(found) == self.COUNT and list(found.extras) == ["time"]

    @given(st.sampled_from(["t", "scale_t", "rot_r_0", "rot_0", "scale_1"]), st.floats(width=32))
    def test_any_value_leaves_finite_splats(self, load, name, value):
        timed = {"t": self.centre, "scale_t": np.log(self.life)} | numbered("rot_r", self.spin)
        columns = {key: column.copy() for key, column in (ply_columns(random_splats(self.COUNT, 0)) | timed).items()}
        columns[name][::3] = value
        assert load(columns).splats.finite_rows().all()
