import numpy as np
import pytest
from mathutils import Euler
from plyfile import PlyData, PlyElement

from support import reference
from support.blender import (
    CAMERA,
    Matrix,
    add_splats,
    api,
    assert_same_picture,
    assert_shows,
    bpy,
    import_file,
    module,
    select,
    snapshot,
)
from support.data import shared
from support.formats import skip_without_library
from support.nodes import instance_on
from support.scenes import ply_columns, random_splats, write_ply

SPLATS = random_splats(300)
TURNED = Matrix.LocRotScale((0.3, -0.2, 0.1), Euler((0.5, 1, 2)), (1.2, 1.2, 1.2))
MIRRORED = Matrix.LocRotScale((-0.3, 0.2, 0), Euler((2, 0, 1)), (-0.8, 0.8, 0.8))
ENDINGS = [".ply", ".compressed.ply", ".spz", ".glb", ".usdc", ".sog", "lod-meta.json"]


def export(path, **options):
    skip_without_library(path.name)
    assert bpy.ops.export_scene.splats(filepath=str(path), **options) == {"FINISHED"}
    return path


def reimport(path):
    bpy.ops.wm.read_homefile(use_empty=True)
    return import_file(path)


def world_positions(obj):
    bpy.context.view_layer.update()
    matrix = np.array(obj.matrix_world)
    return api.splats(obj).position @ matrix[:3, :3].T + matrix[:3, 3]


def rows_of(path):
    return PlyData.read(path, mmap=False)["vertex"].data


@pytest.mark.parametrize("ending", ENDINGS)
def test_importing_an_export_puts_everything_back(tmp_path, ending):
    low = random_splats(200, degree=1, seed=1)
    add_splats(random_splats(seed=2), name="Not selected")
    select(add_splats(SPLATS, TURNED), add_splats(low, MIRRORED))
    reimport(export(tmp_path / f"set{ending}"))
    if ending in (".ply", ".glb", ".usdc"):
        assert_shows((SPLATS, TURNED), (low, MIRRORED))
    else:  # these keep 4 to 8 bits of most values
        expected = reference.render([reference.Placed(SPLATS, TURNED), reference.Placed(low, MIRRORED)], *CAMERA)
        assert reference.psnr(api.render(*CAMERA), expected) > 38


@pytest.mark.parametrize("antialiased", [False, True])
@pytest.mark.parametrize(("size", "opacity", "stored"), [(0.5, 0.5, 1), (2.5, 1, 1), (0.5, 0.5, 3), (1, 4, 3)])
def test_an_export_looks_like_the_viewport(tmp_path, size, opacity, stored, antialiased):
    splats = random_splats(300)
    splats.opacity *= stored  # an edit can take it above 1
    obj = add_splats(splats, TURNED)
    obj.splat_layout.size, obj.splat_layout.opacity, obj.data.splat_layout.antialiased = size, opacity, antialiased
    shown = api.render(*CAMERA)
    reimport(export(tmp_path / "a.ply"))
    assert shown[..., 3].mean() > 0.005
    assert_same_picture(api.render(*CAMERA), shown)


def test_an_uneven_scale_is_baked_into_the_covariance(tmp_path):
    splats, matrix = random_splats(300, degree=0), TURNED @ Matrix.Diagonal((1.5, -0.5, 1, 1))
    add_splats(splats, matrix)
    reimport(export(tmp_path / "a.ply"))
    assert_shows((splats, matrix))


def test_instances_and_modifiers_are_exported(tmp_path):
    source = add_splats(SPLATS)
    array = source.modifiers.new("Array", "ARRAY")
    array.use_relative_offset, array.use_constant_offset, array.constant_offset_displace = False, True, (0, 0, 0.3)
    select(instance_on([(0.5, 0, 0), (-0.5, 0, 0)], source))
    reimport(export(tmp_path / "a.ply"))
    assert_shows(*((SPLATS, Matrix.Translation((x, 0, z))) for x in (0.5, -0.5) for z in (0, 0.3)))


