"""The self-check, and each step down, with shaders that are really broken."""

import gpu
import numpy as np
import pytest

from support import faults, reference, shots
from support.blender import CAMERA, add_splats, api, assert_same_picture, assert_shows, bpy, module, session, work_done
from support.scenes import random_splats

pytestmark = pytest.mark.back_end

HERE = np.eye(4)
Part = module("render.routes").Part
NONSENSE = "void main()", "nonsense main()"
UNSORTED = "sort/scatter.glsl", "]++), batch", "]), batch"


@pytest.fixture
def rewrite():
    undo = []
    yield lambda *change: undo.append(faults.rewrite_shader(module, *change))
    for change in reversed(undo):
        faults.rewrite_shader(module, *change)


@pytest.fixture
def splats():
    splats = random_splats()
    add_splats(splats)
    return splats


@pytest.fixture
def checks(monkeypatch):
    """A list that grows each time that the self-check runs."""
    runs, real = [], module("render.checks.self_check").broken_parts
    monkeypatch.setattr(
        module("render.checks.self_check"), "broken_parts", lambda device: runs.append(1) or real(device)
    )
    return runs


def assert_only_broken(*parts):
    assert session().drawing.renderer.broken == set(parts)
    assert api.self_check() == [part.sentence for part in parts]


def test_all_is_well_and_nothing_of_the_scene_is_touched(splats):
    before = work_done(), len(bpy.data.objects)
    assert api.self_check() == []
    assert (work_done(), len(bpy.data.objects)) == before


def test_the_known_answer_is_the_reference_renderers():
    known = module("render.checks.known_scene")
    placed = [reference.Placed(*capture) for capture in known.captures()]
    picture = reference.render(placed, known.CAMERA.view, known.CAMERA.projection, known.SIZE, known.walls()[::-1])
    assert np.rint(known.block_means(picture[::-1])).tolist() == known.ANSWER.tolist()


@pytest.mark.parametrize(
    "change",
    [
        UNSORTED,
        ("sort/count.glsl", *NONSENSE),
        ("sort/scan.glsl", "sum += ", "sum = "),
        ("sort/scanned.glsl", "cell(run / uint(fan_out))", "ivec2(0)"),
    ],
    ids=lambda change: change[0],
)
def test_numpy_stands_in_for_the_gpu_sort(splats, rewrite, change, capfd):
    rewrite(*change)
    before = work_done()
    for _ in range(2):
        assert_shows((splats, HERE), sort="GPU")
    assert not (work_done() - before)["radix_sort"]
    assert capfd.readouterr().out.count(Part.SORT.sentence) == 1
    assert_only_broken(Part.SORT)


@pytest.mark.parametrize(
    "change",
    [
        ("tiles/blend.glsl", *NONSENSE),
        ("tiles/blend.glsl", "pixels[i].a * vec4(behind.rgb, -behind.a)", "0.0 * behind"),
        ("tiles/turns.glsl", "ratio *= bends.z;", ""),
        ("tiles/turns.glsl", "found != 0u ? depth : 0.0", "1.0"),
        ("tiles/list.glsl", "meets_wall ?", "false ?"),
        ("tiles/index.glsl", "<< turn;", "<< 0u;"),
    ],
    ids=lambda change: change[2] or change[0],
)
def test_quads_stand_in_for_tiles(splats, rewrite, change):
    rewrite(*change)
    assert_shows((splats, HERE), depth=np.full(CAMERA[2][::-1], 4.2), raster="TILES")
    assert_only_broken(Part.TILES)


@pytest.mark.parametrize(
    "change",
    [("canvas/seal.glsl", "> opaque", "> 0.9"), ("canvas/horizon.glsl", "is_open ? wall : -FAR", "-FAR")],
    ids=lambda change: change[0],
)
def test_quads_draw_everything_where_skipping_fails(splats, rewrite, change):
    rewrite(*change)
    assert_shows((splats, HERE), depth=np.full(CAMERA[2][::-1], 4.2))
    assert_only_broken(Part.SKIPPING)


@pytest.mark.parametrize(
    "change",
    [
        ("store/merge.glsl", "colour *= share;", "colour *= 0.0;"),
        ("store/merge.glsl", "sh[word] *= share;", "sh[word] *= 0.0;"),
        ("canvas/enlarge.glsl", "= uv * vec2", "= 0.5 * uv * vec2"),
    ],
    ids=lambda change: change[2],
)
def test_a_moving_view_draws_every_splat_where_merging_fails(rewrite, change):
    add_splats(random_splats(200_000, 0, size=0.002))
    rewrite(*change)
    assert_same_picture(api.render(*CAMERA, moving=True), api.render(*CAMERA), at_least=32)
    assert_only_broken(Part.MERGING)


def test_an_edit_uploads_everything_where_patching_fails(rewrite):
    rewrite("store/patch.glsl", "cell(piece.y + offset)", "cell(offset)")
    splats = random_splats(9000, 0, size=0.01)
    obj = add_splats(splats)
    api.render(*CAMERA)
    module("data.datablock").write(obj.data, splats[1:])
    assert_shows((splats[1:], HERE))
    assert_only_broken(Part.PATCHING)


@pytest.mark.parametrize("sort", ["GPU", "NUMPY"])
def test_a_fragment_shader_projects_where_images_are_not_written(splats, rewrite, sort):
    others = random_splats(9000, 1, seed=1, size=0.01)  # into a second row of the tables
    add_splats(others)
    rewrite("project/project.glsl", "uint(first) + index), texel)", "0u), texel)")
    assert_shows((splats, HERE), (others, HERE), sort=sort)
    assert_only_broken(Part.PROJECTION)


