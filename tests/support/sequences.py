"""Generated sequences and 4D captures."""

from dataclasses import replace

import numpy as np
from plyfile import PlyData, PlyElement

from .scenes import ply_columns, random_splats, write_ply


def write_frames(folder, numbers=(8, 9, 10, 11), name="take_{}.ply"):
    """Returns each frame's splats, whose counts and degrees differ."""
    frames = [random_splats(300 + 40 * index, index % 3, seed=index, size=0.1) for index in range(len(numbers))]
    for number, splats in zip(numbers, frames, strict=True):
        (path := folder / name.format(number)).parent.mkdir(parents=True, exist_ok=True)
        write_ply(path, splats)
    return frames


def write_spacetime(path, count=600):
    """Returns what gives the splats at a time."""
    splats, random = random_splats(count, 0, size=0.1), np.random.default_rng(1)
    centre, terms = random.uniform(0, 1, count), random.normal(0, 1, (count, 9))
    columns = ply_columns(splats) | {"trbf_center": centre, "trbf_scale": np.full(count, np.log(0.15))}
    columns |= {f"motion_{index}": column for index, column in enumerate(terms.T)}
    rows = np.rec.fromarrays(list(columns.values()), dtype=[(name, "<f4") for name in columns])
    PlyData([PlyElement.describe(rows, "vertex")]).write(str(path))

    def at(time):
        age = (time - centre)[:, None]
        position = splats.position + terms[:, :3] * age + terms[:, 3:6] * age**2 + terms[:, 6:] * age**3
        return replace(splats, position=position, opacity=splats.opacity * np.exp(-((age[:, 0] / 0.15) ** 2)))

    return at
