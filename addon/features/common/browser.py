"""File browsers for the operators that change the scene.

Blender does not register an operator that a file browser runs. The redo panel would go on showing the one before,
and adjusting that would undo both. So a browser is an operator of its own, which calls the real one.
If that goes on as a long tool, Blender registers it and shows its reports when it ends.
"""

import re
from operator import attrgetter
from typing import Any, Literal

import bpy
from bpy.props import StringProperty

from ...viewport.regions import largest_viewport


class Browsed(bpy.types.Operator):
    """The real operator. Blender shows no report of one that a script calls, so it keeps them for its browser."""

    reported: StringProperty(description="What the last run reported", options={"SKIP_SAVE", "HIDDEN"})

    browser = ""  # its bl_idname

    def say(self, kind: Literal["INFO", "WARNING"], sentences: str) -> None:
        self.report({kind}, sentences)
        self.reported += f"{kind} {' '.join(sentences.splitlines())}\n"

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        if any(getattr(self, name, None) for name in ("filepath", "files")):  # dropped, or chosen in the browser
            return self.execute(context)
        attrgetter(self.browser)(bpy.ops)("INVOKE_DEFAULT", **_options(self))
        return {"CANCELLED"}


class Browser(bpy.types.Operator):
    """Has the properties of the operator that it `runs`."""

    bl_options = {"INTERNAL"}  # without UNDO, so that Blender records the operator that this one calls

    runs = ""

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        area = largest_viewport(context) or context.area
        earlier = context.window_manager.operators[-1:]
        errors, result = "", set[str]()
        way = "INVOKE_DEFAULT" if self.options.is_invoke else "EXEC_DEFAULT"
        with context.temp_override(area=area, region=area.regions[-1] if area else None):
            try:
                result = attrgetter(self.runs)(bpy.ops)(way, True, **_options(self))
            except RuntimeError as error:
                errors = str(error)
        done = [each for each in context.window_manager.operators[-1:] if each not in earlier]
        for kind, sentences in relayed(errors, done[0].properties.reported if done else ""):
            self.report({kind}, sentences)
        return {"FINISHED"} if done or "RUNNING_MODAL" in result else {"CANCELLED"}


def relayed(errors: str, reported: str) -> list[tuple[Any, str]]:
    failures = [("ERROR", re.sub(r"^(Error:|Operator \S+poll\(\)) ", "", line)) for line in errors.splitlines()]
    others = (line.split(" ", 1) for line in reported.splitlines())
    return failures + [(kind, sentences) for kind, sentences in others]


def _options(operator: bpy.types.Operator) -> dict[str, object]:
    """Those that are set, as keyword arguments."""
    properties = operator.properties
    options = {name: getattr(properties, name) for name in properties.keys() if name != "reported"}  # noqa: SIM118
    if "files" in options:
        options["files"] = [{"name": file.name} for file in properties.files]
    return options
