"""The text that a user pastes into a bug report. It names no file, user or host."""

import os
import platform
import time
import tomllib
from pathlib import Path

from ...data.extension import preferences, session
from ...render.checks import benchmark
from ...render.routes import Part
from ...viewport import gpu_health, gpu_start

_MANIFEST = Path(__file__).parents[3] / "blender_manifest.toml"


def _surroundings() -> list[str]:
    settings = preferences()
    facts = {
        "Splat Layout": tomllib.loads(_MANIFEST.read_text(encoding="utf-8"))["version"],
        "System": f"{platform.platform()}, {os.cpu_count()} cores",
        **gpu_health.machine(),
        "Depth Sort": settings.sort,
        "Frame Budget": f"{settings.frame_budget} ms",
        "GPU Memory limit": f"{settings.gpu_memory} MB",
    }
    return [f"{name}: {value}" for name, value in facts.items()]


def _timings(broken: frozenset[Part]) -> list[str]:
    lines = [f"Benchmark: {benchmark.COUNT:,} splats at {benchmark.SIZE[0]}x{benchmark.SIZE[1]}"]
    for name, stages in benchmark.run(session().drawing.device, broken, session().drawing.renderer.costs):
        parts = ", ".join(f"{stage} {1000 * seconds:.1f}" for stage, seconds in stages.items())
        lines.append(f"  {name}: {1000 * sum(stages.values()):.1f} ms ({parts})")
    return lines


def make() -> tuple[list[str], bool]:
    """Its lines, and whether all is well."""
    gpu_start.start_gpu()
    lines, start = _surroundings(), time.perf_counter()
    try:
        broken = session().drawing.check_gpu()
        lines.append(f"Self-check: {'failed' if broken else 'passed'} in {time.perf_counter() - start:.2f} s")
        lines += [f"  {sentence}" for sentence in gpu_health.sentences(broken)]
        if Part.DRAWING not in broken:
            lines += _timings(broken)
    except RuntimeError as error:  # the report is needed most when things go wrong
        return [*lines, f"Stopped: {error}."], False
    return lines, not broken
