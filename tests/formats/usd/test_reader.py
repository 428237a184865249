"""USD stages, written here as text and by NVIDIA's converter."""

import sys
from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import given, settings

from addon.core.quaternions import to_matrices
from addon.formats import SplatFileError, read
from support.data import shared
from support.formats import assert_same, assert_splats_or_our_error, damaged, drawn_score

needs_pxr = pytest.mark.skipif(not find_spec("pxr"), reason="this wheel bundles no pxr")

POINT = "point3f[] positions = [(1, 2, 3)]"
FULL = """point3f[] positions = [(1, 2, 3), (4, 5, 6)]
float3[] scales = [(0.5, 0.25, 2), (1, 2, 3)]
quatf[] orientations = [(0, 1, 0, 0), (0.5, 0.5, -0.5, 0.5)]
float[] opacities = [0.25, 0.5]
uniform int radiance:sphericalHarmonicsDegree = 0
float3[] radiance:sphericalHarmonicsCoefficients = [(1, 0, -1), (0.5, 0.25, 0)]"""


def prim(name, *body, kind="def ParticleField3DGaussianSplat", metadata=""):
    return "\n".join([f'{kind} "{name}" ({metadata}) {{', *body, "}"])


def shift(x, y=0, z=0):
    return f'double3 xformOp:translate = ({x}, {y}, {z})\nuniform token[] xformOpOrder = ["xformOp:translate"]'


def write(path, *prims, metadata=""):
    path.write_text("\n".join([f"#usda 1.0\n(\n{metadata}\n)", *prims, ""]))
    return path


@pytest.fixture
def usda(tmp_path):
    return lambda *prims, metadata="": read(write(tmp_path / "stage.usda", *prims, metadata=metadata))


def assert_full(splats):
    assert splats.position.tolist() == [[1, 2, 3], [4, 5, 6]]
    assert splats.scale.tolist() == [[0.5, 0.25, 2], [1, 2, 3]]
    assert splats.rotation.tolist() == [[0, 1, 0, 0], [0.5, 0.5, -0.5, 0.5]]
    assert splats.opacity.tolist() == [0.25, 0.5]
    assert splats.sh.tolist() == [[[1, 0, -1]], [[0.5, 0.25, 0]]]


def test_missing_library_is_named(usda, monkeypatch):
    monkeypatch.setitem(sys.modules, "pxr.Usd", None)
    with pytest.raises(SplatFileError, match="needs the Python library pxr"):
        usda(prim("a", POINT))


