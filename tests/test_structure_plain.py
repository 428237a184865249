"""The rules of docs/architecture.md that can be read from the source."""

import ast
import sys

import pytest

from support.data import ROOT

ADDON = ROOT / "addon"
BLENDER = {"bpy", "bpy_extras", "bmesh", "mathutils"}
DRAWING = {"gpu", "gpu_extras", "blf"}
MAY_IMPORT = {
    "core": set(),
    "formats": {"core", "plyfile", "zstandard", "pxr"},
    "render": {"core", "gpu", "gpu_extras"},
    "data": {"core", *BLENDER},
    "scene": {"core", "formats", "render", "data", *BLENDER},
    "viewport": {"core", "render", "data", "scene", *BLENDER, *DRAWING},
    "features": {"core", "formats", "render", "data", "scene", "viewport", *BLENDER},
    "shot": {"core", "formats", "render", "data", "scene", "viewport", "features", "gpu", *BLENDER},
    "ui": {"core", "render", "data", "features", "bpy"},
    "api": {"core", "render", "data", "scene", "viewport", "features", *BLENDER},
    "session": {"data", "scene", "viewport", "features", "bpy"},
    "registration": {"data", "session", "bpy", "addon_utils"},
}
MODULES = {
    path.relative_to(ADDON).with_suffix("").parts: ast.parse(path.read_text(encoding="utf-8"))
    for path in sorted(ADDON.rglob("*.py"))
    if path != ADDON / "__init__.py"
}


def imports_of(place):
    """Each as a tuple of names, from addon/ or from a library. Those only for type checking do not count."""
    body = [
        node for node in MODULES[place].body if "TYPE_CHECKING" not in ast.unparse(getattr(node, "test", node))[:13]
    ]
    for node in (inner for outer in body for inner in ast.walk(outer)):
        if isinstance(node, ast.Import):
            yield from (tuple(alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = (*(place[: -node.level] if node.level else ()), *filter(None, (node.module or "").split(".")))
            yield from ((*start, alias.name) for alias in node.names)


@pytest.mark.parametrize("layer", sorted({place[0] for place in MODULES}))
def test_a_layer_imports_only_what_it_may(layer):
    allowed = {layer, "numpy", *sys.stdlib_module_names, *MAY_IMPORT[layer]}
    found = [(place, name) for place in MODULES if place[0] == layer for name in imports_of(place)]
    assert found and not [(place, name) for place, name in found if name[0] not in allowed]


def test_a_feature_uses_another_only_through_its_plain_functions():
    with_classes = {place for place, tree in MODULES.items() if "\nCLASSES" in ast.unparse(tree)}
    for place in (place for place in MODULES if place[0] == "features"):
        assert not [name for name in imports_of(place) if name[:3] in with_classes and name[:2] != place[:2]], place


def test_each_module_says_what_it_is_for_in_one_line():
    purposes = {place: (ast.get_docstring(tree) or "").partition("\n\n")[0] for place, tree in MODULES.items()}
    assert not [place for place, purpose in purposes.items() if not purpose or "\n" in purpose]


def test_no_function_rebinds_or_memoises_at_module_level():
    for place, tree in MODULES.items():
        assert not any(isinstance(node, ast.Global) for node in ast.walk(tree)), place
        assert not {("functools", "cache"), ("functools", "lru_cache")} & set(imports_of(place)), place
