from support.blender import module


def test_a_bad_file_does_not_silence_the_good_ones():
    both = [("ERROR", "Cannot import b."), ("WARNING", "Imported a.")]
    assert module("features.common.browser").relayed("Error: Cannot import b.\n", "WARNING Imported a.\n") == both
