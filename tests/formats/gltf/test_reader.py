import json

import numpy as np
import pytest

from addon.core import sh
from addon.core.baking import bake
from addon.core.capture import Capture
from addon.core.splats import Splats
from addon.formats import read, write
from addon.formats.gltf import reader
from support import reference
from support.data import shared
from support.formats import assert_same, drawn_score
from support.gltf import KHR, Gltf
from support.scenes import look_at, perspective, random_splats


@pytest.fixture
def gltf():
    return Gltf()


@pytest.fixture
def load(gltf, tmp_path):
    return lambda: read(gltf.save(tmp_path / "scene.gltf"))


def test_robot_matches_another_decoder():
    found, wanted = read(shared("formats/robot.glb")).splats, read(shared("formats/decoded/robot.glb.ply")).splats
    bake(found, np.diag([-1.0, -1, 1, 1]))  # that decoder turns it back into the axes of its PLY
    found.rotation *= np.sign((found.rotation * wanted.rotation).sum(axis=1))[:, None]
    assert_same(found, wanted, 2e-6)
    assert drawn_score(found, wanted) >= 45


def test_conformance_samples():
    binary, text = (read(shared(f"formats/khr_conformance_matrix.{ending}")) for ending in ("glb", "gltf"))
    assert_same(binary.splats, text.splats)
    splats = binary.splats
    assert (len(splats), splats.degree, binary.up) == (15, 3, (0, 1, 0))
    assert (splats.position == [1, 2, 3]).all() and (splats.rotation == [0, 1, 0, 0]).all()
    assert np.allclose(np.log(splats.scale[4:8]), [[1, -2, 3], [1, 0, -1], [2, -3, 4], [1, 0, -1]], atol=1e-6)
    assert splats.opacity[8:11] == pytest.approx([0.75, 64 / 255, 16384 / 65535])
    assert binary.notes == ["linear colours converted to sRGB", "negative scales taken as logarithms"]


def test_unknown_kernel_sample_falls_back():
    capture = read(shared("formats/khr_extensible_fallback.gltf"))
    assert 0.5 + sh.DC * capture.splats.sh[0, 0] == pytest.approx([0.28, 0.56, 0.85], abs=0.005)
    assert capture.notes == ["unknown colour space taken as sRGB", "unknown kernel drawn as an ellipse"]


def test_cesium_sample():
    splats = read(shared("formats/cesium_spz.glb")).splats
    assert splats.position.tolist() == [[1, 3, -2]]  # its bounds say (1, 2, 3), and its node turns that about X
    assert np.log(splats.scale[0]) == pytest.approx([3, 2, 1])


def test_primitives_of_different_degree_keep_their_values(gltf, load):
    parts = [random_splats(5, degree, degree) for degree in (1, 4, 0)]
    for part in parts:
        gltf.primitive(part)
    gltf.add({"attributes": {"POSITION": 0}})
    capture = load()
    assert_same(capture.splats, Splats.joined(parts), 1e-7)
    assert capture.notes == ["ordinary meshes left for File > Import > glTF 2.0"]


@pytest.mark.parametrize(("degree", "scale"), [(3, [1.5, 1.5, 1.5]), (0, [0.5, 2, 1])])
def test_a_mesh_under_several_nodes_looks_as_placed(gltf, load, degree, scale):
    splats = random_splats(100, degree)
    gltf.primitive(splats)
    parent = np.array([[0, -1, 0, 0.1], [1, 0, 0, 0.2], [0, 0, 1, 0.3], [0, 0, 0, 1]]) * [*scale, 1]
    child = np.diag([-0.5, 0.5, 0.5, 1])
    child[0, 3] = 1
    gltf.root["nodes"] = [
        {"mesh": 0, "children": [1], "translation": [0.1, 0.2, 0.3], "rotation": [0, 0, 0.5**0.5, 0.5**0.5]},
        {"mesh": 0, "matrix": child.T.ravel().tolist()},
        {"mesh": 0, "name": "in no scene"},
    ]
    gltf.root["nodes"][0]["scale"] = scale
    found = load().splats
    camera = look_at((2, -3, 1)), perspective((80, 60)), (80, 60)
    wanted = reference.render([reference.Placed(splats, matrix) for matrix in (parent, parent @ child)], *camera)
    assert len(found) == 200
    assert reference.psnr(reference.render([reference.Placed(found, np.eye(4))], *camera), wanted) >= 60


def test_a_long_chain_of_nodes_without_a_scene(gltf, load):
    splats = random_splats(2, 0)
    gltf.primitive(splats)
    gltf.root["nodes"] = [{"children": [k + 1], "translation": [2**-10, 0, 0]} for k in range(2048)] + [{"mesh": 0}]
    del gltf.root["scenes"]
    assert load().splats.position - splats.position == pytest.approx(np.array([[2, 0, 0]] * 2))


def test_survey_translations_become_the_offset(gltf, load):
    splats = random_splats(50, 0)
    gltf.primitive(splats)
    site = (4_500_000.123456, 310.5, -5_400_000.654321)
    gltf.root["nodes"] = [{"mesh": 0, "translation": site, "children": [1]}, {"mesh": 0, "translation": [3, 0, 0]}]
    capture = load()
    assert capture.offset == site
    assert np.array_equal(capture.splats.position, [*splats.position, *(splats.position + np.float32([3, 0, 0]))])


def test_survey_positions_are_recentred(gltf, load):
    splats = random_splats(50, 0)
    splats.position += np.float32([100_000, 0, 0])
    gltf.primitive(splats)
    capture = load()
    assert capture.offset == (100_000, 0, 0)
    assert np.array_equal(capture.splats.position + np.array(capture.offset), splats.position)


