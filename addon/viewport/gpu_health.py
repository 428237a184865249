"""Has the self-check and the timing run once for each GPU, driver and version, and remembers what they found."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import bpy
import gpu

from ..data.extension import EXTENSION
from ..render.checks import self_check, timing
from ..render.costs import Costs
from ..render.device import sources
from ..render.device.state import Device
from ..render.routes import Part


class Verdict(NamedTuple):
    broken: frozenset[Part]
    costs: Costs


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


def check(device: Device) -> Verdict:
    broken = self_check.broken_parts(device)
    costs = Costs() if Part.DRAWING in broken else timing.measure(device, broken)
    with suppress(OSError):  # then the next start checks again
        path = _verdict_file()
        path.unlink(missing_ok=True)
        if Part.DRAWING not in broken:  # too grave to take on trust
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps({"broken": [part.name for part in broken], **asdict(costs)}), encoding="utf-8")
    return Verdict(broken, costs)


def remembered() -> Verdict | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        stored = json.loads(_verdict_file().read_text(encoding="utf-8"))
        rasters = {name: (float(fixed), float(rate)) for name, (fixed, rate) in dict(stored["rasters"]).items()}
        return Verdict(
            frozenset(Part[name] for name in stored["broken"]), Costs(float(stored["per_projected"]), rasters)
        )
    return None


def sentences(broken: frozenset[Part]) -> list[str]:
    return [part.sentence for part in Part if part in broken]


def one_line(broken: frozenset[Part]) -> str:
    if len(broken) == 1:
        return sentences(broken)[0]
    return f"{len(broken)} passes fail on this GPU, and simpler ones stand in. Splat Layout's preferences list them."
