from support.blender import module


def test_a_bad_file_does_not_silence_the_good_ones():
    relayed, reported = module("features.common.browser").relayed, "INFO Imported a.\n"
    assert relayed("", reported) == [("INFO", "Imported a.")]
    both = [("ERROR", "Cannot import b."), ("WARNING", "Imported a.")]
    assert relayed("Error: Cannot import b.\n", reported) == both
