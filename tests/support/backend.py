"""Puts Blender on the GPU back end that the test target names. The Linux wheels have no switch for it."""

import ctypes
import os
import re
import subprocess
from pathlib import Path

BACKEND = os.environ.get("SPLAT_LAYOUT_BACKEND")  # "OPENGL", "VULKAN", "NONE", or None for Blender's own choice

_VULKAN = 8  # in Blender's eGPUBackendType


def _select_vulkan():
    """Calls the unexported functions behind --gpu-backend, by their addresses in the loaded library."""
    maps = Path("/proc/self/maps").read_text()
    start, library = re.search(r"^(\w+)-.* (/.*/bpy/__init__\.so)$", maps, re.MULTILINE).groups()
    symbols = subprocess.run(["nm", "--demangle", library], capture_output=True, text=True, check=True).stdout
    for offset in re.findall(r"^(\w+) t GPU_backend_type_selection_set\w*\(\w+\)$", symbols, re.MULTILINE):
        ctypes.CFUNCTYPE(None, ctypes.c_int)(int(start, 16) + int(offset, 16))(_VULKAN)


def choose_in_wheel(bpy):
    """Before the GPU starts."""
    if BACKEND == "OPENGL":  # Blender falls back to it when it finds no Vulkan driver
        os.environ["VK_DRIVER_FILES"] = os.environ["VK_ICD_FILENAMES"] = "/missing"
    elif BACKEND == "VULKAN" and bpy.app.version < (5, 0):
        _select_vulkan()
