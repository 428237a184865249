"""How much a camera blurs, as each of Blender's engines reads its Depth of Field settings."""

from dataclasses import replace

import bpy

from ..render.inputs import Camera

_MILLIMETRE = 1e-3  # Blender's blur takes a unit for a metre, whatever the scene's unit scale
_EEVEE_ORTHOGRAPHIC = 0.04  # its own factor on the aperture
_LEAST = 1e-5  # Blender's limit on the focus distance and the f-stop


def _focus(camera: bpy.types.Object) -> float:
    settings = camera.data.dof
    if not (target := settings.focus_object):
        return max(settings.focus_distance, _LEAST)
    bone = target.pose.bones.get(settings.focus_subtarget) if target.pose else None
    point = (target.matrix_world @ bone.matrix if bone else target.matrix_world).translation
    axis = camera.matrix_world.to_3x3().transposed()[2].normalized()
    return max(abs(axis.dot(point - camera.matrix_world.translation)), _LEAST)


def _aperture(data: bpy.types.Camera, focus: float, engine: str) -> float:
    length, f_stop = data.lens * _MILLIMETRE, max(data.dof.aperture_fstop, _LEAST)
    if engine == "BLENDER_WORKBENCH":  # it moves the lens to focus, and gives an orthographic camera one too
        sensor = _MILLIMETRE * (data.sensor_height if data.sensor_fit == "VERTICAL" else data.sensor_width)
        field = data.ortho_scale * length / sensor if data.type == "ORTHO" else focus
        return length / f_stop * field / max(abs(focus - length), _LEAST)
    if data.type != "ORTHO":
        return length / f_stop
    return (_EEVEE_ORTHOGRAPHIC * focus if "EEVEE" in engine else 1) / f_stop


def with_lens(view: Camera, camera: bpy.types.Object, engine: str) -> Camera:
    """The view through an evaluated camera, blurred as this render engine blurs meshes."""
    if camera.type != "CAMERA" or not camera.data.dof.use_dof:
        return view
    focus = _focus(camera)
    return replace(view, aperture=_aperture(camera.data, focus, engine), focus=focus)