@pytest.mark.parametrize("comments", [[], ["Vertical Axis: z"]])
def test_an_untouched_import_keeps_its_values(tmp_path, comments):
    source = write_ply(tmp_path / "in.ply", SPLATS, comments)
    matrix = import_file(source).matrix_world.copy()
    before, after = rows_of(source), rows_of(export(tmp_path / "out.ply"))
    for name in before.dtype.names:
        np.testing.assert_allclose(after[name], before[name], rtol=1e-5, atol=1e-6, err_msg=name)
    assert reimport(tmp_path / "out.ply").matrix_world == matrix


@pytest.mark.parametrize("ending", ENDINGS)
def test_the_antialiasing_flag_is_kept(tmp_path, ending):
    add_splats(SPLATS).data.splat_layout.antialiased = True
    assert reimport(export(tmp_path / f"a{ending}")).data.splat_layout.antialiased


def test_survey_tiles_line_up_and_export_restores_their_coordinates(tmp_path):
    site, tiles, surveyed = np.array([500_123.25, 5_400_321.5, 210.0]), [], []
    for index, shift in enumerate([(0, 0, 0), (103.5, -48.25, 2)]):
        surveyed.append(SPLATS.position + site + shift)
        columns = ply_columns(SPLATS) | dict(zip("xyz", surveyed[-1].T, strict=True))
        rows = np.rec.fromarrays(list(columns.values()), names=list(columns))
        PlyData([PlyElement.describe(rows, "vertex")], comments=["Vertical Axis: z"]).write(tmp_path / f"{index}.ply")
        tiles.append(import_file(tmp_path / f"{index}.ply"))
    first, second = map(world_positions, tiles)
    assert np.abs(first).max() < 100
    np.testing.assert_allclose(second - first, surveyed[1] - surveyed[0], atol=1e-5)

    bpy.ops.object.transform_apply()
    for chosen, expected in (([tiles[1]], surveyed[1]), (tiles, np.vstack(surveyed))):
        select(*chosen)
        rows = rows_of(export(tmp_path / "out.ply"))
        np.testing.assert_allclose(np.column_stack([rows[axis] for axis in "xyz"]), expected, rtol=0, atol=2e-5)
    np.testing.assert_allclose(
        world_positions(import_file(tmp_path / "out.ply")), np.vstack([first, second]), atol=2e-5
    )


def test_tiles_with_offset_comments_line_up_and_export_keeps_their_place(tmp_path):
    paths = [shared(f"reported/survey_comments_{name}.ply") for name in "ab"]
    tiles = [import_file(path) for path in paths]
    stored = [np.column_stack([rows_of(path)[axis] for axis in "xyz"]).astype(float) for path in paths]
    first, second = map(world_positions, tiles)
    np.testing.assert_allclose(second - first, stored[1] - stored[0] + (30, 0, 0), atol=1e-5)
    np.testing.assert_allclose(first - first[0], stored[0] - stored[0][0], atol=1e-5)

    select(tiles[1])
    rows = rows_of(export(tmp_path / "out.ply"))
    on_the_map = stored[1] + (500_030.25, 4_100_000.5, 20)
    np.testing.assert_allclose(np.column_stack([rows[axis] for axis in "xyz"]), on_the_map, rtol=0, atol=2e-5)
    np.testing.assert_allclose(world_positions(import_file(tmp_path / "out.ply")), second, atol=2e-5)


@pytest.mark.parametrize("name", ["set.glb", "set/lod-meta.json"])
def test_as_a_collection_exporter(tmp_path, name):
    skip_without_library(name)
    add_splats(random_splats(seed=2), name="Outside")
    bpy.context.scene.collection.children.link(bpy.data.collections.new("Set"))
    bpy.context.view_layer.active_layer_collection = bpy.context.view_layer.layer_collection.children["Set"]
    add_splats(SPLATS, TURNED).select_set(False)
    bpy.ops.collection.exporter_add(name="IO_FH_splats_export")
    bpy.context.collection.exporters[0].export_properties.filepath = str(tmp_path / name)
    bpy.ops.collection.export_all()
    reimport(tmp_path / name)
    if name.endswith(".glb"):
        assert_shows((SPLATS, TURNED))
    else:
        assert len(api.splats(bpy.context.object).position) == len(SPLATS)


