import pytest

from support import reference, views
from support.blender import Matrix, api, assert_same_picture, import_file, work_done

pytestmark = pytest.mark.back_end


@pytest.mark.parametrize("name", views.NAMES)
def test_reference_view(name):
    view = views.View(name)
    for path, matrix in view.objects:
        obj = import_file(path)
        obj.matrix_world = Matrix(matrix)
        obj.data.splat_layout.antialiased &= view.may_antialias
    for sort, raster in [(sort, raster) for sort in ("GPU", "NUMPY") for raster in ("QUADS", "TILES")]:
        before = work_done()
        picture = api.render(*view.camera, **view.optics, sort=sort, raster=raster)
        work = work_done() - before
        moving = api.render(*view.camera, **view.optics, sort=sort, raster=raster, moving=True)
        print(name, sort, raster, *(f"{reference.psnr(each, view.picture):.1f} dB" for each in (picture, moving)))
        assert_same_picture(picture, view.picture)
        assert (work["radix_sort"], work[raster.lower()]) == (sort == "GPU", 1)
        assert_same_picture(moving, view.picture, at_least=32)
