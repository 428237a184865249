"""Every operator and `api` function that can depend on the number of splats. Each entry prepares and returns a call."""

from collections.abc import Callable
from functools import partial

import bpy
import numpy as np

from .call_site import Call, Site, operator
from .scenes import SIZE
from .viewport import extension

Preparation = Callable[[Site], object]
Entry = Callable[[Site], Call]

_FORMATS = {
    "PLY": ".ply",
    "compressed PLY": ".compressed.ply",
    "SPZ": ".spz",
    "GLB": ".glb",
    "SPLAT": ".splat",
    "USD": ".usdc",
    "USDZ": ".usdz",
    "USDA": ".usda",
    "SOG": ".sog",
    "streamed SOG": "lod-meta.json",
}


def _after(*steps: Preparation | Entry) -> Callable:
    """The last step gives the call."""
    return lambda site: [step(site) for step in steps][-1]


def _op(name: str, **values: object) -> Entry:
    """`name` may leave out "object.splats_". A value may be a function of the site."""
    return lambda site: operator(
        name if "." in name else f"object.splats_{name}",
        **{key: value(site) if callable(value) else value for key, value in values.items()},
    )


def _done(entry: Entry) -> Preparation:
    return lambda site: entry(site)()


def _in_viewport(entry: Entry) -> Entry:
    return lambda site: partial(site.in_viewport, entry(site))


def _spot(site: Site) -> np.ndarray:
    return site.spot


def _second(site: Site) -> None:
    site.add("Second").location.x = 0.002 * (site.high - site.low)[0]
    site.obj.select_set(True)


def _turned(site: Site) -> None:
    site.obj.rotation_euler, site.obj.scale = (0.3, 0.2, 1), (2, 2, 2)


def _piece(site: Site) -> Call:
    row = int((site.splats.position == site.spot).all(axis=1).argmax())
    steps = partial(extension("features.select.selecting").piece_at, bpy.context, site.obj, row, True)
    return lambda: extension("features.common.long_tool").finish(steps())


def _blend(site: Site) -> str:
    return str(site.folder / "scene.blend")


def _under(through: bool) -> Entry:
    return lambda site: partial(site.api.under, site.obj, *site.camera, np.ones(SIZE[::-1], bool), through=through)


_REFERENCE = _op("import_scene.splats", filepath=lambda site: site.saved(".ply"), reference=True)
_SAVE = _op("wm.save_as_mainfile", filepath=_blend, compress=False)

CALLS: dict[str, Entry] = {
    "A plain copy in numpy": lambda site: lambda: [array.copy("K") for array in site.splats.arrays.values()],
    **{
        f"{verb} {name}": _op(f"{verb.lower()}_scene.splats", filepath=partial(path_of, ending=ending))
        for name, ending in _FORMATS.items()
        for verb, path_of in (("Export", Site.exported), ("Import", Site.saved))
    },
    "Export a quarter as PLY": _op(
        "export_scene.splats",
        filepath=lambda site: str(site.folder / "quarter.ply"),
        count=lambda site: len(site.splats) // 4,
    ),
    "Import by reference": _REFERENCE,
    "Reload": _after(_done(_REFERENCE), _op("reload")),
    "Embed": _after(_done(_REFERENCE), _op("embed")),
    "Import Cameras": _op("import_scene.splat_cameras", filepath=Site.cameras_file),
    "Convert to Blender's": _op("to_native"),
    "Convert from Blender's": _after(_done(_op("to_native")), _op("from_native")),
    "Turn Over": _op("turn_over"),
    "Quarter Turn": _op("quarter_turn"),
    "Level to Ground": _op("level"),
    "Level by Points": _op("level_points", point=_spot, normal=(0, 0.1, 1)),
    "Measure and Scale": _op("measure", start=_spot, end=lambda site: site.eye, length=1),
    "Add Crop": _op("crop_add"),
    "Apply Crop": _after(_done(_op("crop_add")), _op("crop_apply")),
    "Clean": _op("clean"),
    "Decimate to a half": _op("decimate"),
    "Decimate to a tenth": _op("decimate", ratio=0.1),
    "Surface Mesh at 256": _op("surface_mesh", resolution=256),
    "Align": _after(_second, lambda site: operator("object.splats_align", **site.clicks())),
    "Refine Alignment": _after(_second, _op("align_refine")),
    "Match Colour": _after(_second, _op("match_colour")),
    "Place": _after(Site.add_prop, _op("place", location=_spot)),
    "Drop": _after(Site.add_prop, _op("drop")),
    "Select All": _op("select_all"),
    "Grow a small selection": _after(Site.select_spot, _op("select_more")),
    "Grow a half": _after(Site.select_half, _op("select_more")),
    "Shrink a half": _after(Site.select_half, _op("select_less")),
    "Select Piece": _piece,
    "Select Similar Colour": _after(Site.select_spot, _op("select_colour")),
    "Select by Size": _op("select_size"),
    "Select by Opacity": _op("select_opacity"),
    "Hide": _after(Site.select_half, _op("hide")),
    "Reveal": _after(Site.select_half, _done(_op("hide")), _op("reveal")),
    "Move a half": _after(Site.select_half, _op("translate", offset=(1, 0, 0))),
    "Rotate a half": _after(Site.select_half, _op("rotate", angle=0.5)),
    "Scale a half": _after(Site.select_half, _op("resize", scale=(1.1, 1.2, 1))),
    "Duplicate a half": _after(Site.select_half, _op("duplicate", offset=(1, 0, 0))),
    "Delete a half": _after(Site.select_half, _op("delete")),
    "Extract a half": _after(Site.select_half, _op("extract")),
    "Extract a small selection, trimmed": _after(Site.select_spot, _op("extract", trim=True)),
    "Frame Selected": _in_viewport(_op("view3d.splats_view_selected")),
    "Frame All": _in_viewport(_op("view3d.splats_view_all")),
    "Local View": _in_viewport(_op("view3d.splats_localview")),
    "Light from Scan": _op("world.splats_light", location=lambda site: site.eye),
    "Render, with Workbench": _after(Site.add_prop, Site.add_camera, _op("render.splats")),
    "Playblast": _after(Site.add_prop, Site.add_camera, _op("render.splats", playblast=True)),
    "Viewport Render": _after(Site.add_camera, _in_viewport(_op("render.splats_viewport"))),
    "Blender's Apply Transform": _after(_turned, _op("object.transform_apply")),
    "Blender's Duplicate": _op("object.duplicate"),
    "Blender's Join": _after(_second, _op("object.join")),
    "Blender's Save": _SAVE,
    "Blender's Open": _after(_done(_SAVE), _op("wm.open_mainfile", filepath=_blend)),
    "`api.splats`": lambda site: partial(site.api.splats, site.obj),
    "`api.selection`": _after(Site.select_half, lambda site: partial(site.api.selection, site.obj)),
    "`api.select`": lambda site: partial(site.api.select, site.obj, site.spot_mask()),
    "`api.under`": _under(through=False),
    "`api.under`, through": _under(through=True),
    "`api.render`": lambda site: partial(site.api.render, *site.camera, SIZE),
    "`api.panorama`": lambda site: partial(site.api.panorama, site.eye, (2048, 1024)),
    "`api.ray_cast`": lambda site: partial(site.api.ray_cast, site.eye, site.spot - site.eye),
    "`api.add_crop`": lambda site: partial(site.api.add_crop, site.obj, np.eye(4)),
}
