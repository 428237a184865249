"""Checks that every format's tests share."""

import numpy as np
from hypothesis import strategies as st

from addon import formats

from . import reference
from .scenes import look_at, perspective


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
