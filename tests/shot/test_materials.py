"""Holdouts, blended materials, smoke and the world, each at its own depth among splats."""

import numpy as np
import pytest

from addon.core.srgb import to_linear
from support import reference, shots
from support.blender import bpy, module
from support.shots import EEVEE, OFF_THE_EDGE, SIZE, expected, plain, rendered, wall_depth


def set_up(folder, engine, **options):
    if engine == EEVEE:
        shots.skip_eevee_on_software_vulkan()
    shots.set_up(folder, engine, **options)
    return bpy.context.scene


def shade(obj, kind, socket):
    """Gives it one shader, and returns that."""
    tree = obj.active_material.node_tree
    tree.links.clear()
    node = tree.nodes.new(kind)
    tree.links.new(node.outputs[0], tree.nodes["Material Output"].inputs[socket])
    return node


@pytest.mark.parametrize(
    ("engine", "kind"),
    [*(("CYCLES", kind) for kind in ("object", "collection", "material", "reroute", "override")), (EEVEE, "object")],
)
def test_a_holdout_cuts_splats_at_its_depth(tmp_path, engine, kind):
    scene, wall = set_up(tmp_path, engine), shots.add_wall(y=-0.4)
    if kind == "collection":
        scene.collection.children.link(holdouts := bpy.data.collections.new("Holdouts"))
        scene.collection.objects.unlink(wall), holdouts.objects.link(wall)
        bpy.context.view_layer.layer_collection.children["Holdouts"].holdout = True
    elif kind == "material":
        shade(wall, "ShaderNodeHoldout", "Surface")
    elif kind == "override":
        shade(wall, "ShaderNodeHoldout", "Surface")
        bpy.context.view_layer.material_override = wall.data.materials.pop()
    elif kind == "reroute":
        tree, reroute = wall.active_material.node_tree, shade(wall, "NodeReroute", "Surface")
        tree.links.new(tree.nodes.new("ShaderNodeHoldout").outputs[0], reroute.inputs[0])
    wall.is_holdout = kind == "object"
    picture, wanted, right = rendered(tmp_path), expected(depth=wall_depth(3.6)), np.s_[:, SIZE[0] // 2 + 3 :]
    assert (expected()[..., 3] - wanted[..., 3] > 0.3).sum() > 200
    np.testing.assert_allclose(picture[right][..., 3], wanted[right][..., 3], atol=0.02)
    assert reference.psnr((picture * picture[..., 3:])[right], wanted[right]) >= 45
    assert picture[:, :75, 3].min() == 1
    shots.assert_splats_match(picture, wanted, OFF_THE_EDGE)


def mix_in_holdout(obj, share):
    tree, mix = obj.active_material.node_tree, shade(obj, "ShaderNodeMixShader", "Surface")
    tree.links.new(tree.nodes["Principled BSDF"].outputs[0], mix.inputs[1])
    tree.links.new(tree.nodes.new("ShaderNodeHoldout").outputs[0], mix.inputs[2])
    if share == "checks":
        checks = tree.nodes.new("ShaderNodeTexChecker")
        checks.inputs["Scale"].default_value = 31
        tree.links.new(checks.outputs[1], mix.inputs[0])
    elif share == "textured alpha":
        texture = tree.nodes.new("ShaderNodeTexImage")
        texture.image = bpy.data.images.new("Opaque", 4, 4)
        tree.links.new(texture.outputs["Alpha"], tree.nodes["Principled BSDF"].inputs["Alpha"])
    else:
        mix.inputs[0].default_value = share


@pytest.mark.parametrize(
    ("engine", "share", "is_blurred"),
    [
        ("CYCLES", 0.3, True),
        *(("CYCLES", each, False) for each in (0.8, "checks", "textured alpha")),
        (EEVEE, 0.3, False),
    ],
)
def test_a_holdout_mixed_with_a_surface_cuts_splats_by_its_share(tmp_path, engine, share, is_blurred):
    scene, wall = set_up(tmp_path, engine), shots.add_wall(y=-0.4)
    scene.view_settings.view_transform, lens = "Standard", scene.camera.data.dof
    lens.use_dof, lens.focus_distance = is_blurred, 3.6
    mix_in_holdout(wall, share)
    right = np.s_[:, SIZE[0] // 2 + 3 :]
    picture, alone, front = rendered(tmp_path)[right], plain(tmp_path)[right], expected(depth=wall_depth(3.6))[right]
    assert 0.1 < alone[..., 3].mean() < 0.9
    np.testing.assert_allclose(picture[..., 3], front[..., 3] + (1 - front[..., 3]) * alone[..., 3], atol=0.03)
    near = (front[..., :3] / (front[..., 3:] + 1e-9)).clip(0, 1) ** 2.2 * front[..., 3:]
    wanted = near + (1 - front[..., 3:]) * alone[..., :3] ** 2.2 * alone[..., 3:]
    light = picture[..., :3] ** 2.2 * picture[..., 3:]
    assert reference.psnr(light ** (1 / 2.2), wanted ** (1 / 2.2)) >= 40


@pytest.mark.parametrize(("engine", "is_blurred"), [("CYCLES", False), ("CYCLES", True), (EEVEE, False)])
def test_a_holdout_with_clear_parts_cuts_splats_as_it_cuts_a_mesh(tmp_path, engine, is_blurred):
    scene = set_up(tmp_path, engine, splats=shots.backdrop())
    scene.view_settings.view_transform, scene.render.image_settings.color_mode = "Standard", "RGBA"
    scene.camera.data.dof.use_dof, scene.camera.data.dof.focus_distance = is_blurred, 3
    card, solid = shots.add_wall(y=-1), shots.add_box(None, (-0.8, -1, 0), (0.3, 0.1, 0.3))
    card.location.x, solid.is_holdout, tree = 9.6, True, card.active_material.node_tree
    mix_in_holdout(card, "checks")
    tree.links.new(tree.nodes.new("ShaderNodeBsdfTransparent").outputs[0], tree.nodes["Mix Shader"].inputs[1])
    colour, inside = expected((shots.backdrop(), np.eye(4)))[60, 40, :3], np.s_[:, :110]
    picture = rendered(tmp_path)[inside]
    scene.objects["Splats"].hide_render = True
    shots.add_wall(y=1, colour=to_linear(colour)).location.x = 0
    wanted = plain(tmp_path)[inside]
    assert 0.3 < wanted[:, 60:, 3].mean() < 0.7 and wanted[60, 20, 3] == 0
    np.testing.assert_allclose(picture[..., 3], wanted[..., 3], atol=0.03)
    assert reference.psnr(picture * picture[..., 3:], wanted * wanted[..., 3:]) >= 40


@pytest.mark.parametrize("target", ["CYCLES", "EEVEE"])
def test_a_holdout_shader_counts_only_for_the_engine_of_its_output(tmp_path, target):
    set_up(tmp_path, "CYCLES")
    tree = shots.add_wall().active_material.node_tree
    output = tree.nodes.new("ShaderNodeOutputMaterial")
    output.target = target
    tree.links.new(tree.nodes.new("ShaderNodeHoldout").outputs[0], output.inputs["Surface"])
    snapshot, cache = module("scene.snapshot").snapshot_of(bpy.context), module("scene.meshes").MeshCache()
    for engine in ("CYCLES", EEVEE):
        (prop,) = module("scene.props").props_of(snapshot, cache, engine)
        assert prop.kind.name == ("HOLDOUT" if target in engine else "SURFACE")


def test_a_capture_that_is_a_holdout_cuts_meshes_and_other_captures(tmp_path):
    scene = set_up(tmp_path, "CYCLES")
    scene.objects["Splats"].is_holdout, scene.cycles.samples, scene.camera.data.lens = True, 1, 35
    behind = shots.backdrop()
    behind.position[:, 1] += 1
    shots.add_splats(behind, np.eye(4)), shots.add_wall(y=1.5)
    picture, held = rendered(tmp_path), expected()[..., 3]
    np.testing.assert_allclose(picture[..., 3], 1 - held, atol=0.02)
    shots.assert_splats_match(picture[:, :75], expected((behind, np.eye(4)))[:, :75], held[:, :75] == 0)


def add_veil(kind, y):
    if kind == "blended":
        material = shots.add_wall(y=y, colour=(1, 0, 0)).active_material
        material.node_tree.nodes["Principled BSDF"].inputs["Alpha"].default_value = 0.3
        material.surface_render_method = "BLENDED"
        return
    bpy.ops.mesh.primitive_cube_add(location=(3, y, 0), scale=(3, 0.2, 3))
    shots.paint(bpy.context.object, (1, 0, 0))
    node = shade(bpy.context.object, "ShaderNodeVolumePrincipled", "Volume")
    node.inputs["Color"].default_value, node.inputs["Emission Color"].default_value = (0, 0, 0, 1), (1, 0, 0, 1)
    node.inputs["Emission Strength"].default_value = 1


@pytest.mark.parametrize(("engine", "kind"), [("CYCLES", "blended"), ("CYCLES", "smoke"), (EEVEE, "blended")])
def test_a_veil_covers_the_splats_behind_it_and_not_those_before_it(tmp_path, engine, kind):
    scene, far = set_up(tmp_path, engine, splats=shots.backdrop()), shots.backdrop()
    scene.view_settings.view_transform, scene.cycles.samples = "Standard", 32
    near = shots.SPLATS[shots.SPLATS.position[:, 1] < 0]
    near.position[:] *= 0.5
    shots.add_splats(near, np.eye(4)).location.y = -1
    add_veil(kind, 0)
    scene.render.film_transparent = True
    veil, scene.render.film_transparent = plain(tmp_path), False
    picture, front, back = (
        rendered(tmp_path),
        expected((near, shots.Matrix.Translation((0, -1, 0)))),
        expected((far, np.eye(4))),
    )
    veiled = veil[..., :3] ** 2.2 * veil[..., 3:] + (1 - veil[..., 3:]) * back[..., :3] ** 2.2
    wanted = (front[..., :3] / (front[..., 3:] + 1e-9)).clip(0, 1) ** 2.2 * front[..., 3:] + (
        1 - front[..., 3:]
    ) * veiled
    inside = np.s_[:, 90:115]
    assert 0.2 < veil[inside][..., 3].mean() < 0.5 and (front[inside][..., 3] > 0.9).sum() > 200
    assert reference.psnr(picture[inside], wanted[inside] ** (1 / 2.2)) >= 35


@pytest.mark.parametrize(("engine", "has_catcher"), [("CYCLES", False), ("CYCLES", True), (EEVEE, False)])
def test_the_world_is_as_in_a_plain_render_after_one_run_of_the_engine(tmp_path, engine, has_catcher):
    scene, background = set_up(tmp_path, engine), shots.colour_world((1, 1, 1))
    tree = scene.world.node_tree
    tree.links.new(tree.nodes.new("ShaderNodeTexNoise").outputs["Color"], background.inputs[0])
    shots.add_wall(y=2).is_shadow_catcher = has_catcher
    runs = [bpy.ops.render.render() for step in module("shot.job").steps(scene, None) if step.scene]
    clear = (expected()[..., 3] == 0) & OFF_THE_EDGE
    assert len(runs) == 1 and reference.psnr(shots.load(tmp_path / "shot.png"), plain(tmp_path), clear) >= 45


@pytest.mark.parametrize("kind", ["Freestyle", "Grease Pencil"])
def test_lines_are_drawn_once(tmp_path, kind):
    scene = set_up(tmp_path, "CYCLES" if kind == "Freestyle" else "BLENDER_WORKBENCH", splats=shots.SPLATS[:1])
    scene.cycles.samples, scene.render.use_freestyle = 1, kind == "Freestyle"
    shots.colour_world((1, 1, 1))
    if kind == "Freestyle":
        shots.add_wall()
        bpy.context.view_layer.freestyle_settings.linesets.new("Lines").linestyle.alpha = 0.5
    else:
        shots.skip_eevee_on_software_vulkan()
        getattr(bpy.ops.object, "gpencil_add" if bpy.app.version < (4, 3) else "grease_pencil_add")(type="MONKEY")
        bpy.context.object.data.layers[-1].opacity = bpy.context.object.data.layers[0].opacity = 0.5
    picture, without = rendered(tmp_path), plain(tmp_path)
    assert (
        np.ptp(without[..., 0]) > 0.1
        and reference.psnr(picture, without, expected((shots.SPLATS[:1], np.eye(4)))[..., 3] == 0) >= 40
    )


def test_fog_around_the_camera_covers_the_splats_beside_a_prop_as_elsewhere(tmp_path):
    scene = set_up(tmp_path, "CYCLES", splats=shots.backdrop())
    scene.cycles.samples = 4
    add_veil("smoke", -4)
    bpy.context.object.location.x = 0
    shots.add_wall(y=2)  # behind the splats, which are half clear
    scene.objects["Splats"].splat_layout.opacity = 0.05
    red = rendered(tmp_path)[..., 0].mean(axis=0)
    assert np.ptp(red[50:76]) < 0.02 < red[50]
