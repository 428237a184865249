"""Compiles the passes in shaders/ and runs them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import gpu
import numpy as np

from . import words
from .sources import source
from .state import Device

if TYPE_CHECKING:
    from .textures import Texture

TABLE_WIDTH = 8192  # see shaders/lib/table.glsl
CULLED = 2.0**127  # the sort key of a splat that is not drawn
FAR = 1e30  # the depth where there is no geometry

_MAX_GROUPS_PER_AXIS = 65535
_SHARED_DEFINES = {"TABLE_WIDTH": TABLE_WIDTH, "WORD_GAP": words.GAP, "CULLED": CULLED, "FAR": FAR, "COUNTING": 0}


class _Compiled(NamedTuple):
    shader: gpu.types.GPUShader
    # On OpenGL, Blender 5.3 writes a sampler's slot into whichever uniform has location 0, even an image's.
    # Textures stay bound from one shader to the next, so a twin that never runs takes that damage.
    texture_binder: gpu.types.GPUShader


class CompileError(RuntimeError):
    pass


def is_opengl() -> bool:
    return gpu.platform.backend_type_get() == "OPENGL"


def is_software_gpu() -> bool:
    return gpu.platform.device_type_get() == "SOFTWARE"


def triangle_batch(corners: np.ndarray, triangles: np.ndarray) -> gpu.types.GPUBatch:
    layout = gpu.types.GPUVertFormat()
    layout.attr_add(id="corner", comp_type="F32", len=3, fetch_mode="FLOAT")
    vertices = gpu.types.GPUVertBuf(layout, len(corners))
    vertices.attr_fill("corner", corners.astype(np.float32))
    indices = gpu.types.GPUIndexBuf(type="TRIS", seq=triangles.astype(np.int32))
    return gpu.types.GPUBatch(type="TRIS", buf=vertices, elem=indices)


def quad_batch(corners: np.ndarray) -> gpu.types.GPUBatch:
    """Four corners make a quad, in the order of a triangle strip."""
    return triangle_batch(corners, (np.arange(0, len(corners), 4)[:, None] + [0, 1, 2, 2, 1, 3]).reshape(-1, 3))


def _numbered_quads(device: Device, count: int) -> gpu.types.GPUBatch:
    """Each vertex is (±1, ±1, the quad's number)."""
    if count not in device.quad_batches:
        corners = np.array([(x, y, quad) for quad in range(count) for y in (-1, 1) for x in (-1, 1)])
        device.quad_batches[count] = quad_batch(corners)
    return device.quad_batches[count]


@dataclass(frozen=True, eq=False)
class Program:
    """A pass and its interface. Each mapping goes from a name in the GLSL to Blender's type for it."""

    name: str
    constants: Mapping[str, str] = field(default_factory=dict)
    samplers: Mapping[str, str] = field(default_factory=dict)
    defines: Mapping[str, object] = field(default_factory=dict)
    generated: Mapping[str, str] = field(default_factory=dict)  # GLSL to include, by a name that is no file
    # Compute passes:
    group_size: int = 0
    images: Mapping[str, str] = field(default_factory=dict)  # to a texture format; they are only written
    # Raster passes:
    smooth: Mapping[str, str] = field(default_factory=lambda: {"uv": "VEC2"})
    flat: Mapping[str, str] = field(default_factory=dict)
    outputs: Mapping[str, str] = field(default_factory=lambda: {"result": "VEC4"})
    vertex_stage: str = ""  # its file, if not the pass's own

    def dispatch(self, device: Device, threads: int, **values: Any) -> None:
        """A few more threads may run."""
        groups = -(-threads // self.group_size)
        rows = -(-groups // _MAX_GROUPS_PER_AXIS)
        gpu.compute.dispatch(self._bound(device, values), -(-groups // rows), rows, 1)
        device.counts["dispatch"] += 1

    def draw(self, device: Device, quads: int = 1, instances: int = 1, **values: Any) -> None:
        self.draw_batch(device, _numbered_quads(device, quads), instances, **values)

    def draw_batch(self, device: Device, batch: gpu.types.GPUBatch, instances: int = 1, **values: Any) -> None:
        batch.draw_instanced(self._bound(device, values), instance_count=instances)

    def counting(self, counts: bool) -> "Program":
        """If it `counts`, a variant that gives numbers of fragments in place of colours."""
        return self._counter if counts else self

    @cached_property
    def _counter(self) -> "Program":
        return replace(self, defines={**self.defines, "COUNTING": 1})

    @property
    def all_defines(self) -> dict[str, object]:
        return {**_SHARED_DEFINES, "GROUP_SIZE": self.group_size, **self.defines}

    def text(self) -> str:
        return source(f"{self.name}.glsl", self.generated)

    def _compiled(self, device: Device) -> _Compiled:
        if self not in device.shaders:
            device.shaders[self] = None  # each failed try would print the compiler's log again
            with suppress(Exception):  # Blender raises nothing narrower
                shader = self._compile()
                needs_twin = self.samplers and is_opengl()
                device.shaders[self] = _Compiled(shader, self._compile() if needs_twin else shader)
        if (compiled := device.shaders[self]) is None:
            raise CompileError(f"this GPU cannot compile {self.name}.glsl")
        return compiled

    def _run_another(self, device: Device) -> None:
        """After a render has freed any shader, Mesa's software OpenGL unbinds the last one that ran, but takes it for
        bound still. It would crash if that one ran next."""
        idle = _IDLE[bool(self.group_size)]._compiled(device).shader
        if self.group_size:
            gpu.compute.dispatch(idle, 1, 1, 1)
        else:
            _numbered_quads(device, 1).draw(idle)

    def _bound(self, device: Device, values: Mapping[str, Any]) -> gpu.types.GPUShader:
        shader, texture_binder = self._compiled(device)
        if is_opengl() and is_software_gpu():
            self._run_another(device)
        texture_binder.bind()
        for name in self.samplers:
            texture_binder.uniform_sampler(name, values[name].gpu)
        shader.bind()
        for name in self.images:
            shader.image(name, values[name].gpu)
        for name, kind in self.constants.items():
            value = values[name]
            try:
                setter = shader.uniform_int if kind == "INT" else shader.uniform_float
                setter(name, value.ravel("F").tolist() if isinstance(value, np.ndarray) else value)
            except ValueError as error:
                if "not found" not in str(error):  # each OpenGL driver removes those that it finds unused
                    raise
        return shader

    def _compile(self) -> gpu.types.GPUShader:
        info = gpu.types.GPUShaderCreateInfo()
        for name, value in self.all_defines.items():
            info.define(name, str(value))
        for name, kind in self.constants.items():
            info.push_constant(kind, name)
        for slot, (name, kind) in enumerate(self.samplers.items()):
            info.sampler(slot, kind, name)
        for slot, (name, format) in enumerate(self.images.items()):
            kind = "UINT_2D" if format.endswith("UI") else "FLOAT_2D"
            info.image(slot, format, kind, name, qualifiers={"WRITE"})
        text = self.text()
        if self.group_size:
            info.local_group_size(self.group_size, 1, 1)
            info.compute_source(text)
            return gpu.shader.create_from_info(info)
        # Not `no_perspective`: llvmpipe gets that wrong on large quads, and with w = 1 they are the same.
        varyings = gpu.types.GPUStageInterfaceInfo(self.name.replace("/", "_") + "_varyings")
        for name, kind in self.smooth.items():
            varyings.smooth(kind, name)
        for name, kind in self.flat.items():
            varyings.flat(kind, name)
        info.vertex_in(0, "VEC3", "corner")
        info.vertex_out(varyings)
        for slot, (name, kind) in enumerate(self.outputs.items()):
            info.fragment_out(slot, kind, name)
        info.vertex_source("#define VERTEX\n" + (source(self.vertex_stage, {}) if self.vertex_stage else text))
        info.fragment_source(text)
        return gpu.shader.create_from_info(info)


_IDLE = {computes: Program("device/idle", group_size=int(computes)) for computes in (False, True)}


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
def drawing_to(*colours: "Texture", depth: "Texture | None" = None) -> Iterator[gpu.types.GPUFrameBuffer]:
    # Never kept: a framebuffer belongs to one GPU context, and each window has its own.
    framebuffer = gpu.types.GPUFrameBuffer(
        color_slots=[each.gpu for each in colours], depth_slot=depth.gpu if depth else None
    )
    with framebuffer.bind():
        yield framebuffer
