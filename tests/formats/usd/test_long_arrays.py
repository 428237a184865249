"""The long arrays of text layers, which numpy parses. pxr's own parser says what is right."""

import io
import os
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from addon.formats import SplatFileError, read
from addon.formats.usd import lifting, text_arrays
from addon.formats.usd.arrays import array_type
from addon.formats.usd.layers import open_stage

from .test_reader import clips, needs_pxr, prim, write

pytestmark = needs_pxr

POINTS = np.random.default_rng(0).normal(size=(1500, 3)).astype(np.float32)
ROWS = [str(tuple(row)) for row in POINTS.tolist()]
LONG = f"[{', '.join(ROWS)}]"
FIELD = prim("a", f"point3f[] positions = {LONG}")


@pytest.fixture
def small_limit(monkeypatch):
    """So that a file is refused unless its long arrays were lifted."""
    monkeypatch.setattr(lifting, "MAX_REST_BYTES", 8000)


def by_pxr(type_name, text):
    from pxr import Sdf

    layer = Sdf.Layer.CreateAnonymous(".usda")
    try:
        layer.ImportFromString(f'#usda 1.0\ndef "a" {{\n{type_name} x = [{text}]\n}}\n')
    except RuntimeError:
        return None
    return layer.GetAttributeAtPath("/a.x").default


def by_numpy(type_name, text):
    data = text.encode() + b"]"
    return text_arrays.read_array(io.BytesIO(data), len(data), array_type(type_name), bool)


def assert_identical(found, wanted):
    assert type(found) is type(wanted)
    assert np.asarray(found).tobytes() == np.asarray(wanted).tobytes()


@pytest.mark.parametrize("spelling", ["{!r}", "{:.9g}", "{:.6f}", "{:.20f}", "{:e}", "{:.0f}", "{:#.0f}"])
@pytest.mark.parametrize("type_name", ["float[]", "double[]", "half[]"])
def test_numbers_get_the_bits_that_pxr_gives(type_name, spelling):
    random = np.random.default_rng(0)
    values = random.normal(size=1000) * 10.0 ** random.integers(-9, 18, 1000)
    ties = (np.float64(np.float32(values)) + np.nextafter(np.float32(values), np.float32(0))) / 2
    words = [*map(spelling.format, [*values.tolist(), *ties.tolist()]), "-0", ".5", "-.5E+1", "inf", "-inf", "nan"]
    assert_identical(by_numpy(type_name, ",".join(words)), by_pxr(type_name, ",".join(words)))


@pytest.mark.parametrize("separator", [",", " ,\t", ",\r\n    ", ", # ](\n", ", // ],\n", "/* ]\n, */,"])
@pytest.mark.parametrize(
    ("type_name", "element"),
    [("quatf[]", "({0}, 0.5, -2,3)"), ("quath[]", "( 1,{0},2,3 )"), ("int[]", "-{0}"), ("int2[]", "({0}, 1)")],
)
def test_layouts_across_pieces(monkeypatch, type_name, element, separator):
    monkeypatch.setattr(text_arrays, "PIECE_BYTES", 199)
    text = "".join(element.format(index) + separator for index in range(100))
    assert_identical(by_numpy(type_name, text), by_pxr(type_name, text))


@settings(max_examples=400)
@given(
    st.sampled_from(
        [("float2[]", "(1.5, -20), (3e-2, inf)"), ("float[]", "1.5, -20, nan"), ("uchar[]", "1, 25"), ("float[]", " ")]
    ),
    st.lists(
        st.tuples(st.integers(0, 24), st.integers(0, 1), st.sampled_from([*"()+,-.09eEn_/ \n\r\0é", ""])), max_size=3
    ),
)
def test_nothing_is_accepted_that_pxr_reads_otherwise(sound, edits):
    type_name, text = sound
    for at, removed, added in edits:
        text = text[:at] + added + text[at + removed :]
    if (found := by_numpy(type_name, text)) is not None:
        assert_identical(found, by_pxr(type_name, text))


