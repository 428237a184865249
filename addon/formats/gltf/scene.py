"""Where a glTF's nodes put its splat primitives."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...core.quaternions import to_matrices
from ..common.errors import SplatFileError
from ..common.limits import check_count
from .document import Document
from .members import Json, entry, extensions, member, members, numbers
from .primitives import Primitive, holds_splats

MAX_PLACEMENTS = 10_000  # nodes times primitives, which a small file could otherwise take into the billions
MAX_MATRIX_ENTRY = 1e30


class Placement(NamedTuple):
    primitive: Primitive
    matrix: np.ndarray


def placements(document: Document) -> tuple[list[Placement], list[str]]:
    """Those of the default scene, in the file's order, and notes on what it has besides."""
    meshes: dict[int, list[Json]] = {}
    found: list[tuple[Json, np.ndarray]] = []
    notes = []
    for node, matrix in _nodes(document.root):
        if "mesh" not in node:
            continue
        index = member(node, "mesh", int)
        if index not in meshes:
            listed = members(entry(document.root, "meshes", index), "primitives", dict)
            meshes[index] = list(filter(holds_splats, listed))
            if len(meshes[index]) < len(listed):
                notes.append("ordinary meshes left for File > Import > glTF 2.0")
        found += [(primitive, matrix) for primitive in meshes[index]]
        if len(found) > MAX_PLACEMENTS:
            raise SplatFileError(f"its nodes place splat primitives more than {MAX_PLACEMENTS:,} times")
        if meshes[index] and not (np.abs(matrix) < MAX_MATRIX_ENTRY).all():
            raise SplatFileError("one of its nodes has a transform that is out of range")
        if meshes[index] and "EXT_mesh_gpu_instancing" in extensions(node):
            notes.append("instances from EXT_mesh_gpu_instancing ignored")
    if not found:
        raise SplatFileError("it holds no splats; for meshes and points, use Blender's File > Import > glTF 2.0")

    return _load(document, found), notes


def _load(document: Document, found: list[tuple[Json, np.ndarray]]) -> list[Placement]:
    primitives: dict[int, Primitive] = {}
    placed, count = [], 0
    for description, matrix in found:
        if id(description) not in primitives:
            primitives[id(description)] = Primitive(document, description)
        primitive = primitives[id(description)]
        count += primitive.count
        if primitive.count:
            # On the way, since each compressed primitive is expanded here.
            check_count(count, "its nodes place more splats than the limit of {limit:,}")
            placed.append(Placement(primitive, matrix))
    return placed


def _nodes(root: Json) -> Iterator[tuple[Json, np.ndarray]]:
    """Each node with its matrix in the scene. No recursion, since a chain may be of any length."""
    pending = [(index, np.eye(4)) for index in reversed(_top_nodes(root))]
    seen = set()
    while pending:
        index, parent = pending.pop()
        if index in seen:
            raise SplatFileError("its nodes are not a tree: one is its own ancestor or has several parents")
        seen.add(index)
        node = entry(root, "nodes", index)
        matrix = parent @ _local_matrix(node)
        yield node, matrix
        pending += [(child, matrix) for child in reversed(members(node, "children", int))]


def _top_nodes(root: Json) -> list[int]:
    if member(root, "scenes", list, []):
        return members(entry(root, "scenes", member(root, "scene", int, 0)), "nodes", int)
    nodes = members(root, "nodes", dict)
    children = {child for node in nodes for child in members(node, "children", int)}
    return [index for index in range(len(nodes)) if index not in children]


def _local_matrix(node: Json) -> np.ndarray:
    matrix = np.eye(4)
    if "matrix" in node:
        matrix[:3] = numbers(node, "matrix", [0] * 16).reshape(4, 4).T[:3]
        return matrix
    if "rotation" in node:
        matrix[:3, :3] = to_matrices(np.roll(numbers(node, "rotation", [0, 0, 0, 1]), 1)[None])[0]
    matrix[:3, :3] *= numbers(node, "scale", [1, 1, 1])
    matrix[:3, 3] = numbers(node, "translation", [0, 0, 0])
    return matrix