def test_with_no_compute_at_all_numpy_and_plain_quads_draw(splats, rewrite):
    rewrite("lib/table.glsl", "ivec2 cell(", "#if GROUP_SIZE\nnonsense\n#endif\nivec2 cell(")
    before = work_done()
    assert_shows((splats, HERE), sort="GPU")
    assert not (work_done() - before)["dispatch"]
    assert_only_broken(Part.PROJECTION, Part.SORT)


def test_splats_stand_in_for_rings(splats, rewrite):
    bpy.context.object.splat_layout.display = "RINGS"
    rewrite("quads/quads.glsl", "(1.0 - pixels_from_ring)", "1.0")
    assert_shows((splats, HERE))
    assert_only_broken(Part.RINGS)


@pytest.mark.parametrize(
    ("change", "parts"),
    [
        (("overlays/lift.glsl", "showing - through", "showing + through"), [Part.OVERLAYS]),
        (("composite/light.glsl", "vec3(2.2)", "vec3(1.0)"), [Part.COMPOSITE]),
        (("mesh_depth/mesh_depth.glsl", " + 0.5)", ")"), [Part.MESH_DEPTH]),
    ],
    ids=["overlays", "composite", "mesh depth"],
)
def test_a_fault_in_a_viewport_pass_leaves_renders_alone(splats, rewrite, change, parts):
    rewrite(*change)
    assert_shows((splats, HERE))
    assert_only_broken(*parts)


@pytest.mark.parametrize(
    "change",
    [
        ("shadows/shadow.glsl", "smoothstep(1.0, 2.0, beyond)", "0.0"),
        ("shadows/contact.glsl", "hidden += near", "hidden -= near"),
        ("shadows/map.glsl", *NONSENSE),
    ],
    ids=lambda change: change[0],
)
def test_a_gpu_that_fails_at_shadows_only_loses_those(rewrite, change, tmp_path):
    shots.set_up(tmp_path)
    bpy.ops.mesh.primitive_cube_add(size=0.4, location=(0, 0.5, 0.6))
    shots.paint(bpy.context.object, (0, 0, 0))  # Workbench's own shadow on it varies from render to render
    bpy.context.scene.display.shading.show_shadows = True
    rewrite(*change)
    picture = shots.rendered(tmp_path)
    bpy.data.objects["Splats"].splat_layout.shadows = 0
    assert np.array_equal(picture, shots.rendered(tmp_path))
    assert session().drawing.renderer.broken == {Part.SHADOWS}


def test_a_broken_probe_refuses_no_memory(splats, rewrite):
    rewrite("device/probe.glsl", "vec2(textureSize(probed, 0))", "vec2(0.0)")
    assert api.render(*CAMERA[:2], (1200, 900)).any()
    assert_only_broken(*[Part.PROBE] * (gpu.platform.backend_type_get() == "OPENGL"))


@pytest.mark.parametrize(
    "change",
    [
        ("quads/quads.glsl", *NONSENSE),
        ("quads/quads.glsl", "offset.w > 0.0", "false"),
        ("store/stored_splat.glsl", "bands >= 3", "false"),
        ("project/project.glsl", "pack_colour(footprint.colour)", "0u"),
        ("project/project.glsl", "#if IN_FILE_ORDER", "#if 0"),
        ("project/footprint.glsl", "return vec3(slopes,", "return vec3(-slopes,"),
        ("canvas/unproject.glsl", "stored < nothing ?", "false ?"),
    ],
    ids=lambda change: change[2],
)
def test_a_wrong_picture_is_never_returned(splats, rewrite, change):
    rewrite(*change)
    with pytest.raises(RuntimeError, match="fails the self-check for basic drawing"):
        api.render(*CAMERA, sort="GPU")
    assert_only_broken(Part.DRAWING)


def test_a_final_render_is_checked_first(rewrite, tmp_path):
    shots.set_up(tmp_path)
    rewrite("project/project.glsl", "pack_colour(footprint.colour)", "0u")
    with pytest.raises(RuntimeError, match="Cannot render: this GPU fails the self-check"):
        shots.rendered(tmp_path)


def test_the_verdict_outlasts_blender_until_the_driver_changes(splats, rewrite, checks, monkeypatch):
    rewrite("sort/scatter.glsl", "]++), batch", "]--), batch")
    for _ in range(2):
        faults.restart(module)
        assert_shows((splats, HERE), sort="GPU")
    assert len(checks) == 1
    health = module("viewport.gpu_health")
    updated = health.machine() | {"Driver": "the next one"}
    monkeypatch.setattr(health, "machine", lambda: updated)
    faults.restart(module)
    api.render(*CAMERA)
    assert len(checks) == 2


@pytest.mark.parametrize(
    "text",
    ["", '{"bro', '{"broken": ["UNKNOWN"], "rasters": {}, "per_projected": 1}', '{"rasters": {"QUADS": 1}}', "7"],
)
def test_a_damaged_verdict_is_made_again(splats, checks, text):
    api.self_check()
    module("viewport.gpu_health")._verdict_file().write_text(text)
    faults.restart(module)
    assert_shows((splats, HERE))
    assert len(checks) == 2


def test_a_pass_that_stops_compiling_after_the_check_is_replaced_too(splats, rewrite):
    rewrite("sort/scan.glsl", *NONSENSE)
    session().drawing._checked_at = 0
    assert_shows((splats, HERE), sort="GPU")
    assert_only_broken(Part.SORT)


def test_checking_again_brings_back_a_pass_that_compiles_now(splats, rewrite):
    rewrite("sort/scan.glsl", *NONSENSE)
    assert api.self_check() == [Part.SORT.sentence]
    path = module("render.device.sources").FOLDER / "sort/scan.glsl"
    broken = path.read_text()
    path.write_text(broken.replace(*NONSENSE[::-1]))
    try:
        assert api.self_check() == []
    finally:
        path.write_text(broken)
