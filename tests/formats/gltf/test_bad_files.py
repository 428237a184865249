import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from addon.core.capture import Capture
from addon.formats import SplatFileError, read, write
from support.data import shared
from support.formats import assert_splats_or_our_error, damaged
from support.gltf import KHR, Gltf
from support.scenes import random_splats

SAMPLES = ["robot.glb", "cesium_spz.glb", "khr_conformance_matrix.glb", "khr_extensible_fallback.gltf"]
WRONG_VALUES = [None, True, -1, 0, 1, 3, 5121, 10**9, 10**400, 0.5, 1e-200, 1e29, float("nan"), "", "\ud800\n", [], {}]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("gltf") / "scene.gltf"


def small():
    gltf = Gltf()
    gltf.primitive(random_splats(3, 1), kernel="ellipse", colorSpace="lin_rec709_display")
    return gltf


def assert_refused(path, cause):
    with pytest.raises(SplatFileError, match=cause):
        read(path)


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        ([{"mesh": 0, "children": [1]}, {"children": [0]}], "not a tree"),
        ([{"children": [k + 1, k + 1]} for k in range(60)] + [{"mesh": 0}], "not a tree"),
        ([{"children": list(range(1, 10_002))}] + [{"mesh": 0}] * 10_001, "more than 10,000 times"),
        ([{"scale": [1e200] * 3, "children": [1]}, {"scale": [1e200] * 3, "mesh": 0}], "out of range"),
        ([{"mesh": 1}], "meshes lack"),
    ],
)
def test_bad_nodes(path, nodes, cause):
    gltf = small()
    gltf.root["nodes"] = nodes
    assert_refused(gltf.save(path), cause)


def test_instances_count_towards_the_limit(path):
    gltf = Gltf()
    gltf.primitive(random_splats(60_000, 0))
    gltf.root |= {"scenes": [], "nodes": [{"mesh": 0}] * 9000}
    assert_refused(gltf.save(path), "limit of 500,000,000")


def test_an_ordinary_mesh_points_to_blenders_importer(path):
    gltf = small()
    del gltf.root["meshes"][0]["primitives"][0]["extensions"]
    assert_refused(gltf.save(path), "File > Import > glTF 2.0")


@pytest.mark.parametrize("has_views", [True, False])
def test_false_counts(path, has_views):
    gltf = small()
    for accessor in gltf.root["accessors"]:
        accessor["count"] = 400_000_000
        if not has_views:
            del accessor["bufferView"]
    assert_refused(gltf.save(path), "shorter")


def test_a_partial_band(path):
    gltf = small()
    del gltf.root["meshes"][0]["primitives"][0]["attributes"][f"{KHR}:SH_DEGREE_1_COEF_2"]
    assert_refused(gltf.save(path), "SH_DEGREE_1_COEF_2")


def test_other_compression_is_named(path):
    gltf = small()
    gltf.root["extensionsRequired"] = ["EXT_meshopt_compression"]
    gltf.root["bufferViews"][0]["extensions"] = {"EXT_meshopt_compression": {}}
    assert_refused(gltf.save(path), "EXT_meshopt_compression")


@pytest.mark.parametrize("uri", ["../data.bin", "%2E%2E%2Fdata.bin", "{folder}/data.bin", "file://{folder}/data.bin"])
def test_buffers_outside_the_folder(tmp_path, uri):
    gltf = small()
    (tmp_path / "data.bin").write_bytes(gltf.data)
    (tmp_path / "inner").mkdir()
    assert_refused(gltf.save(tmp_path / "inner" / "scene.gltf", uri.format(folder=tmp_path)), "outside its own folder")


def test_deeply_nested_json(path):
    path.write_text('{"scenes":' + "[" * 200_000)
    assert_refused(path, "JSON")


def slots(value):
    """Every (container, key) below a JSON value."""
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


def test_any_value_of_the_wrong_type(path):
    gltf = Gltf()
    primitive = gltf.primitive(random_splats(3, 0), kernel="ellipse", colorSpace="lin_rec709_display")
    primitive |= {"indices": gltf.accessor(np.uint8([2, 0])), "extras": {"antialiased": True}}
    sparse = {"count": 1, "indices": {"bufferView": 5, "componentType": 5121}, "values": {"bufferView": 0}}
    gltf.root["accessors"][0] |= {"sparse": sparse, "normalized": False, "byteOffset": 0}
    gltf.root["bufferViews"][0]["byteStride"] = 12
    gltf.root["nodes"] = [{"children": [1], "rotation": [0, 1, 0, 0], "scale": [1, 2, 1], "translation": [1, 2, 3]}]
    gltf.root["nodes"].append({"mesh": 0, "matrix": np.eye(4).ravel().tolist()})
    assert len(read(gltf.save(path)).splats) == 2
    document = gltf.document()
    for container, key in list(slots(document)):
        right = container[key]
        for container[key] in WRONG_VALUES:
            path.write_text(json.dumps(document))
            assert_splats_or_our_error(path)
        container[key] = right


@settings(max_examples=200)
@given(data=st.data())
def test_a_damaged_glb_of_our_own(path, data):
    path = path.with_suffix(".glb")
    write(path, Capture(random_splats(20, 1), offset=(5e6, 0, 0)))
    path.write_bytes(data.draw(damaged(path.read_bytes())))
    assert_splats_or_our_error(path)


@pytest.mark.parametrize("name", SAMPLES)
@given(data=st.data())
def test_damaged_samples(path, name, data):
    path.write_bytes(data.draw(damaged(shared(f"formats/{name}").read_bytes())))
    assert_splats_or_our_error(path)
