"""Generates the demo's splats: a tree in blossom on a lawn, +Z up, with its light painted on."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from plyfile import PlyData, PlyElement

PROPERTIES = "x y z f_dc_0 f_dc_1 f_dc_2 opacity scale_0 scale_1 scale_2 rot_0 rot_1 rot_2 rot_3"
SH_DC = 0.5 / np.sqrt(np.pi)
SUN = np.array([0.3, -0.5, 0.81])
UP = np.array([0.0, 0, 1])


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _blend(dark: ArrayLike, light: ArrayLike, amount: np.ndarray) -> np.ndarray:
    return np.add(dark, np.subtract(light, dark) * np.clip(amount, 0, 1)[:, None])


def _rows(position: np.ndarray, colour: np.ndarray, scale: ArrayLike, axis: np.ndarray) -> np.ndarray:
    """PLY rows of splats whose third scale lies along `axis`."""
    each = np.ones((len(position), 1))
    axis = _unit(axis) * each
    rotation = _unit(np.column_stack([1 + axis @ UP, np.cross(UP, axis)]))
    return np.hstack([position, (colour - 0.5) / SH_DC, 2 * each, np.log(scale) * each, rotation])


def _lawn(random: np.random.Generator, count: int = 30000) -> Iterator[np.ndarray]:
    radius, angle = 2 * np.sqrt(random.random(count)), random.uniform(0, 2 * np.pi, count)
    position = np.column_stack([radius * np.cos(angle), radius * np.sin(angle), random.uniform(0, 0.1, count)])
    sunlit = np.clip(np.linalg.norm(position - (-0.2, 0.3, 0), axis=1) / 1.4, 0.45, 1)
    green = _blend((0.05, 0.14, 0.05), (0.5, 0.7, 0.25), sunlit * (0.25 + 7 * position[:, 2]))
    yield _rows(position, green, (0.006, 0.006, 0.04), UP + random.normal(0, 0.3, (count, 3)))
    yield _rows(position[:3000] * (0.96, 0.96, 0), green[:3000] * 0.5, (0.06, 0.06, 0.005), UP)
    petals = position[-500:] * (1, 1, 0) + 0.14 * UP
    yield _rows(petals, _blend((0.7, 0.4, 0.5), (1, 0.85, 0.9), sunlit[-500:]), (0.012, 0.012, 0.004), UP)


def _blossom(random: np.random.Generator, centre: np.ndarray, count: int = 220) -> np.ndarray:
    offset = random.normal(0, (0.1, 0.1, 0.06), (count, 3))
    light = 0.45 + 3 * offset @ SUN + 0.3 * (centre[2] - 2) + random.normal(0, 0.12, count)
    pink = _blend((0.62, 0.2, 0.38), (1, 0.9, 0.93), light)
    return _rows(centre + offset, pink, (0.013, 0.013, 0.003), random.normal(size=(count, 3)))


def _branch(random: np.random.Generator, start: np.ndarray, way: np.ndarray, level: int) -> Iterator[np.ndarray]:
    length, radius, count = 0.9 * 0.74**level, 0.11 * 0.6**level, 2000 // 2**level
    along = random.random((count, 1))
    outward = _unit(np.cross(way, random.normal(size=(count, 3))))
    bark = _blend((0.12, 0.08, 0.07), (0.5, 0.37, 0.28), 0.5 * outward @ SUN + random.uniform(0.2, 0.6, count))
    position = start + along * length * way + (1 - 0.35 * along) * radius * outward
    yield _rows(position, bark, (0.007, 0.007, 0.03), way)
    end = start + length * way
    if level >= 3:
        yield _blossom(random, end)
    if level < 4:
        side = _unit(np.cross(way, random.normal(size=3)))
        for turn in np.arange(3) * 2 * np.pi / 3:
            spread = np.cos(turn) * side + np.sin(turn) * np.cross(way, side)
            yield from _branch(random, end, _unit(way + random.uniform(0.5, 1) * spread + 0.1 * UP), level + 1)


def write_demo(path: Path) -> Path:
    random = np.random.default_rng(4)
    rows = np.vstack([*_lawn(random), *_branch(random, np.zeros(3), _unit(np.array([0.1, 0, 1])), 0)])
    vertices = np.rec.fromarrays(list(rows.T), dtype=[(name, "<f4") for name in PROPERTIES.split()])
    PlyData([PlyElement.describe(vertices, "vertex")], comments=["Vertical Axis: z"]).write(str(path))
    return path
