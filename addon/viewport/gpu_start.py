"""Starts the GPU in background mode, where nothing has made a context yet."""

import bpy
import gpu


def start_gpu() -> None:
    if not bpy.app.background:
        return
    if hasattr(gpu, "init"):
        gpu.init()
        return
    try:
        gpu.state.blend_get()
    except SystemError:
        _start_gpu_by_rendering()


def _start_gpu_by_rendering() -> None:
    """Before Blender 5.2, only a render leaves a context behind."""
    scene = bpy.data.scenes.new("Start GPU")
    lens = bpy.data.cameras.new("Start GPU")
    camera = bpy.data.objects.new("Start GPU", lens)
    try:
        scene.collection.objects.link(camera)
        scene.camera = camera
        scene.render.engine = "BLENDER_WORKBENCH"
        scene.render.resolution_x = scene.render.resolution_y = 4
        bpy.ops.render.render(scene=scene.name)
    finally:
        bpy.data.batch_remove([scene, camera, lens])