@needs_pxr
class TestSoundFiles:
    def test_sample_matches_its_source(self):
        capture, expected = read(shared("formats/robot.usdc")), read(shared("formats/robot.ply")).splats
        assert (capture.up, capture.notes) == ((0, 1, 0), [])
        assert_same(capture.splats, expected, 1e-6)
        assert drawn_score(capture.splats, expected) >= 45

    @pytest.mark.parametrize("name", ["a.usd", "a.usdz", "mislabelled.ply"])
    def test_containers(self, tmp_path, name):
        from pxr import Sdf, UsdUtils

        source, binary = write(tmp_path / "source.usda", prim("a", FULL)), tmp_path / "binary.usdc"
        Sdf.Layer.FindOrOpen(str(source)).Export(str(binary))
        if name.endswith("z"):
            outer = write(tmp_path / "outer.usda", metadata="subLayers = [@./binary.usdc@]")
            UsdUtils.CreateNewUsdzPackage(str(outer), str(tmp_path / name))
        else:
            binary.rename(tmp_path / name)
        assert_full(read(tmp_path / name).splats)

    def test_half_attributes_give_way_to_float_ones(self, usda):
        halves = FULL.replace("3f[]", "3h[]").replace("float", "half").replace("quatf", "quath")
        halves = halves.replace("s = [", "sh = [")
        splats = usda(prim("a", halves), prim("b", FULL, "half[] opacitiesh = [1, 1]")).splats
        assert_full(splats[:2])
        assert_full(splats[2:])

    def test_absent_short_and_long_attributes(self, usda):
        capture = usda(
            prim("a", "point3f[] positions = [(0, 0, 0), (1, 1, 1)]", "float[] opacities = [0.5]"),
            prim("b", POINT, "float[] opacities = [0.5, 0.25]"),
            prim("c", POINT, f"float3[] radiance:sphericalHarmonicsCoefficients = {[(1, 1, 1)] * 16}"),
        )
        splats = capture.splats
        assert splats.opacity.tolist() == [1, 1, 0.5, 1]
        assert (splats.scale == 1).all() and (splats.rotation == [1, 0, 0, 0]).all()
        assert splats.degree == 3 and not splats.sh[:3].any() and splats.sh[3].all()
        assert capture.notes == ["merged 3 fields", "ignored opacities, which has too few values"]

    @pytest.mark.parametrize(("metadata", "x"), [("", 1), ("startTimeCode = 9\nendTimeCode = 20", 2)])
    def test_animation_gives_its_first_frame(self, usda, metadata, x):
        samples = "point3f[] positions.timeSamples = {5: [(1, 0, 0)], 9: [(2, 0, 0)]}"
        capture = usda(prim("a", samples), metadata=metadata)
        assert capture.splats.position.tolist() == [[x, 0, 0]]
        assert capture.notes == ["first frame of an animation"]

    def test_transforms_and_units_are_baked(self, usda):
        stretch = 'float3 xformOp:scale = (-2, 1, 3)\nuniform token[] xformOpOrder = ["xformOp:scale"]'
        parent = prim("p", stretch, prim("a", FULL, shift(1)), kind="def Xform")
        capture = usda(parent, metadata='upAxis = "Z"\nmetersPerUnit = 0.5')
        splats, linear = capture.splats, np.diag([-1, 0.5, 1.5])
        assert capture.up == (0, 0, 1)
        np.testing.assert_allclose(splats.position, [[2, 2, 3], [5, 5, 6]] @ linear)
        found = to_matrices(splats.rotation)[1] * splats.scale[1]
        wanted = linear @ to_matrices(np.array([[0.5, 0.5, -0.5, 0.5]]))[0] * [1, 2, 3]
        np.testing.assert_allclose(found @ found.T, wanted @ wanted.T, atol=1e-5)

    def test_instances_show_and_hidden_prims_do_not(self, usda):
        instancer = [
            "rel prototypes = [</many/kept/one>]",
            "int[] protoIndices = [0, 0, 0]",
            "point3f[] positions = [(100, 0, 0), (200, 0, 0), (300, 0, 0)]",
            "int64[] invisibleIds = [1]",
            prim("kept", prim("one", shift(1), prim("a", POINT), kind="def Xform"), kind="over"),
        ]
        instance = "instanceable = true\nreferences = </model>"
        capture = usda(
            prim("model", prim("a", POINT), kind="class"),
            *(prim(f"copy{x}", shift(x), kind="def Xform", metadata=instance) for x in (10, 20)),
            prim("many", *instancer, kind="def PointInstancer"),
            prim("hidden", 'token visibility = "invisible"', prim("a", POINT), kind="def Xform"),
            prim("inactive", POINT, metadata="active = false"),
            prim("stand_in", POINT, 'uniform token purpose = "proxy"'),
        )
        assert capture.splats.position[:, 0].tolist() == [11, 21, 102, 302]

    def test_survey_translation_becomes_the_offset(self, usda):
        capture = usda(prim("a", FULL, shift(600000.123, 5000000.456, 200)))
        world = capture.splats.position.astype(np.float64) + capture.offset
        np.testing.assert_allclose(world[0], [600001.123, 5000002.456, 203], rtol=0, atol=1e-6)

    def test_unusable_row_is_dropped_under_a_stretch_too(self, usda):
        stretch = 'float3 xformOp:scale = (1, 1, 3)\nuniform token[] xformOpOrder = ["xformOp:scale"]'
        capture = usda(prim("a", FULL.replace("(0, 1, 0, 0)", "(0, 0, 0, 0)"), stretch))
        assert capture.splats.position.tolist() == [[4, 5, 18]]
        assert capture.notes[0].startswith("dropped 1 splat ")


@needs_pxr
class TestBadFiles:
    @pytest.mark.parametrize(
        ("content", "cause"),
        [
            (prim("a", kind="def Mesh"), "File > Import > Universal Scene Description"),
            (prim("a"), "holds no splats"),
            (prim("a", 'string[] positions = ["here"]'), "positions of /a is invalid"),
            (prim("a", POINT, shift("nan")), "transform of /a is invalid"),
            (prim("a", kind="def", metadata="references = @absent.usdc@"), "refers to is missing"),
            (prim("a", "rel prototypes = [</a>]", kind="def PointInstancer"), "damaged"),
        ],
    )
    def test_refusal_is_quiet_and_the_mended_file_is_read_afresh(self, usda, capfd, content, cause):
        with pytest.raises(SplatFileError, match=cause) as kept_error:
            usda(content)
        assert_full(usda(prim("a", FULL)).splats)
        assert kept_error.value and capfd.readouterr().err == ""

    def test_false_array_length_is_refused(self, tmp_path):
        data = shared("formats/robot.usdc").read_bytes()
        path = tmp_path / "false.usdc"
        path.write_bytes(data.replace((1873).to_bytes(8, "little"), (100_000_000).to_bytes(8, "little")))
        with pytest.raises(SplatFileError, match="damaged"):
            read(path)

    @pytest.mark.parametrize("suffix", [".usda", ".usdc"])
    def test_damaged_file(self, tmp_path, capfd, suffix):
        from pxr import Sdf

        path = tmp_path / f"damaged{suffix}"
        Sdf.Layer.FindOrOpen(str(write(tmp_path / "source.usda", prim("a", FULL, shift(1))))).Export(str(path))

        @settings(max_examples=12)  # each starts a process
        @given(damaged(path.read_bytes()))
        def check(data):
            path.write_bytes(data)
            assert_splats_or_our_error(path)

        check()
        assert capfd.readouterr().err == ""


