"""Polls that tell the user why a button is disabled."""

import bpy


def needs(operator: type[bpy.types.Operator], condition: object, reason: str) -> bool:
    """Join several with `and`: the tooltip names the first that fails."""
    if not condition:
        operator.poll_message_set(reason)
    return bool(condition)


def needs_object_mode(operator: type[bpy.types.Operator], context: bpy.types.Context) -> bool:
    return needs(operator, context.mode == "OBJECT", "Switch to Object Mode")
