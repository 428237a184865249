import pytest

from support import reference, views
from support.blender import Matrix, api, assert_same_picture, import_file, work_done

pytestmark = pytest.mark.back_end


@pytest.mark.parametrize("sort", ["GPU", "NUMPY"])
@pytest.mark.parametrize("name", views.NAMES)
def test_reference_view(name, sort):
    view = views.View(name)
    for path, matrix in view.objects:
        import_file(path).matrix_world = Matrix(matrix)
    before = work_done()
    picture = api.render(*view.camera, depth=view.depth, sort=sort)
    print(f"{name} {sort}: {reference.psnr(picture, view.picture):.1f} dB")
    assert_same_picture(picture, view.picture)
    assert (work_done() - before)["radix_sort"] == (sort == "GPU")
    assert_same_picture(api.render(*view.camera, depth=view.depth, sort=sort, moving=True), view.picture, at_least=32)
