"""Real faults for the installed extension to meet: broken shaders, and memory that runs out."""

import re
from pathlib import Path


def rewrite_shader(extension, name, old, new):
    """As if Blender had just started with this change. Returns the arguments that undo it."""
    path = extension("render.device.sources").FOLDER / name
    before = path.read_text(encoding="utf-8")
    assert old in before, f"{name} no longer holds {old!r}"
    path.write_text(before.replace(old, new), encoding="utf-8")
    restart(extension)
    return name, before.replace(old, new), before


def restart(extension):
    """Leaves only what is on disk."""
    drawing = extension("data.extension").session().drawing
    drawing.device.release()
    drawing.renderer.release()
    drawing._checked_at, drawing.renderer.broken = None, frozenset()


def _limit_process(megabytes):
    """A software GPU shares the limit."""
    import resource

    used = 1024 * int(re.search(r"VmSize:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    hard = resource.getrlimit(resource.RLIMIT_AS)[1]
    resource.setrlimit(resource.RLIMIT_AS, (hard if megabytes is None else used + megabytes * 10**6, hard))


def _refuse_large_textures(extension, megabytes):
    """Has the GPU refuse each texture above this size, by asking for an impossible height."""
    texture = extension("render.device.textures").Texture
    create = getattr(texture.__init__, "original", texture.__init__)

    def create_if_small(self, device, size, format, values=None, brief=False):
        if 16 * size[0] * size[1] > megabytes * 10**6:
            size, values = (1, 2**20), None
        create(self, device, size, format, values, brief)

    create_if_small.original = create
    texture.__init__ = create if megabytes is None else create_if_small


def leave_memory(extension, megabytes):
    """Leaves a software GPU about so much more than it has, or with None lifts that."""
    import gpu

    if gpu.platform.backend_type_get() == "VULKAN" and "Mesa 22." not in gpu.platform.version_get():
        # Later drivers ignore a failed mmap, and crash. The largest table is a third of what a frame needs.
        _refuse_large_textures(extension, megabytes and megabytes / 3)
    else:
        _limit_process(megabytes)
