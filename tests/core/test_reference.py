import pytest

from addon import formats
from support import reference, views


@pytest.mark.parametrize("name", views.NAMES)
def test_the_reference_renderer_matches_the_reference_pictures(name):
    view = views.View(name)
    captures = [(formats.read(path), matrix) for path, matrix in view.objects]
    placed = [reference.Placed(capture.splats, matrix, capture.antialiased) for capture, matrix in captures]
    # Rounding the pictures to 8 bits alone gives 58.9 dB.
    assert reference.psnr(reference.render(placed, *view.camera, view.depth), view.picture) >= 58
