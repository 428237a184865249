"""Lets other add-ons see a job as one render, though each of its frames takes several of Blender's."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import bpy

_EVENTS = "render_init", "render_pre", "render_post", "render_write", "render_complete"


def _call(handler: Callable, scene: bpy.types.Scene) -> None:
    """As Blender does."""
    try:
        handler(*(scene, None)[: 1 if getattr(getattr(handler, "__code__", None), "co_argcount", 2) == 1 else 2])
    except Exception:
        traceback.print_exc()


@contextmanager
def held(scene: bpy.types.Scene) -> Iterator[Callable[[str], None]]:
    """Keeps Blender from calling the render handlers, and gives the function that calls those of one event."""
    kept = {event: list(getattr(bpy.app.handlers, event)) for event in _EVENTS}

    def tell(event: str) -> None:
        for handler in kept[event]:
            _call(handler, scene)

    with ExitStack() as stack:
        for event, handlers in kept.items():
            getattr(bpy.app.handlers, event).clear()
            stack.callback(getattr(bpy.app.handlers, event).__setitem__, slice(0), handlers)
        yield tell
