"""Real mouse and keyboard events. A pixel is (x, y) from the window's top left."""

import os
import subprocess
from contextlib import contextmanager

import numpy as np

BUTTONS = {"left": 1, "middle": 2, "right": 3, "wheel_up": 4, "wheel_down": 5}


class Input:
    """The part of `Window` that drives xdotool. Each call returns once Blender has reacted."""

    def _xdotool(self, *arguments, settle=True):
        subprocess.run(["xdotool", *map(str, arguments)], env=os.environ | {"DISPLAY": self.display}, check=True)
        if settle:
            self.settle()

    def move(self, pixel):
        self._xdotool("mousemove", *np.floor(pixel).astype(int))

    @contextmanager
    def holding(self, *names):
        """Keeps keys (X names, such as "shift") and mouse buttons down."""
        devices = [("mouse", BUTTONS[name]) if name in BUTTONS else ("key", name) for name in names]
        for device, code in devices:
            self._xdotool(f"{device}down", code)
        try:
            yield
        finally:
            for device, code in reversed(devices):
                self._xdotool(f"{device}up", code)

    def click(self, pixel, *modifiers, button="left"):
        self.move(pixel)
        with self.holding(*modifiers):
            self._xdotool("click", BUTTONS[button])

    def drag(self, start, end, *modifiers, button="left", steps=4):
        self.move(start)
        with self.holding(*modifiers, button):
            for pixel in np.linspace(start, end, steps + 1)[1:]:
                self.move(pixel)

    def key(self, *chords):
        """Presses each in turn, such as "ctrl+z" or "Return", for the editor under the pointer."""
        for chord in chords:
            self._xdotool("key", chord)

    def press(self, chord):
        """As `key`, for a Blender that is too busy to settle."""
        self._xdotool("key", chord, settle=False)

    def type(self, text):
        self._xdotool("type", "--", text.replace("\n", "\r"))  # xdotool's name for Return