def test_strided_normalised_and_sparse_accessors(gltf, load):
    attributes = gltf.primitive(random_splats(3, 0))["attributes"]
    rows = np.array([[0, 0, -128, 0, 51, 0, 0, 0], [0, 0, 0, 127, 102, 0, 0, 0], [127, 0, 0, 0, 0, 0, 0, 0]], np.int8)
    view = gltf.view(rows.tobytes()[:-3], byteStride=8)
    attributes[f"{KHR}:ROTATION"] = gltf.accessor(rows[:, :4], bufferView=view, normalized=True)
    opacity = np.zeros(3, np.uint8)
    attributes[f"{KHR}:OPACITY"] = gltf.accessor(opacity, bufferView=view, byteOffset=4, normalized=True)
    sparse = {"count": 1, "indices": {"bufferView": gltf.view(b"\2"), "componentType": 5121}}
    sparse["values"] = {"bufferView": gltf.view(np.uint16([7, 8, 9]).tobytes())}
    attributes[f"{KHR}:SCALE"] = gltf.accessor(np.ones((3, 3), np.uint16), sparse=sparse)
    attributes["POSITION"] = gltf.accessor(np.ones((3, 3), np.uint16), sparse=sparse)
    del gltf.root["accessors"][-1]["bufferView"]
    splats = load().splats
    assert splats.rotation.tolist() == [[0, 0, 0, -1], [1, 0, 0, 0], [0, 1, 0, 0]]
    assert splats.opacity == pytest.approx([0.2, 0.4, 0])
    assert splats.scale.tolist() == [[1, 1, 1], [1, 1, 1], [7, 8, 9]]
    assert splats.position.tolist() == [[0, 0, 0], [0, 0, 0], [7, 8, 9]]


@pytest.mark.parametrize("rows", [[0, 1, 2], [2, 0, 1], [1]])
def test_indices_pick_the_splats(gltf, load, rows):
    splats = random_splats(3, 1)
    gltf.primitive(splats)["indices"] = gltf.accessor(np.uint16(rows))
    assert_same(load().splats, splats[np.array(rows)], 1e-7)


@pytest.mark.parametrize(("settings", "grey"), [({}, 0.2), ({"colorSpace": "srgb_rec709_display"}, 0.484529)])
def test_draft_names_and_fallback_colours(gltf, load, settings, grey):
    splats = random_splats(2, 1)
    attributes = gltf.primitive(splats, "_", **settings)["attributes"]
    del attributes["_OPACITY"], attributes["_SH_DEGREE_0_COEF_0"]
    attributes["COLOR_0"] = gltf.accessor(np.uint8([[0, 51, 255, 102]] * 2), normalized=True)
    splats.opacity[:], splats.sh[:, 0] = 0.4, sh.dc_from_colour(np.array([0, grey, 1]))
    assert_same(load().splats, splats, 2e-6)


def test_linear_colours_look_the_same_from_every_side(gltf, load):
    splats = random_splats(20, 2)
    splats.sh[:, 0] /= 2
    splats.sh[:, 1:] /= 4
    gltf.primitive(splats, colorSpace="lin_rec709_display")
    basis = sh.basis(np.vstack([np.eye(3), -np.eye(3)]), 2)
    wanted = 1.055 * (0.5 + basis @ splats.sh) ** (1 / 2.4) - 0.055
    assert np.abs(0.5 + basis @ load().splats.sh - wanted).max() < 1 / 255


@pytest.mark.parametrize("draft", [False, True])
def test_spz_compression(gltf, load, tmp_path, draft):
    write(tmp_path / "inner.spz", Capture(random_splats(9, 2), antialiased=True))
    view = {"bufferView": gltf.view((tmp_path / "inner.spz").read_bytes() + bytes(3))}
    current = {KHR: {"extensions": {f"{KHR}_compression_spz_2": view}}}
    gltf.add({"extensions": {"KHR_spz_gaussian_splats_compression": view} if draft else current})
    capture = load()
    assert capture.antialiased
    assert_same(capture.splats, read(tmp_path / "inner.spz").splats)


def test_unusable_rows_are_dropped_under_a_stretch(gltf, load):
    splats = random_splats(4, 1)
    splats.rotation[0], splats.position[2, 1] = 0, np.nan
    gltf.primitive(splats)
    gltf.root["nodes"][0]["scale"] = [1, 2, 3]
    capture = load()
    assert np.array_equal(capture.splats.opacity, splats.opacity[[1, 3]])
    assert "dropped 2 splats" in capture.notes[0]


def test_a_percent_encoded_sidecar_of_a_file_with_any_name(gltf, tmp_path):
    splats = random_splats(3, 0)
    gltf.primitive(splats)
    (tmp_path / "my data").mkdir()
    (tmp_path / "my data" / "é.bin").write_bytes(gltf.data)
    assert_same(read(gltf.save(tmp_path / "scene.json", "my%20data/%C3%A9.bin")).splats, splats, 1e-7)


@pytest.mark.parametrize(("name", "key"), [("meta.json", "means"), ("lod-meta.json", "lodLevels"), ("a.gltf", "means")])
def test_sog_is_not_taken_for_gltf(tmp_path, name, key):
    assert not reader.recognises(tmp_path / name, json.dumps({"asset": {"generator": "any"}, key: 1}).encode())


def test_mixed_antialiasing_becomes_a_column_and_unknown_attributes_are_named(gltf, load):
    gltf.primitive(random_splats(2, 0))["extras"] = {"antialiased": True}
    gltf.primitive(random_splats(1, 0))["attributes"]["_LABEL"] = gltf.accessor(np.uint8([7]))
    capture = load()
    assert not capture.antialiased and capture.splats.extras["antialiased"].tolist() == [True, True, False]
    assert capture.notes == ["left out 'LABEL'"]
