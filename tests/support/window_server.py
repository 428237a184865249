"""Runs inside the windowed Blender: answers requests from a timer, between redraws."""

import importlib
import os
import sys
import traceback
from multiprocessing.connection import Connection

import bpy

from support import window_channel as channel
from tools.install import PACKAGE


def extension(name):
    """A module of the installed extension, such as "render.routes"."""
    return importlib.import_module(f"{PACKAGE}.addon.{name}")


def session():
    return extension("data.extension").session()


def viewports():
    """(area, region) of each 3D view, from the top left; a quad view has four."""
    areas = [area for area in bpy.context.window_manager.windows[0].screen.areas if area.type == "VIEW_3D"]
    found = [(area, region) for area in areas for region in area.regions if region.type == "WINDOW"]
    return sorted(found, key=lambda pair: (-pair[1].y, pair[1].x))


class Server:
    def __init__(self, descriptor):
        self.connection = Connection(descriptor)
        self.redraws = 0
        channel.provided.update(bpy=bpy, extension=extension, session=session, viewports=viewports, server=self)
        bpy.context.preferences.view.show_splash = False
        bpy.types.SpaceView3D.draw_handler_add(self._count_redraw, (), "WINDOW", "POST_PIXEL")
        # Blender handles events and redraws between two calls of a timer.
        bpy.app.timers.register(self._answer, persistent=True)

    def provide(self, **names):
        channel.provided.update(names)

    def _count_redraw(self):
        self.redraws += 1

    def _call(self, function, arguments, viewport):
        if viewport is None:
            return function(*arguments)
        area, region = viewports()[viewport]
        with bpy.context.temp_override(window=bpy.context.window_manager.windows[0], area=area, region=region):
            return function(*arguments)

    def _answer(self):
        if self.connection.poll():
            try:
                request = self.connection.recv_bytes()
            except (EOFError, ConnectionError):
                os._exit(0)  # the test process is gone
            try:
                reply = channel.encode((self._call(*channel.decode(request)), None))
            except Exception:
                reply = channel.encode((None, traceback.format_exc()))
            sys.stdout.flush()
            self.connection.send_bytes(reply)
        return 0.0
