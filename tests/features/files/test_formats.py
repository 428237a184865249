"""The sample files through the import operator."""

import json
import shutil

import numpy as np
import pytest

from support.blender import api, assert_same_picture, bpy, import_file
from support.data import DATA, shared
from support.scenes import look_at, perspective

QUIRKS = json.loads((DATA / "quirks/expected.json").read_text(encoding="utf-8")) if DATA.exists() else {}
DECODED = sorted(path.stem for path in (DATA / "formats/decoded").glob("robot.*"))


@pytest.mark.parametrize("name", QUIRKS)
def test_quirks(name):
    expected = QUIRKS[name]
    if "refused" in expected:
        with pytest.raises(RuntimeError, match=f"Cannot import {name}"):
            import_file(shared(f"quirks/{name}"))
        assert not bpy.data.meshes
        return
    obj = import_file(shared(f"quirks/{name}"))
    assert len(obj.data.vertices) == expected.get("count", 60)
    assert obj.data.splat_layout.antialiased == expected.get("antialiased", False)
    up = np.array(obj.matrix_world)[:3, :3] @ expected.get("up", (0, -1, 0))
    np.testing.assert_allclose(up, (0, 0, 1), atol=1e-6)


@pytest.mark.parametrize("name", DECODED)
def test_each_container_draws_like_its_decoded_file_whatever_its_name(name, tmp_path):
    if name.endswith(".sog") and bpy.app.version < (4, 4):
        pytest.skip("this wheel has no OpenImageIO")
    decoded = import_file(shared(f"formats/decoded/{name}.ply"))
    centre = np.array(decoded.matrix_world)[:3, :3] @ api.splats(decoded).position.mean(axis=0)
    camera = (
        look_at(centre + 0.5 * max(decoded.dimensions) * np.array([1, -2, 1]), centre),
        perspective((320, 240)),
        (320, 240),
    )
    expected = api.render(*camera)
    bpy.ops.object.delete()
    # splat-transform writes SPZ in the axes of a PLY, though the format says otherwise.
    import_file(
        shutil.copy(shared(f"formats/{name}"), tmp_path / "misnamed.ply"), up_axis="-Y" if "spz" in name else "AUTO"
    )
    if name.endswith(".glb"):  # its half turn about Z, which the decoded file undoes, differs from ours about X
        bpy.context.object.rotation_euler.z += np.pi
    assert expected[..., 3].max() > 0.5
    assert_same_picture(api.render(*camera), expected)
