"""A mypy plugin that corrects the systematic faults of fake-bpy-module's stubs."""

from collections.abc import Callable

from mypy import nodes, types
from mypy.plugin import AttributeContext, ClassDefContext, FunctionSigContext, Plugin

_BLENDER = ("bpy.", "bpy_extras.", "bmesh.", "gpu.", "gpu_extras.", "mathutils.")
# Members that become Any, by what is amiss with them.
_UNTYPED = {
    "ours": "Mesh.splat_layout Object.splat_layout",
    "class known only at run time": """Object.data Context.space_data AreaSpaces.active bpy_struct.id_data
        bpy_struct.driver_add Addon.preferences Attribute.data NodeSocket.default_value NodeTree.nodes
        Object.modifiers NodeTreeInterface.items_tree NodeTreeInterfaceSocket.default_value
        NodesModifier.properties Strip.elements""",
    "enum filled at run time": """RenderSettings.engine ColorManagedDisplaySettings.display_device
        ColorManagedSequencerColorspaceSettings.name ColorManagedViewSettings.view_transform
        ColorManagedViewSettings.look NodeTreeInterface.new_socket""",
    "missing": """ID.__contains__ Vector.__iter__ Vector.__array__ Matrix.__array__ bpy_prop_array.__iter__
        bpy_prop_array.__getitem__ MatrixStackContext.__enter__ MatrixStackContext.__exit__
        ViewLayer.cycles Scene.cycles Object.cycles Color.__iter__ Strip.use_multiview""",
    "wrong": """bpy_prop_collection.get Buffer.dimensions GPUFrameBuffer.bind GPUOffScreen.bind Menu.draw
        FileHandler.poll_drop _BPyOpsSubModOp.__contains__""",
    "refuses set[str]": "Operator.execute Operator.invoke Operator.modal",
}
_MEMBERS = [name.split(".") for names in _UNTYPED.values() for name in names.split()]
# With Any beside them, anything could be assigned to their settings.
_ALWAYS_THERE = ("bpy.types.Scene", "bpy.types.ViewLayer", "bpy.types.Preferences", "bpy.types.WindowManager")
_ANY = types.AnyType(types.TypeOfAny.special_form)


def _untype_members(ctx: ClassDefContext) -> None:
    """Runs before mypy reads the class's body."""
    for name in (name for owner, name in _MEMBERS if owner == ctx.cls.name and name not in ctx.cls.info.names):
        body = ctx.cls.defs.body
        body[:] = [one for one in body if getattr(getattr(one, "lvalues", [one])[0], "name", None) != name]
        body.append(nodes.AssignmentStmt([nodes.NameExpr(name)], nodes.TempNode(_ANY, no_rhs=True), _ANY))


def _choices(kind: types.Type) -> list[types.ProperType]:
    return types.get_proper_types(types.flatten_nested_unions([kind]))


def _given(kind: types.Type) -> types.Type:
    """The stubs mark nearly everything optional. `X | Any` still checks X, and needs no test for None."""
    if len(choices := _choices(kind)) == 1:
        return kind
    if always := [one for one in choices if types.is_named_instance(one, _ALWAYS_THERE)]:
        return always[0]
    return types.UnionType([_ANY if isinstance(one, types.NoneType) else one for one in choices])


def _taken(kind: types.Type, ctx: AttributeContext | FunctionSigContext, strict_enums: bool) -> types.Type:
    """Blender takes arrays and vectors for sequences. Only a string that is written out can be held to an enum."""
    choices = _choices(kind)
    sequences = [one for one in choices if types.is_named_instance(one, "typing.Sequence")]
    choices += [ctx.api.named_generic_type("typing.Iterable", list(one.args)) for one in sequences]
    if not strict_enums:
        choices = [one.fallback if isinstance(one, types.LiteralType) else one for one in choices]
    return types.UnionType.make_union(list(dict.fromkeys(choices)))


def _attribute(ctx: AttributeContext) -> types.Type:
    return _taken(ctx.default_attr_type, ctx, strict_enums=True) if ctx.is_lvalue else _given(ctx.default_attr_type)


def _signature(ctx: FunctionSigContext) -> types.CallableType:
    signature = ctx.default_signature
    pairs = zip(signature.arg_types, ctx.args, strict=True)
    taken = [_taken(kind, ctx, isinstance(values[0], nodes.StrExpr)) if values else kind for kind, values in pairs]
    return signature.copy_modified(arg_types=taken, ret_type=_given(signature.ret_type))


def _for_blender(hook: Callable) -> Callable:
    """The overloads of `@` differ in just what the hooks would blur."""
    return lambda _plugin, name: hook if name.startswith(_BLENDER) and not name.endswith("__matmul__") else None


class _Corrections(Plugin):
    get_customize_class_mro_hook = _for_blender(_untype_members)
    get_attribute_hook = _for_blender(_attribute)
    get_function_signature_hook = get_method_signature_hook = _for_blender(_signature)


def plugin(_version: str) -> type[Plugin]:
    return _Corrections
