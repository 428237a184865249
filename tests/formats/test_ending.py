"""Every reader applies the limit, drops unusable rows and recentres a survey in the same way."""

import struct

import numpy as np
import pytest

from addon.core.capture import Capture
from addon.core.splats import Splats
from addon.formats import SplatFileError, read, write
from addon.formats.common import limits
from addon.formats.common.draft import Draft
from addon.formats.table import FORMATS
from support.formats import ksplat_bytes, splat_bytes
from support.lcc import write_lcc
from support.scenes import random_splats
from support.sog import edit, write_image, write_sog

WRITTEN = {"PLY": "a.ply", "Compressed PLY": "a.compressed.ply", "glTF": "a.glb"}
EXCESS = {
    "SPZ": "its header claims 64 splats, and the limit is 63",
    "glTF": "its nodes place more splats than the limit of 63",
}


def make(kind, folder, x=0, spoiled=0):
    """A file of 64 splats around (x, 0, 0), of which the last few are unusable."""
    splats, bad = random_splats(64, 0), slice(64 - spoiled, 64)
    splats.position[:, 0] += x
    splats.scale[bad], splats.position[bad] = np.nan, 999  # far enough for a compressed chunk of their own
    path = folder / WRITTEN.get(kind, "meta.json" if kind == "SOG" else "a")
    if kind in WRITTEN:
        write(path, Capture(splats))
    elif kind == "SPZ":  # only version 1 can hold an invalid number
        splats.position[bad] = np.nan
        header = struct.pack("<4sII4x", b"NGSP", 1, 64)
        path.write_bytes(header + splats.position.astype("<f2").tobytes() + bytes(640))
    elif kind == "USD":
        pytest.importorskip("pxr")
        position, scale = (list(map(tuple, array.tolist())) for array in (splats.position, splats.scale))
        body = f"point3f[] positions = {position}\nfloat3[] scales = {scale}"
        path.write_text(f'#usda 1.0\ndef ParticleField3DGaussianSplat "a" {{\n{body}\n}}')
    elif kind == "LCC":
        splats.position[bad] = np.nan
        path = write_lcc(folder, [[splats]])
    elif kind == "SOG":
        write_sog(folder, count=64)
        write_image(folder / "quats.png", np.where(np.isnan(splats.scale[:, :1]), 7, [252] * 4).reshape(4, 16, 4))
        for key, end in (("mins", x), ("maxs", x + 1)):
            edit(path, "means", key, to=[np.log1p(end), 0, 0])
    else:
        path.write_bytes({"SPLAT": splat_bytes(splats), "KSPLAT": ksplat_bytes([splats], 0)}[kind])
    return path


@pytest.mark.parametrize("kind", [*(entry.name for entry in FORMATS), "Compressed PLY"])
def test_shared_ending(kind, tmp_path, monkeypatch):
    far = read(make(kind, tmp_path, x=60_000))
    assert far.offset == pytest.approx((60_000, 0, 0), abs=1) and np.abs(far.splats.position).max() < 3
    assert far.notes == [f"survey coordinates recentred on ({far.offset[0]:.0f}, 0, 0)"]

    near = read(make(kind, tmp_path, spoiled=1))
    assert len(near.splats) == 63 and near.splats.finite_rows().all() and near.offset == (0, 0, 0)
    assert near.notes == ["dropped 1 splat with an invalid number or a zero rotation"]

    if kind != "SPLAT":  # which is recognised by its usable rows
        with pytest.raises(SplatFileError, match="no usable splats"):
            read(make(kind, tmp_path, spoiled=64))

    path = make(kind, tmp_path)
    assert limits.MAX_SPLATS >= 100_000_000
    monkeypatch.setattr(limits, "MAX_SPLATS", 63)
    monkeypatch.setattr(Splats, "empty", lambda *arguments: pytest.fail("allocated"))
    with pytest.raises(SplatFileError, match=EXCESS.get(kind, "it holds 64 splats, and the limit is 63")):
        read(path)


def test_extra_columns_stay_with_their_rows():
    draft = Draft(5, 0)
    draft.splats[:] = random_splats(5, 0)
    draft.splats.extras["time"] = np.array([0, 1, 2, np.inf, 4])
    draft.splats.position[[0, 2]] = np.nan
    assert draft.finish().splats.extras["time"].tolist() == [1, np.inf, 4]
