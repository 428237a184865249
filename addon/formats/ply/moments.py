"""4D splats, which move and fade with time: the layouts that trainers write, and one moment of each."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...core import parallel, quaternions
from ...core.sh import dc_from_colour
from ...core.splats import Splats, blocks
from ...core.transforms import thinned
from ..common.activation import activate_scale, normalise_rotation
from ..common.columns import listed
from ..common.errors import SplatFileError
from .properties import numbered

Columns = Mapping[str, np.ndarray]

# A time alone, as a lidar stamps it, makes no file 4D. It also needs a length of life.
TIMES = ("trbf_center", "t", "time", "t_mu", "mu_t", "t_center", "lifetime_mu")
LIVES = ("trbf_scale", "t_scale", "scale_t", "scale_t_0", "t_sigma", "sigma_t", "duration", "lifetime_w")
SPIN, RIGHT_ROTATION = numbered("omega", 4), numbered("rot_r", 4)
SAMPLE_SIZE = 4096
FAINTEST = 1 / 255  # that is ever drawn


class Motion(NamedTuple):
    trainer: str
    columns: tuple[str, ...]  # the time of each splat comes first
    # From activated splats, whose rotations keep their stored lengths, to those at a time. It changes neither input.
    at: Callable[[Splats, Columns, float], Splats]


def motion_of(names: set[str]) -> Motion | None:
    """None for a still capture. Refuses a 4D one whose rules are not known."""
    times, lives = ([name for name in known if name in names] for known in (TIMES, LIVES))
    if not (times and lives):
        return None
    terms = {name for name in names if name.startswith(("motion_", "control_"))}
    if {"trbf_center", "trbf_scale"} <= names and terms == set(cubic := numbered("motion", 9)):
        spin = SPIN if names.issuperset(SPIN) else ()
        return Motion("Spacetime Gaussians", ("trbf_center", "trbf_scale", *cubic, *spin), spacetime_at)
    if {"t", "t_scale"} <= names and terms == set(linear := numbered("motion", 3)):
        return Motion("FreeTimeGS", ("t", "t_scale", *linear), free_time_at)
    if "t" in names and lives in (["scale_t"], ["scale_t_0"]) and names.issuperset(RIGHT_ROTATION):
        if sum(name.startswith("f_rest_") for name in names) not in (0, 9, 24, 45):
            raise SplatFileError(
                "it is a 4D capture whose colours depend on the length of its clip, which it does not state; "
                "export one frame from its trainer"
            )
        return Motion("4D Gaussian Splatting", ("t", *lives, *RIGHT_ROTATION), sliced_at)
    raise SplatFileError(
        f"it is a 4D capture (it has {listed(times + lives)}) whose rules of motion are not known; "
        "export one frame from its trainer"
    )


def typical_time(motion: Motion, splats: Splats, columns: Columns) -> float:
    """Most clips run from 0 to 1. Where little is alive at 0.5, the time of the middle splat is taken."""
    rows = thinned(np.flatnonzero(np.isfinite(columns[motion.columns[0]])), SAMPLE_SIZE)
    if not len(rows):
        return 0.5
    sample = {name: column[rows] for name, column in columns.items()}
    median = float(np.sort(sample[motion.columns[0]])[len(rows) // 2])
    at_half, at_median = (np.nansum(motion.at(splats[rows], sample, time).opacity) for time in (0.5, median))
    return 0.5 if at_half >= at_median / 2 else median


def span_of(motion: Motion, columns: Columns) -> tuple[float, float]:
    """No file states it. Most clips run from 0 to 1, though training pushes some splats' times beyond that."""
    times = thinned(columns[motion.columns[0]], SAMPLE_SIZE)
    if not len(times := times[np.isfinite(times)]):
        return 0.0, 1.0
    first, early, late, last = np.quantile(times, [0.01, 0.1, 0.9, 0.99]).tolist()
    return (0.0, 1.0) if -0.25 < early <= late < 1.25 else (first, last)


