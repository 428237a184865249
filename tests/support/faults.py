"""Real faults for the installed extension to meet: broken shaders, and memory that runs out."""

import re
from pathlib import Path


def rewrite_shader(extension, name, old, new):
    """As if Blender had just started with this change. Returns the arguments that undo it."""
    path = extension("render.sources").FOLDER / name
    before = path.read_text(encoding="utf-8")
    assert old in before, f"{name} no longer holds {old!r}"
    path.write_text(before.replace(old, new), encoding="utf-8")
    restart(extension)
    return name, before.replace(old, new), before


def restart(extension):
    """Leaves only what is on disk."""
    extension("render.programs").release()
    drawing = extension("scene.drawing")
    drawing.renderer.release()
    drawing._checked_at, drawing.renderer.broken = None, frozenset()


def leave_memory(megabytes):
    """Limits the process to so much more than it has, or with None lifts that. A software GPU shares the limit."""
    import resource

    used = 1024 * int(re.search(r"VmSize:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    hard = resource.getrlimit(resource.RLIMIT_AS)[1]
    resource.setrlimit(resource.RLIMIT_AS, (hard if megabytes is None else used + megabytes * 10**6, hard))


def refuse_large_textures(extension, megabytes):
    """Has the GPU refuse each texture above this size, by asking for an impossible height. None lifts that.

    For Mesa's newer software Vulkan drivers, which crash under `leave_memory`: they ignore a failed mmap.
    """
    texture = extension("render.textures").Texture
    create = getattr(texture.__init__, "original", texture.__init__)

    def create_if_small(self, size, format, values=None):
        if 16 * size[0] * size[1] > megabytes * 10**6:
            size, values = (1, 2**20), None
        create(self, size, format, values)

    create_if_small.original = create
    texture.__init__ = create if megabytes is None else create_if_small