def clips(entry):
    settings = f'{entry}\nstring primPath = "/a"\ndouble2[] active = [(0, 0)]'
    return prim("a", POINT, metadata=f"clips = {{\ndictionary default = {{\n{settings}\n}}\n}}")


ARCS = {
    "sublayer": lambda name: ("", f"subLayers = [@{name}@]"),
    "reference": lambda name: (prim("a", metadata=f"references = @{name}@</a>"), ""),
    "payload": lambda name: (prim("a", metadata=f"payload = @{name}@</a>"), ""),
    "variant": lambda name: (prim("a", f'variantSet "v" = {{\n"x" (references = @{name}@</a>) {{\n}}\n}}'), ""),
    "clip": lambda name: (clips(f"asset[] assetPaths = [@{name}@]"), ""),
    "clip in a variant": lambda name: (
        prim("p", 'variantSet "v" = {\n"x" {', clips(f"asset[] assetPaths = [@{name}@]"), "}\n}"),
        "",
    ),
    "manifest": lambda name: (clips(f"asset manifestAssetPath = @{name}@"), ""),
    "template": lambda name: (clips(f'string templateAssetPath = "{name.replace(".1.", ".#.")}"'), ""),
}


@needs_pxr
class TestOtherFiles:
    @pytest.fixture
    def folder(self, tmp_path):
        write(tmp_path / "private.1.usda", prim("a", FULL))
        (tmp_path / "download" / "parts").mkdir(parents=True)
        return tmp_path / "download"

    def referring(self, path, name, arc="reference"):
        content, metadata = ARCS[arc](name)
        return write(path, content, metadata=metadata)

    def assert_refused(self, path):
        with pytest.raises(SplatFileError, match="outside its own folder"):
            read(path)

    @pytest.mark.parametrize("arc", ARCS)
    def test_no_arc_leads_outside(self, folder, arc):
        self.assert_refused(self.referring(folder / "a.usda", "../private.1.usda", arc))

    @pytest.mark.parametrize("name", ["{outside}/private.1.usda", "private.1.usda", '`"../private.1.usda"`'])
    def test_no_spelling_leads_outside(self, folder, monkeypatch, name):
        monkeypatch.chdir(folder.parent)
        self.assert_refused(self.referring(folder / "a.usda", name.format(outside=folder.parent.as_posix())))

    @pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
    @pytest.mark.parametrize("arc", ["reference", "template"])
    def test_no_link_leads_outside(self, folder, arc):
        (folder / "link.1.usda").symlink_to(folder.parent / "private.1.usda")
        self.assert_refused(self.referring(folder / "a.usda", "./link.1.usda", arc))

    def test_no_inner_file_leads_outside(self, folder):
        self.referring(folder / "parts" / "b.usda", "../../private.1.usda")
        self.assert_refused(self.referring(folder / "a.usda", "parts/b.usda"))

    def test_no_package_leads_outside(self, folder):
        from pxr import Sdf, Usd

        inner = self.referring(folder / "b.usda", (folder.parent / "private.1.usda").as_posix())
        with (getattr(Sdf, "ZipFileWriter", None) or Usd.ZipFileWriter).CreateNew(str(folder / "a.usdz")) as package:
            package.AddFile(str(inner), "b.usda")
        self.assert_refused(folder / "a.usdz")

    def test_files_within_the_folder_are_read(self, folder):
        write(folder / "c.usda", prim("a", FULL, "int[] primvars:label = [1, 2]"))
        self.referring(folder / "parts" / "b.usda", "../c.usda")
        credit = 'customLayerData = {string copyright = "Ann"}'
        capture = read(write(folder / "a.usda", metadata=f"subLayers = [@parts/b.usda@]\n{credit}"))
        assert_full(capture.splats)
        assert (capture.comments, capture.notes) == (["Ann"], ["left out 'primvars:label'"])
