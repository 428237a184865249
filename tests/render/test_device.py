"""What the passes stand on: bindings, words in float textures, and the scan."""

import gpu
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.backend import BACKEND
from support.blender import bpy, module, started_device
from support.scenes import random_splats

pytestmark = pytest.mark.back_end

programs, textures, words = (
    module("render.device.programs"),
    module("render.device.textures"),
    module("render.device.words"),
)
read_back = module("render.device.read_back").read_back


@pytest.fixture
def program_of():
    path = module("render.device.sources").FOLDER / "under_test.glsl"

    def make(text, **interface):
        path.write_text(text)
        return programs.Program(path.stem, group_size=1, **interface)

    yield make
    path.unlink()


def is_ordinary(stored):
    exponents = (stored.view(np.uint32) >> 23) & 255
    return (exponents > 0) & (exponents < 255)


def test_the_back_end_is_the_one_that_the_target_names():
    started_device()
    assert BACKEND in (None, gpu.platform.backend_type_get())


def test_binding_a_sampler_harms_no_other_uniform(program_of):
    """Mesa gives location 0 to the constant, as NVIDIA does to an image, which nothing can set again."""
    program = program_of(
        "void main() { float sum = texelFetch(a, ivec2(0), 0).x + texelFetch(b, ivec2(0), 0).x;"
        " imageStore(answer, ivec2(0), vec4(sum + float(number))); }",
        constants={"number": "INT"},
        samplers={"a": "FLOAT_2D", "b": "FLOAT_2D"},
        images={"answer": "R32F"},
    )
    values = {
        name: textures.table_of(started_device(), np.float32([value]))
        for name, value in [("a", 10), ("b", 20), ("answer", 0)]
    }
    program.dispatch(started_device(), 1, number=300, **values)
    program.constants.clear()  # so that nothing sets it again
    program.dispatch(started_device(), 1, **values)
    assert read_back(values["answer"]).tolist() == [330]


def render_while(action):
    """Calls it in the GPU context of Blender's renders."""

    class Engine(bpy.types.RenderEngine):
        bl_idname = bl_label = "UNDER_TEST"
        bl_use_gpu_context = True

        def render(self, _depsgraph):
            action()

    scene = bpy.context.scene
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.render.resolution_x = scene.render.resolution_y = 4
    bpy.utils.register_class(Engine)
    try:
        scene.render.engine = Engine.bl_idname
        bpy.ops.render.render()
    finally:
        bpy.utils.unregister_class(Engine)


@pytest.mark.parametrize("computes", [True, False])
def test_a_pass_runs_again_after_a_render_has_freed_another_shader(program_of, computes):
    """As EEVEE and Workbench free any of Blender's that has been idle for a minute."""
    text = "void main() { imageStore(answer, ivec2(0), vec4(number)); }"
    program = program_of(text, constants={"number": "FLOAT"}, images={"answer": "R32F"})

    def run(device, number):
        answer = textures.empty_table(device, 1, "R32F")
        if computes:
            program.dispatch(device, 1, number=number, answer=answer)
            return read_back(answer).tolist()
        with programs.drawing_to(answer), programs.raster_state():
            module("render.device.read_back").COPY.draw(
                device, original=textures.table_of(device, np.float32([number]))
            )
        return answer.read().tolist()

    ours, other = started_device(), module("render.device.state").Device()
    assert run(other, 1) == run(ours, 1) == [1]
    for number in (2, 3):
        render_while(other.release)
        assert run(ours, number) == [number]


@pytest.mark.parametrize("degree", range(4))
def test_no_stored_word_looks_like_a_denormal_or_a_nan(degree):
    splats = random_splats(20_000, degree)
    random = np.random.default_rng(degree)
    for values in (splats.scale, splats.opacity, splats.rotation, splats.sh):
        is_odd = random.random(values.shape) < 0.2
        values[is_odd] = random.choice([0, 1e-42, -1e-7, 1, -1, 1e9, -1e9], is_odd.sum())
    splats.position[:5], splats.sh[5:10], splats.scale[10:15] = np.nan, np.nan, np.inf
    with np.errstate(all="ignore"):
        tables = module("render.store.packing").pack(splats, np.arange(len(splats)), len(splats))
    assert is_ordinary(tables[1:]).all() and is_ordinary(tables[0, :, 3]).all()
    assert np.isfinite(tables[0].view(np.float32)).all()


