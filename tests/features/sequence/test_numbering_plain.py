"""Which files make a sequence, and which of them a frame shows."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.core.playback import Playback
from addon.features.sequence.numbering import numbering_of, sequences_among
from addon.formats import SplatFileError


def touch(folder, names):
    for name in names.split():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return [folder / name for name in names.split()]


@pytest.mark.parametrize(
    ("name", "frames", "others"),
    [
        ("a", "a8.ply a9.ply a10.ply a11.ply", "a12.spz b12.ply a.ply a13.ply.bak ._a9.ply"),
        ("a", "a_1.ply a_2.ply a_9.ply a_10.ply", ""),
        ("a", "a.000.compressed.ply a.005.compressed.ply a.010.compressed.ply", "a.005.ply"),
        ("take2", "take2_01.spz take2_02.spz", "take3_01.spz take3_02.spz"),
        ("f_lod0", "f_1_lod0.ply f_2_lod0.ply f_3_lod0.ply", "f_1_lod1.ply"),
        ("scan", "scan/1712000000123.ply scan/1712000000157.ply scan/1712000000190.ply", ""),
        ("[a]+", "[a]+9.lcc2 [a]+10.lcc2", "aa11.lcc2"),
        ("shot.v", "shot.v_9/meta.json shot.v_10/meta.json", "shot.v_11/notes.txt"),
        ("f", "t1/f1/meta.json t1/f2/meta.json", "t2/f1/meta.json t3/f1/meta.json t4/f1/meta.json"),
        ("f", "f9/cloud/iteration_700/cloud.ply f10/cloud/iteration_700/cloud.ply", ""),
        ("f", "f1/iteration_7/a.ply f2/iteration_7/a.ply", "f1/iteration_8/a.ply f1/iteration_9/a.ply"),
    ],
)
def test_any_frame_leads_to_all_in_natural_order(tmp_path, name, frames, others):
    paths = touch(tmp_path, frames)
    touch(tmp_path, others)
    for path in paths:
        assert (numbering_of(path).paths, numbering_of(path).name) == (paths, name)
    assert sequences_among(paths) == paths[:1]


def test_a_hole_in_even_numbers_stays_a_frame_and_is_named(tmp_path):
    numbering = numbering_of(touch(tmp_path, "a_006.ply a_008.ply a_012.ply")[0])
    assert numbering.numbers == ["006", "008", "010", "012"] and "010" in numbering.notes[0]


def test_a_lone_file_is_no_sequence_and_a_number_that_comes_twice_is_refused(tmp_path):
    lone, _, first, *_ = touch(tmp_path, "run1/cloud_7.ply run2/cloud_7.ply a1.ply a01.ply a2.ply")
    assert numbering_of(lone).paths == [lone]
    with pytest.raises(SplatFileError, match="same number"):
        numbering_of(first)


@given(st.integers(-500, 500), st.integers(-40, 40), st.booleans(), st.integers(-9999, 9999), st.floats(-0.49, 0.49))
def test_a_frame_and_its_subframes_show_the_file_that_exact_numbers_give(start, tenths, loop, frame, subframe):
    place = (frame - start) * abs(tenths) // 10
    place = 23 - place if tenths < 0 else place
    playback = Playback(start, float(np.float32(tenths / 10)), loop)
    assert playback.whole_place(frame + subframe, 24) == (place % 24 if loop else np.clip(place, 0, 23))


@pytest.mark.parametrize(
    ("names", "first"),
    [
        ("take/a_1.sog take/a_2.sog take/._a_0.sog take/notes_1.txt", "take/a_1.sog"),
        ("take/f1/meta.json take/f2/meta.json", "take/f1"),
        ("take/lod-meta.json take/0_0/meta.json take/0_1/meta.json", "take"),
        ("take/a_1.ply", "take"),
        ("f1/iteration_7000/a.ply f1/iteration_30000/a.ply f2/iteration_30000/a.ply", "f1"),
    ],
)
def test_a_folder_stands_for_the_sequence_in_it(tmp_path, names, first):
    touch(tmp_path, names)
    assert sequences_among([tmp_path / names.partition("/")[0]]) == [tmp_path / first]
