import pytest

from addon import formats
from support import reference, views


@pytest.mark.parametrize("name", views.NAMES)
def test_the_reference_renderer_matches_the_reference_pictures(name):
    view = views.View(name)
    captures = [(formats.read(path), matrix) for path, matrix in view.objects]
    placed = [reference.Placed(one.splats, matrix, one.antialiased and view.may_antialias) for one, matrix in captures]
    # Rounding the pictures to 8 bits alone gives 58.9 dB.
    assert reference.psnr(reference.render(placed, *view.camera, **view.optics), view.picture) >= 58
