"""Compiles the passes in shaders/ and runs them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gpu
import numpy as np

from . import stats
from .textures import INDEX_TAG, TABLE_WIDTH, Texture

CULLED = 2.0**127  # the sort key of a splat that is not drawn

_FOLDER = Path(__file__).parents[2] / "shaders"
_MAX_GROUPS_PER_AXIS = 65535
_SHARED_DEFINES = {
    "TABLE_WIDTH": TABLE_WIDTH,
    "INDEX_TAG": INDEX_TAG,
    "CULLED": CULLED,
    "WORKGROUP": "shared",  # Blender 5.2 and later reject the plain keyword in a source
}

_shaders: dict[tuple[str, str], gpu.types.GPUShader | None] = {}
_batches: dict[int, gpu.types.GPUBatch] = {}


class CompileError(RuntimeError):
    pass


def _source(name: str) -> str:
    text = (_FOLDER / name).read_text(encoding="utf-8")
    return re.sub(r'^#include "(.+)"$', lambda match: _source(match[1]), text, flags=re.MULTILINE)


def triangle_batch(corners: np.ndarray, triangles: np.ndarray) -> gpu.types.GPUBatch:
    layout = gpu.types.GPUVertFormat()
    layout.attr_add(id="corner", comp_type="F32", len=3, fetch_mode="FLOAT")
    vertices = gpu.types.GPUVertBuf(layout, len(corners))
    vertices.attr_fill("corner", corners.astype(np.float32))
    indices = gpu.types.GPUIndexBuf(type="TRIS", seq=triangles.astype(np.int32))
    return gpu.types.GPUBatch(type="TRIS", buf=vertices, elem=indices)


def _quad_batch(count: int) -> gpu.types.GPUBatch:
    """Each vertex is (±1, ±1, the quad's number)."""
    if count not in _batches:
        corners = np.array([(x, y, quad) for quad in range(count) for y in (-1, 1) for x in (-1, 1)])
        _batches[count] = triangle_batch(corners, (4 * np.arange(count)[:, None] + [0, 1, 2, 2, 1, 3]).reshape(-1, 3))
    return _batches[count]


@dataclass
class Program:
    """A pass and its interface. Each mapping goes from a name in the GLSL to Blender's type for it."""

    name: str
    constants: Mapping[str, str] = field(default_factory=dict)
    samplers: Mapping[str, str] = field(default_factory=dict)
    defines: Mapping[str, object] = field(default_factory=dict)
    # Compute passes:
    group_size: int = 0
    images: Mapping[str, str] = field(default_factory=dict)  # to a texture format
    # Raster passes:
    smooth: Mapping[str, str] = field(default_factory=lambda: {"uv": "VEC2"})
    flat: Mapping[str, str] = field(default_factory=dict)
    writes_depth: bool = False

    def dispatch(self, groups: int, **values: Any) -> None:
        rows = -(-groups // _MAX_GROUPS_PER_AXIS)
        gpu.compute.dispatch(self._bound(values), -(-groups // rows), rows, 1)
        stats.counts["dispatch"] += 1

    def draw(self, quads: int = 1, instances: int = 1, **values: Any) -> None:
        _quad_batch(quads).draw_instanced(self._bound(values), instance_count=instances)

    def draw_batch(self, batch: gpu.types.GPUBatch, **values: Any) -> None:
        batch.draw(self._bound(values))

    def compiled(self) -> gpu.types.GPUShader:
        key = self.name, repr(self.defines)
        if key not in _shaders:
            _shaders[key] = None  # each failed try would print the compiler's log again
            with suppress(Exception):  # Blender raises nothing narrower
                _shaders[key] = self._compile()
        if _shaders[key] is None:
            raise CompileError(f"this GPU cannot compile {self.name}.glsl")
        return _shaders[key]

    def _bound(self, values: Mapping[str, Any]) -> gpu.types.GPUShader:
        shader = self.compiled()
        shader.bind()
        # Constants last: on OpenGL, Blender 5.3 overwrites an integer one when a sampler is set.
        for name, value in sorted(values.items(), key=lambda item: item[0] in self.constants):
            if name in self.samplers:
                shader.uniform_sampler(name, value.gpu)
            elif name in self.images:
                shader.image(name, value.gpu)
            elif "INT" in self.constants[name] or "IVEC" in self.constants[name]:
                shader.uniform_int(name, value)
            else:
                shader.uniform_float(name, np.ravel(value, order="F").tolist() if np.ndim(value) else value)
        return shader

    def _compile(self) -> gpu.types.GPUShader:
        info = gpu.types.GPUShaderCreateInfo()
        for name, value in {**_SHARED_DEFINES, **self.defines}.items():
            info.define(name, str(value))
        for name, kind in self.constants.items():
            info.push_constant(kind, name)
        for slot, (name, kind) in enumerate(self.samplers.items()):
            info.sampler(slot, kind, name)
        for slot, (name, format) in enumerate(self.images.items()):
            kind = "UINT_2D" if format.endswith("UI") else "FLOAT_2D"
            info.image(slot, format, kind, name, qualifiers={"READ", "WRITE"})
        source = _source(f"{self.name}.glsl")
        if self.group_size:
            info.local_group_size(self.group_size, 1, 1)
            info.compute_source(source)
            return gpu.shader.create_from_info(info)
        # Not `no_perspective`: llvmpipe gets that wrong on large quads, and with w = 1 they are the same.
        varyings = gpu.types.GPUStageInterfaceInfo(f"{self.name}_varyings")
        for name, kind in self.smooth.items():
            varyings.smooth(kind, name)
        for name, kind in self.flat.items():
            varyings.flat(kind, name)
        info.vertex_in(0, "VEC3", "corner")
        info.vertex_out(varyings)
        info.fragment_out(0, "VEC4", "result")
        if self.writes_depth and hasattr(info, "depth_write"):
            info.depth_write("ANY")
        info.vertex_source("#define VERTEX\n" + source)
        info.fragment_source(source)
        return gpu.shader.create_from_info(info)


@contextmanager
def raster_state(blend: str = "NONE", depth_test: str = "NONE", write_depth: bool = False) -> Iterator[None]:
    before = gpu.state.blend_get(), gpu.state.depth_test_get(), gpu.state.depth_mask_get()
    try:
        _set_state(blend, depth_test, write_depth)
        yield
    finally:
        _set_state(*before)


def _set_state(blend: str, depth_test: str, write_depth: bool) -> None:
    gpu.state.blend_set(blend)
    gpu.state.depth_test_set(depth_test)
    gpu.state.depth_mask_set(write_depth)


@contextmanager
def drawing_to(colour: Texture, depth: Texture | None = None) -> Iterator[gpu.types.GPUFrameBuffer]:
    # Never kept: a framebuffer belongs to one GPU context, and each window has its own.
    framebuffer = gpu.types.GPUFrameBuffer(color_slots=colour.gpu, depth_slot=depth.gpu if depth else None)
    with framebuffer.bind():
        yield framebuffer


def wait_for_gpu() -> None:
    with drawing_to(Texture((1, 1), "R32F")) as framebuffer:
        framebuffer.clear(color=(0, 0, 0, 0))
        framebuffer.read_color(0, 0, 1, 1, 1, 0, "FLOAT")


def release() -> None:
    _shaders.clear()
    _batches.clear()
