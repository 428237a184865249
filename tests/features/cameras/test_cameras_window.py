from typing import TYPE_CHECKING

from support import camera_files as files

if TYPE_CHECKING:
    import bpy

    from support.window_server import session


def test_the_viewport_says_that_it_cannot_show_a_fisheye(window, ball, tmp_path):
    def look_through(path):
        bpy.ops.import_scene.splat_cameras(filepath=path)
        bpy.context.view_layer.objects.active = bpy.context.scene.camera
        bpy.ops.view3d.splat_look_through()

    path = files.write_colmap_text(tmp_path, files.views()[:1])
    path.with_stem("cameras").write_text("7 FISHEYE 600 400 250 250 300 200")
    window.run(look_through, str(path))
    window.settle()
    messages = window.run(lambda: session().viewports.regions.state_of(bpy.context.region).messages)
    assert messages == ["Splats are shown in perspective, not through the panoramic lens of my shot 5."]