def test_words_reach_a_shader_unchanged(program_of):
    ends = [-127 << 24, (127 << 24) - 1, -1, 0, 1, words.GAP, -words.GAP, words.GAP - 1]
    sent = np.int32([*ends, *np.random.default_rng(0).integers(ends[0], ends[1], 4088)])
    stored = sent.copy()
    words.store_in_place(stored)
    assert is_ordinary(stored).all()
    program = program_of(
        '#include "lib/words.glsl"\nvoid main() { ivec2 at = ivec2(gl_WorkGroupID.x, 0);'
        " uint word = floats_to_words(texelFetch(given, at, 0)).x;"
        " imageStore(answer, at, vec4(word & 65535u, word >> 16u, 0.0, 0.0)); }",
        samplers={"given": "FLOAT_2D"},
        images={"answer": "RGBA32F"},
    )
    answer = textures.empty_table(started_device(), len(sent), "RGBA32F")
    program.dispatch(started_device(), len(sent), given=textures.table_of(started_device(), stored), answer=answer)
    assert (read_back(answer).reshape(-1, 4)[:, :2].astype(np.uint16).view(np.int32).ravel() == sent).all()


def test_a_constant_that_the_compiler_removes_can_still_be_set(program_of):
    program = program_of(
        "void main() { imageStore(answer, ivec2(0), vec4(used)); }",
        constants={"used": "FLOAT", "unused": "INT"},
        images={"answer": "R32F"},
    )
    answer = textures.empty_table(started_device(), 1, "R32F")
    program.dispatch(started_device(), 1, used=3, unused=4, answer=answer)
    assert read_back(answer).tolist() == [3]


def test_every_finite_half_float_is_read_and_every_normal_one_written_as_numpy_does(program_of):
    program = program_of(
        '#include "lib/table.glsl"\n#include "lib/halves.glsl"\nvoid main() { float number = unpack_half(THREAD_INDEX);'
        " imageStore(answer, cell(THREAD_INDEX), vec4(number, pack_half(number * 1.0002), 0.0, 0.0)); }",
        images={"answer": "RGBA32F"},
    )
    answer = textures.empty_table(started_device(), 65536, "RGBA32F")
    program.dispatch(started_device(), 65536, answer=answer)
    read, written = read_back(answer).reshape(-1, 4)[:65536].T[:2]
    bits = np.arange(65536, dtype=np.uint16)
    is_finite = bits & 0x7C00 != 0x7C00
    assert (read[is_finite] == bits[is_finite].view(np.float16)).all()
    assert (written == bits)[is_finite & (bits & 0x7C00 > 0)].all()


@given(st.lists(st.integers(1, 40_000), min_size=1, max_size=2))
def test_the_scan_gives_numpys_sums(counts):
    scan, scratch = module("render.device.scan"), module("render.device.scratch").Scratch(started_device())
    for count in counts:
        terms = np.random.default_rng(count).integers(0, 1000, (count, 4))
        sums = scan.scan(scratch, textures.table_of(started_device(), words.from_indices(terms)), count)
        levels = [words.to_indices(read_back(sums[f"sums_{level}"])).reshape(-1, 4) for level in range(3)]
        before = sum(rows[np.arange(count) // sums["fan_out"] ** level] for level, rows in enumerate(levels))
        assert (before == terms.cumsum(axis=0) - terms).all()
        assert (words.to_indices(read_back(scan.total(scratch))) == terms.sum(axis=0)).all()


def test_a_ticket_keeps_its_index_and_weighs_at_least_its_bins(program_of):
    tickets, most_bins = module("render.passes.tickets"), 512**2
    program = program_of(
        '#include "lib/table.glsl"\n#include "lib/words.glsl"\n#include "lib/ticket.glsl"\n'
        "void main() { uint index = INDEX_MASK - 512u * THREAD_INDEX;"
        " float ticket = ticket_of(index, float(THREAD_INDEX + 1u));"
        " imageStore(answer, cell(THREAD_INDEX), vec4(ticket, weight_on(ticket), index_on(ticket) == index, 0.0)); }",
        images={"answer": "RGBA32F"},
        defines=tickets.DEFINES,
    )
    answer, bins = textures.empty_table(started_device(), most_bins + 8, "RGBA32F"), np.arange(most_bins) + 1
    program.dispatch(started_device(), most_bins, answer=answer)
    stored, weights, is_same_index, _ = read_back(answer).reshape(-1, 4)[:most_bins].T
    assert is_ordinary(stored).all() and is_same_index.all()
    assert (weights == tickets.weights_on(stored)).all() and (bins <= weights).all() and (weights < 1.6 * bins).all()
