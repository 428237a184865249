"""Extra columns travel with their splats."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_array_equal

from addon.core.splats import Splats
from support.scenes import random_splats

# For each column, the shape of a row and the types that it may have.
COLUMNS = {
    "label": ((), ["?", "u1", "i2", ">i4"]),
    "normal": ((3,), ["i1", "f2", "f8"]),
    "narrow": ((1,), ["f4"]),
    "name": ((), ["U1", "U4"]),
    "time": ((), ["M8[s]"]),
}


@st.composite
def with_extras(draw, count=None):
    splats = random_splats(draw(st.integers(0, 6)) if count is None else count, draw(st.integers(0, 1)))
    for name in draw(st.lists(st.sampled_from(list(COLUMNS)), unique=True)):
        shape, types = COLUMNS[name]
        splats.extras[name] = draw(arrays.arrays(st.sampled_from(types), (len(splats), *shape)))
    return splats


def assert_joined(whole, parts):
    assert set(whole.extras) == {name for part in parts for name in part.extras}
    for name, column in whole.extras.items():
        kind = np.result_type(*(part.extras[name] for part in parts if name in part.extras))
        pieces = [part.extras.get(name, np.zeros((len(part), *COLUMNS[name][0]), kind)) for part in parts]
        assert_array_equal(column.astype(column.dtype.newbyteorder("=")), np.concatenate(pieces), strict=True)


@given(with_extras(), st.data())
def test_slices_masks_and_indices_pick_the_same_rows_of_every_column(splats, data):
    mask = data.draw(arrays.arrays(bool, len(splats)))
    for rows in (data.draw(st.slices(len(splats))), mask, np.flatnonzero(mask)[::-1]):
        picked = splats[rows]
        for name, column in (splats.arrays | splats.extras).items():
            assert_array_equal((picked.arrays | picked.extras)[name], column[rows], strict=True)


@given(st.lists(with_extras(), max_size=4))
def test_joining_fills_gaps_with_zeros_and_promotes_types(parts):
    assert_joined(Splats.joined(parts), parts)


@given(with_extras(6), with_extras(2), st.integers(0, 4))
def test_assigning_is_joining_with_the_rows_around(splats, part, start):
    before, part = splats[np.arange(6)], replace(part, sh=part.sh[:, :1])
    splats[start : start + 2] = part
    assert_joined(splats, [before[:start], part, before[start + 2 :]])


def test_a_slice_is_a_view():
    splats = Splats.zeros(4, 0, {"label": "i4"})
    splats[1:][:2] = replace(random_splats(2, 0), extras={"label": np.uint8([7, 8])})
    assert splats.extras["label"].tolist() == [0, 7, 8, 0]


def test_differing_shapes_are_refused_and_change_nothing():
    one, other = Splats.zeros(2, 0, {"time": "f4"}), replace(random_splats(2, 0), extras={"time": np.ones((2, 1))})
    with pytest.raises(ValueError, match=r"'time' has rows of shape \(\) and of shape \(1,\)"):
        Splats.joined([one, other])
    with pytest.raises(ValueError, match="'time'"):
        one[:] = other
    assert not one.position.any()


@pytest.mark.parametrize("make", [Splats.empty, Splats.zeros])
def test_new_splats_have_the_columns_asked_for(make):
    extras = make(2, 1, {"name": "U3", "normal": ("f2", (3,))}).extras
    assert_array_equal(extras["name"], np.array(["", ""], "U3"), strict=True)
    assert_array_equal(extras["normal"], np.zeros((2, 3), "f2"), strict=True)
    assert make(2, 1).extras == Splats(*random_splats(2).arrays.values()).extras == {}


def test_only_the_five_arrays_must_be_finite():
    splats = replace(random_splats(2), extras={"time": np.full(2, np.nan), "name": np.array(["a", "b"])})
    splats.sh[1, 3, 0] = np.inf
    assert splats.finite_rows().tolist() == [True, False]
