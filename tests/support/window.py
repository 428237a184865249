"""A real Blender window with the extension installed, driven from outside.

From a script, with SPLAT_LAYOUT_BLENDER_ROOT set and the checkout and tests/ on PYTHONPATH:

    with open_window() as window:
        window.import_splats("/captures/plant.ply")
        window.save_screenshot("plant.png")
"""

import re
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import ImageGrab

from support import window_blender as inside
from support import window_channel as channel
from support import window_process as process
from support.window_input import Input
from tools.build import ZIP

if TYPE_CHECKING:
    import bpy

PATIENCE = 180  # seconds, after which Blender counts as hung
QUIET_LOOPS = 4  # an event can take a few turns of Blender's main loop to become a redraw
CONSOLE_FAULT = re.compile(
    # Blender 5 logs as "00:02.374  gpu.shader  | ERROR ...", and Blender 4 starts the line with the level.
    r"Traceback|cannot draw|(^|\| )ERROR|GL_INVALID|GPU\w* ?(error|:)|Python context internal",
    re.M,
)


class BlenderError(Exception):
    pass


class View(NamedTuple):
    matrix: np.ndarray
    projection: np.ndarray
    size: tuple[int, int]
    corner: tuple[int, int]  # the region's top left pixel in the window


class Window(Input):
    """`viewport` counts the 3D views from the top left; a quad view has four."""

    def __init__(self, display, connection, console):
        self.display, self._connection, self._console = display, connection, console

    def run(self, function, *arguments, viewport=0):
        """Calls a function or lambda inside Blender, in a viewport's context (None for none).

        The values, modules and functions that it names travel with it. It also finds `bpy`, `api` and
        `session()`, `extension("render.routes")`: import those under TYPE_CHECKING. mathutils values return as arrays.
        An operator adds an undo step only when called as `operator("EXEC_DEFAULT", True)`.
        """
        self._connection.send_bytes(channel.encode((function, arguments, viewport)))
        if not self._connection.poll(PATIENCE):
            raise BlenderError(f"Blender hangs:\n{self.read_console()}")
        try:
            result, failure = channel.decode(self._connection.recv_bytes())
        except (EOFError, ConnectionError):
            raise BlenderError(f"Blender has ended:\n{self.read_console()}{self._crash_logs()}") from None
        if failure:
            raise BlenderError(failure)
        return result

    def _crash_logs(self):
        return "".join(log.read_text(errors="replace") for log in Path(self._console.name).parent.glob("*.crash.txt"))

    def wait_until(self, condition):
        """For work that Blender does on other threads or timers. `condition` runs out here."""
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, f"gave up waiting for {condition}"

    def settle(self):
        """Waits until Blender stops redrawing. It asks for no redraw, so that a missing one shows."""
        seen = []

        def is_quiet():
            seen.append(self.run(inside.activity, viewport=None))
            return seen[-QUIET_LOOPS:] == [(seen[-1][0], False)] * QUIET_LOOPS

        self.wait_until(is_quiet)

    def wait_for_tools(self):
        """Until no modal operator runs. One that follows another ends only at its next timer."""
        self.wait_until(lambda: not self.run(inside.modal_operators))
        self.settle()

    def redraw(self):
        self.run(lambda: [area.tag_redraw() for area in bpy.context.screen.areas])
        self.settle()

    def reset(self):
        """The factory scene and layout, an empty undo history, and the pointer in the viewport."""
        self.key("Escape")
        self.run(inside.load_factory_scene, viewport=None)
        view = self.view()
        self.move(view.corner)  # Blender learns where the pointer is only when it moves
        self.move(np.add(view.corner, np.divide(view.size, 2)))

    def clear(self):
        """No objects and no overlays on black, where Solid shows a mesh in its flat `color`."""
        self.run(inside.clear)

    def import_splats(self, path):
        self.run(lambda: bpy.ops.import_scene.splats("EXEC_DEFAULT", True, filepath=str(path)))
        self.settle()
        self.run(lambda: setattr(bpy.context.space_data, "show_region_hud", False))  # it covers a corner

    def push_undo(self):
        """Makes what `run` has set up the state that the next undo returns to."""
        self.run(lambda: bpy.ops.ed.undo_push(message="Set up"))

    def view(self, viewport=0):
        self.settle()
        return View(*self.run(inside.describe_view, viewport=viewport))

    def set_view(self, matrix, perspective="PERSP", distance=4, viewport=0):
        """`distance` places the orbit's centre, and is the zoom of an "ORTHO" view."""
        self.run(inside.set_view, matrix, perspective, distance, viewport=viewport)
        self.settle()

    def pixel(self, point, viewport=0):
        """Where a world point is in the window."""
        view = self.view(viewport)
        x, y, _, w = view.projection @ view.matrix @ (*point, 1)
        return view.corner + np.array([w + x, w - y]) / (2 * w) * view.size

    def _grab(self, viewport):
        self.settle()
        return self._grab_now(None if viewport is None else self.view(viewport))

    def _grab_now(self, view):
        box = None if view is None else np.ravel([view.corner, np.add(view.corner, view.size)]).tolist()
        return ImageGrab.grab(box, xdisplay=self.display)

    def screenshot(self, viewport=0):
        """(height, width, 3) in 0..1, top row first, of a viewport or, with None, the whole window."""
        return np.asarray(self._grab(viewport)) / 255

    def glance(self, view=None):
        """That view or the whole window as it is now, for a Blender that is too busy to settle."""
        return np.asarray(self._grab_now(view)) / 255

    def save_screenshot(self, path, viewport=None, **options):
        self._grab(viewport).save(path, **options)

    def command(self, *arguments):
        """Runs `blender -c` in another process, with this window's saved preferences."""
        return process.command(Path(self._console.name).parent, arguments)

    def read_console(self):
        """What Blender has printed since the last call."""
        return self._console.read()

    def check_console(self):
        self.settle()
        printed = self.read_console()
        assert not CONSOLE_FAULT.search(printed), f"Blender's console shows a fault:\n{printed}"


@contextmanager
def open_window(size=(800, 600)):
    with tempfile.TemporaryDirectory() as folder, process.x_server(size) as display:
        log = Path(folder, "console.txt")
        with process.blender(display, size, folder, log) as connection, log.open(errors="replace") as console:
            window = Window(display, connection, console)
            window.run(inside.install, ZIP)
            window.reset()
            yield window
