"""Has the self-check run once for each GPU, driver and version, and remembers what it found."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

import bpy
import gpu

from ..data.extension import EXTENSION
from ..render.checks import self_check
from ..render.device import sources
from ..render.device.state import Device
from ..render.routes import Part


def machine() -> dict[str, str]:
    """What a pass's answer can depend on, besides our own code."""
    return {
        "Blender": f"{bpy.app.version_string} ({bpy.app.build_hash.decode()})",
        "Back end": gpu.platform.backend_type_get(),
        "GPU": f"{gpu.platform.renderer_get()} ({gpu.platform.vendor_get()})",
        "Driver": gpu.platform.version_get(),
    }


def _verdict_file() -> Path:
    """One for each machine, since a render farm may share the user's folder."""
    code = sorted([*sources.FOLDER.rglob("*.glsl"), *Path(self_check.__file__).parents[1].rglob("*.py")])
    key = hashlib.sha256(repr(machine()).encode() + b"".join(path.read_bytes() for path in code))
    return Path(bpy.utils.extension_path_user(EXTENSION, path="self_check"), f"{key.hexdigest()[:32]}.json")


def check(device: Device) -> frozenset[Part]:
    broken = self_check.broken_parts(device)
    with suppress(OSError):  # then the next start checks again
        path = _verdict_file()
        path.unlink(missing_ok=True)
        if Part.DRAWING not in broken:  # too grave to take on trust
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps([part.name for part in broken]), encoding="utf-8")
    return broken


def remembered() -> frozenset[Part] | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return frozenset(Part[name] for name in json.loads(_verdict_file().read_text(encoding="utf-8")))
    return None


def sentences(broken: frozenset[Part]) -> list[str]:
    return [part.sentence for part in Part if part in broken]


def one_line(broken: frozenset[Part]) -> str:
    if len(broken) == 1:
        return sentences(broken)[0]
    return f"{len(broken)} passes fail on this GPU, and simpler ones stand in. Splat Layout's preferences list them."