def test_splats_with_nan_are_left_out(tmp_path):
    broken = random_splats(300)
    broken.scale[0] = np.nan
    add_splats(broken)
    assert len(rows_of(export(tmp_path / "a.ply"))) == 299


@pytest.mark.parametrize(("name", "cause"), [("a.obj", "must end in"), ("missing/a.ply", "cannot write")])
def test_a_bad_path_is_refused(tmp_path, name, cause):
    add_splats(SPLATS)
    with pytest.raises(RuntimeError, match=cause):
        export(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_an_empty_selection_is_refused(tmp_path):
    add_splats(SPLATS).select_set(False)
    with pytest.raises(RuntimeError, match="no splats"):
        export(tmp_path / "a.ply")


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_an_interrupted_export_leaves_the_existing_file_alone(tmp_path, ending, failure):
    skip_without_library(ending)
    formats, path = module("formats"), tmp_path / f"a{ending}"
    path.write_bytes(b"yesterday's work")
    steps = formats.write_in_steps(
        path, module("core.capture").Capture(SPLATS, formats.writer_for(path).up or (0, -1, 0))
    )
    next(steps)
    with pytest.raises((KeyboardInterrupt, formats.SplatFileError)):
        steps.throw(failure)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"yesterday's work", [path])


def test_disabled_objects_are_named():
    shown, disabled = add_splats(SPLATS), add_splats(SPLATS, name="Heavy")
    disabled.hide_viewport = True
    capture = module("core.steps").finish(
        module("features.files.exporting").merged(snapshot(), {shown, disabled}, None)
    )
    assert len(capture.splats) == 300 and "left out Heavy" in capture.notes[0]


def test_a_splat_file_comes_back_in_place(tmp_path):
    add_splats(SPLATS, TURNED).splat_layout.bands = 0
    shown = api.render(*CAMERA)
    reimport(export(tmp_path / "a.splat"))
    assert_same_picture(api.render(*CAMERA), shown, 38)


@pytest.mark.parametrize("bands", [0, 1])
def test_bands_give_the_picture_of_that_setting(tmp_path, bands):
    obj = add_splats(SPLATS, TURNED)
    export(tmp_path / "a.ply", bands=bands)
    assert api.splats(obj).sh.shape[1] == 16
    obj.splat_layout.bands = bands
    shown = api.render(*CAMERA)
    assert api.splats(reimport(tmp_path / "a.ply")).sh.shape[1] == (bands + 1) ** 2
    assert_same_picture(api.render(*CAMERA), shown)


def test_count_merges_across_objects_and_is_not_remembered(tmp_path):
    select(*(add_splats(SPLATS, Matrix.Translation((x, 0, 0))) for x in (0, 0.001)))
    shown = api.render(*CAMERA)
    assert len(rows_of(export(tmp_path / "half.ply", count=300, bands=3))) == 300
    assert [len(rows_of(export(tmp_path / "a.ply", **options))) for options in ({}, {"count": 601})] == [600, 600]
    reimport(tmp_path / "half.ply")
    assert_same_picture(api.render(*CAMERA), shown, 28)


def test_the_forecast_counts_crops_instances_and_columns(tmp_path):
    source = add_splats(SPLATS)
    source.data.attributes.new("label", "FLOAT_VECTOR", "POINT")
    api.add_crop(source, np.diag([0.5, 2, 2, 1]))
    select(*(objects := [source, instance_on([(3, 0, 0), (-3, 0, 0)], source)]))
    forecast = module("features.files.forecast").Forecast.of(snapshot(), objects)
    rows, writer = rows_of(export(tmp_path / "a.ply", bands=1)), module("formats").writer_for(tmp_path / "a.ply")
    assert 0 < len(rows) < 900
    size = float(f"{rows.nbytes:.2g}") / 1000
    assert forecast.lines(writer, 1, 0) == [f"{len(rows)} splats, 1 SH band", f"Expected size: {size:g} kB"]
    assert forecast.lines(writer, 4, 10) == ["10 splats, 3 SH bands", "Expected size: 2.6 kB"]