def test_the_layer_is_the_one_that_pxr_reads(tmp_path):
    from pxr import Sdf

    decoy = f"point3f[] positions = {LONG}"
    body = [
        f'string a = "( \\" {decoy}"',
        f"string b = '''it's \n{decoy}'''",
        f'# {decoy}\n/* " {decoy} */ asset c = @@@a@(@@@',
        f"float3[] d = {LONG} (customData = {{\ndouble3[] e = {LONG}\n}})",
        f"custom double3[] f.timeSamples = {{\n1: {LONG},\n2: None,\n3: [],\n4: {LONG},\n}}",
        f"string[] g = {['1'] * 1000}\nbool[] h = {[1] * 1000}\nuchar[] i = {[7] * 1000}\nint[] j = {[7] * 12}",
        f"float2[] k = [{'(1, 2,), ' * 500}]",
        f'variantSet "v" = {{\n"x" {{\nhalf3[] m = {LONG}\n}}\n}}',
    ]
    path = write(tmp_path / "a.usda", prim("a", *body))
    wanted = Sdf.Layer.OpenAsAnonymous(str(path)).ExportToString()
    assert open_stage(path, bool).stage.GetRootLayer().ExportToString() == wanted


def packed(path, *files):
    with zipfile.ZipFile(path, "w") as archive:
        for file in files:
            archive.write(file, file.name)
    return path


def over(file):
    return write(file.with_name(f"over_{file.stem}.usda"), metadata=f"subLayers = [@./{file.name}@]")


STAGES = {
    "alone": lambda file: file,
    "usd": lambda file: file.rename(file.with_suffix(".usd")),
    "sublayer": over,
    "package": lambda file: packed(file.with_name("a.usdz"), file),
    "within a package": lambda file: packed(file.with_name("a.usdz"), over(file), file),
    "within two": lambda file: packed(
        file.with_name("b.usdz"), over(one := packed(file.with_name("a.usdz"), file)), one
    ),
    "clip": lambda file: write(
        file.with_name("clipped.usda"),
        clips(f"asset[] assetPaths = [@./{file.name}@]").replace(" = [(1, 2, 3)]", ""),
    ),
}


@pytest.mark.parametrize("kind", STAGES)
def test_pxr_never_parses_the_long_arrays(tmp_path, small_limit, kind):
    from pxr import Sdf

    file = write(tmp_path / "é field.usda", prim("a", f"point3f[] positions.timeSamples = {{0: {LONG}}}"))
    path, is_edited = STAGES[kind](file), set()

    def note_layers(_done):
        for layer in Sdf.Layer.GetLoadedLayers():
            if tmp_path.name in layer.realPath and layer.ListAllTimeSamples():
                is_edited.add(layer.dirty)

    assert np.array_equal(read(path, note_layers).splats.position, POINTS)
    assert is_edited == {True}


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_a_file_is_lifted_behind_a_link(tmp_path):
    (tmp_path / "link.usda").symlink_to(write(tmp_path / "a.usda", FIELD))
    assert open_stage(tmp_path / "link.usda", bool).stage.GetRootLayer().dirty


@pytest.mark.parametrize(
    ("old", "new"),
    [(ROWS[700], "(1, 2)"), (ROWS[700], "(1, 2, 3x)"), (")]\n}", ""), ("point3f", "float")],
    ids=range(4),
)
def test_a_damaged_array_is_refused(tmp_path, old, new):
    with pytest.raises(SplatFileError, match="cut short or damaged, or needs"):
        read(write(tmp_path / "a.usda", FIELD.replace(old, new)))


def test_the_limit_on_other_text_holds_for_all_layers_together(tmp_path, small_limit):
    file = write(tmp_path / "a.usda", FIELD, "#" * 5000)
    assert len(read(file).splats) == len(POINTS)
    outer = write(tmp_path / "b.usda", "#" * 5000, metadata="subLayers = [@./a.usda@]")
    with pytest.raises(SplatFileError, match=r"text besides its long arrays.*\.usdc"):
        read(packed(tmp_path / "c.usdz", outer, file))


def test_progress_rises_and_may_stop_the_reading(tmp_path, monkeypatch):
    monkeypatch.setattr(lifting, "_REPORT_BYTES", 100)
    monkeypatch.setattr(text_arrays, "PIECE_BYTES", 1024)
    path, reported = write(tmp_path / "a.usda", FIELD), []
    read(path, reported.append)
    assert reported == sorted(reported) and len(set(reported)) > 6

    def stop(_done):
        raise InterruptedReadError

    with pytest.raises(InterruptedReadError):
        read(path, stop)
    assert read(write(path, FIELD.replace(ROWS[0], "(1, 2, 3)"))).splats.position[0].tolist() == [1, 2, 3]


class InterruptedReadError(Exception):
    pass
