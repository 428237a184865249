"""Thins a scene that would not fit into the GPU's memory. Blender cannot tell how much there is."""

import bpy

from ..core.splats import Splats
from ..render.packing import packed_bytes
from . import datablock
from .settings import preferences

_STORED_SHARE = 2 / 3  # the rest is for records and sorting
_WORKING_BYTES = 40  # for each drawn splat
_LONGEST_TABLE = 120_000_000  # a little under what a texture of TABLE_WIDTH by 16384 holds
_MOST_REFUSALS = 6

_refusals = 0


def _limit() -> float:
    return preferences().gpu_memory * 1e6 / 2**_refusals


def note_refusal() -> bool:
    """Halves the limit after the GPU refused an allocation. False once that is hopeless."""
    global _refusals
    if _refusals == _MOST_REFUSALS:
        return False
    _refusals += 1
    return True


def reset() -> None:
    global _refusals
    _refusals = 0


def _stride(needed: float, allowed: float) -> int:
    return max(int(-(-needed // allowed)), 1)


def file_stride() -> int:
    """Every so-manyth splat of the file's captures fits."""
    meshes = [mesh for mesh in bpy.data.meshes if mesh.users and datablock.holds_splats(mesh)]
    stored = sum(packed_bytes(len(mesh.vertices), datablock.degree_of(mesh)) for mesh in meshes)
    return _stride(stored, _STORED_SHARE * _limit())


def upload_stride(splats: Splats) -> int:
    alone = _stride(packed_bytes(len(splats), splats.degree), _STORED_SHARE * _limit())
    return max(file_stride(), alone, _stride(len(splats), _LONGEST_TABLE))


def draw_stride(total: int) -> int:
    return _stride(total, min((1 - _STORED_SHARE) * _limit() / _WORKING_BYTES, _LONGEST_TABLE))