def visible_at(motion: Motion, splats: Splats, columns: Columns, time: float) -> Splats:
    def task(rows: slice) -> Splats:
        part = motion.at(splats[rows], {name: column[rows] for name, column in columns.items()}, time)
        part = part[np.flatnonzero(part.opacity >= FAINTEST)]
        normalise_rotation(part.rotation)
        return part if (is_finite := part.finite_rows()).all() else part[is_finite]

    return Splats.joined(parallel.each(task, list(blocks(len(splats)))))


def settle_conventions(motion: Motion, splats: Splats, columns: Columns) -> list[str]:
    """In place, where writers of one layout differ. Returns notes."""
    if motion.at is free_time_at and not (columns["t_scale"] <= 0).any():
        np.log(columns["t_scale"], out=columns["t_scale"])  # as logarithms, every splat would outlive the clip
    # That trainer keeps plain colours in f_dc, which are seldom negative. Converters keep SH there.
    if motion.at is spacetime_at and not splats.degree and np.mean(thinned(splats.sh, SAMPLE_SIZE) < -0.1) < 0.15:
        splats.sh[:] = dc_from_colour(splats.sh)
        return ["RGB colours"]
    return []


def spacetime_at(splats: Splats, columns: Columns, time: float) -> Splats:
    """A cubic path, a rotation that changes linearly, and a bell of opacity."""
    age = time - columns["trbf_center"]
    position = splats.position.copy()
    for power, term in enumerate(np.split(_stacked(columns, numbered("motion", 9)), 3, axis=1), 1):
        position += term * age[:, None] ** power
    rotation = splats.rotation + _stacked(columns, SPIN) * age[:, None] if SPIN[0] in columns else splats.rotation
    opacity = splats.opacity * np.exp(-np.square(age / np.exp(columns["trbf_scale"])))
    return replace(splats, position=position, rotation=rotation, opacity=opacity)


def free_time_at(splats: Splats, columns: Columns, time: float) -> Splats:
    """A straight path, and a Gaussian of opacity."""
    age = time - columns["t"]
    position = splats.position + _stacked(columns, numbered("motion", 3)) * age[:, None]
    opacity = splats.opacity * np.exp(-np.square(age / np.exp(columns["t_scale"])) / 2)
    return replace(splats, position=position, opacity=opacity)


def sliced_at(splats: Splats, columns: Columns, time: float) -> Splats:
    """Fudan's splats are Gaussians in space and time, turned by two quaternions. A moment is a slice of each."""
    left, right = (
        quaternions.left_product(each.T / np.linalg.norm(each, axis=1)).transpose(2, 0, 1)
        for each in (splats.rotation.astype(np.float64), _stacked(columns, RIGHT_ROTATION).astype(np.float64))
    )
    conjugate = np.diag([1, -1, -1, -1])
    turn = (left @ conjugate @ right @ conjugate)[:, ::-1, ::-1]  # a quaternion's w stands for time
    life = np.exp(columns["scale_t" if "scale_t" in columns else "scale_t_0"])
    axes = turn * np.column_stack([splats.scale, life])[:, None]
    covariance = axes @ axes.transpose(0, 2, 1)
    shared, variance, age = covariance[:, :3, 3], covariance[:, 3, 3], time - columns["t"]
    velocity = shared / variance[:, None]
    # A row with an invalid number keeps one in its position.
    variances, frames = np.linalg.eigh(np.nan_to_num(covariance[:, :3, :3] - velocity[:, :, None] * shared[:, None]))
    scale = np.sqrt(np.maximum(variances, 0)).astype(np.float32)
    activate_scale(scale, is_log=False)
    return replace(
        splats,
        position=(splats.position + velocity * age[:, None]).astype(np.float32),
        scale=scale,
        rotation=quaternions.from_matrices(frames * np.linalg.det(frames)[:, None, None]).astype(np.float32),
        opacity=(splats.opacity * np.exp(-np.square(age) / variance / 2)).astype(np.float32),
    )


def _stacked(columns: Columns, names: tuple[str, ...]) -> np.ndarray:
    return np.column_stack([columns[name] for name in names])
