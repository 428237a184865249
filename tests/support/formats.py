"""Files and checks that the formats' tests share."""

import struct

import numpy as np
import pytest
from hypothesis import strategies as st

from addon import formats
from addon.core.sh import DC

from . import reference
from .scenes import look_at, perspective


def splat_bytes(splats):
    rgba = np.column_stack([0.5 + DC * splats.sh[:, 0], splats.opacity]) * 255
    tails = np.rint(np.hstack([rgba, splats.rotation * 128 + 128])).clip(0, 255).astype(int)
    rows = zip(splats.position, splats.scale, tails, strict=True)
    return b"".join(struct.pack("<6f8B", *position, *scale, *tail) for position, scale, tail in rows)


def _section_bytes(splats, level):
    """Full buckets of 8, then the last 6 splats in buckets of 1, 0 and 5."""
    count, real = len(splats), "<f2" if level else "<f4"
    position, buckets, fields = splats.position, b"", (0, 0, 0, 0, 0, 0, 0, 0)
    if level:
        sizes = [8] * (count // 8) + [1, 0, 5]
        centres = np.random.default_rng(0).uniform(-1, 1, (len(sizes), 3)).astype("<f4")
        position = np.rint((position - np.repeat(centres, sizes, axis=0)) / 4 * 32767 + 32767).astype("<u2")
        buckets, fields = struct.pack("<3I", 1, 0, 5) + centres.tobytes(), (8, len(sizes), 8, 12, 0, 0, count // 8, 3)
    rgba = np.rint(np.column_stack([0.5 + DC * splats.sh[:, 0], splats.opacity]) * 255).astype("u1")
    columns = [position, splats.scale.astype(real), splats.rotation.astype(real), rgba]
    for band in range(1, splats.degree + 1):
        for channel in splats.sh[:, band**2 : (band + 1) ** 2].T:
            columns.append(np.rint((channel.T + 1.5) * 85).astype("u1") if level == 2 else channel.T.astype(real))
    rows = np.hstack([np.ascontiguousarray(column).view("u1") for column in columns])
    header = struct.pack("<4IfH2x4IH", count, count, *fields, splats.degree)
    return header.ljust(1024, b"\0"), buckets + rows.tobytes()


def ksplat_bytes(parts, level):
    headers, bodies = zip(*(_section_bytes(part, level) for part in parts), strict=True)
    count = sum(map(len, parts))
    header = struct.pack("<2B2x4IH", 0, 1, len(parts), len(parts), count, count, level)
    return b"".join([header.ljust(4096, b"\0"), *headers, *bodies])


def assert_same(found, wanted, atol=0, rtol=0):
    for name, values in wanted.arrays.items():
        assert getattr(found, name).dtype == np.float32
        np.testing.assert_allclose(getattr(found, name), values, rtol=rtol, atol=atol, err_msg=name)


def drawn_score(splats, expected, size=(160, 120)):
    """PSNR between two clouds, seen from one camera that frames the second."""
    centre = np.median(expected.position, axis=0)
    radius = np.quantile(np.linalg.norm(expected.position - centre, axis=1), 0.9) + np.median(expected.scale.max(1))
    camera = (
        look_at(centre + radius * np.array([1.5, -2.2, 1]), centre),
        perspective(size, 45, radius / 100, radius * 1e4),
    )
    found, wanted = (reference.render([reference.Placed(one, np.eye(4))], *camera, size) for one in (splats, expected))
    assert wanted[..., 3].max() > 0.01
    return reference.psnr(found, wanted)


@st.composite
def damaged(draw, data):
    """The bytes cut short, or with a few changed, most often near the start."""
    if draw(st.booleans()):
        return data[: draw(st.integers(0, len(data) - 1))]
    changed = bytearray(data)
    places = st.integers(0, min(len(data), 64) - 1) | st.integers(0, len(data) - 1)
    for place in draw(st.lists(places, min_size=1, max_size=6)):
        changed[place] = draw(st.integers(0, 255))
    return bytes(changed)


def assert_splats_or_our_error(path):
    try:
        splats = formats.read(path).splats
    except formats.SplatFileError as error:
        assert str(error) and "\n" not in str(error)
    else:
        assert len(splats) and all(np.isfinite(array).all() for array in splats.arrays.values())


def skip_without_library(name):
    """For a file that needs one which the 4.2 wheel, or plain Python, lacks."""
    library = "pxr" if ".usd" in name else "OpenImageIO" if name.endswith((".sog", ".json")) else "numpy"
    pytest.importorskip(library)
