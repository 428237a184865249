"""Generated splats, files and cameras."""

import numpy as np
from plyfile import PlyData, PlyElement

from addon.core.splats import Splats

# What the importer gives a standard PLY, whose up is -Y.
UPRIGHT = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def random_splats(count=400, degree=3, seed=0, size=0.06):
    """A ball of radius about 1, with long and flat splats and strongly view-dependent colour."""
    random = np.random.default_rng(seed)
    splats = Splats.zeros(count, degree)
    splats.position[:] = random.normal(0, 0.4, (count, 3))
    splats.scale[:] = size * np.exp(random.normal(0, 0.6, (count, 3)))
    rotation = random.normal(size=(count, 4))
    splats.rotation[:] = rotation / np.linalg.norm(rotation, axis=1, keepdims=True)
    splats.opacity[:] = random.uniform(0.05, 0.99, count)
    splats.sh[:] = random.normal(0, 0.12, splats.sh.shape)
    splats.sh[:, 0] = random.uniform(-1.5, 1.5, (count, 3))
    return splats


def ply_columns(splats):
    """The properties of a standard PLY, by name."""
    rest = splats.sh[:, 1:].transpose(0, 2, 1).reshape(len(splats), -1)
    columns = dict(zip("xyz", splats.position.T, strict=True))
    columns["opacity"] = np.log(splats.opacity / (1 - splats.opacity))
    groups = {"f_dc": splats.sh[:, 0], "f_rest": rest, "scale": np.log(splats.scale), "rot": splats.rotation}
    for prefix, values in groups.items():
        columns |= {f"{prefix}_{index}": column for index, column in enumerate(values.T)}
    return columns


def write_ply(path, splats, comments=()):
    columns = ply_columns(splats)
    rows = np.rec.fromarrays(list(columns.values()), dtype=[(name, "<f4") for name in columns])
    PlyData([PlyElement.describe(rows, "vertex")], comments=list(comments)).write(str(path))
    return path


def look_at(eye, target=(0, 0, 0)):
    back = np.subtract(eye, target) / np.linalg.norm(np.subtract(eye, target))
    right = np.cross((0, 0, 1), back)
    right /= np.linalg.norm(right)
    view = np.eye(4)
    view[:3, :3] = right, np.cross(back, right), back
    view[:3, 3] = -view[:3, :3] @ eye
    return view


def perspective(size, fov=45, near=0.01, far=1000):
    focal = 1 / np.tan(np.radians(fov) / 2)
    projection = np.diag([focal * size[1] / size[0], focal, (far + near) / (near - far), 0])
    projection[2, 3], projection[3, 2] = 2 * far * near / (near - far), -1
    return projection


def orthographic(size, height=3, near=-100, far=100):
    projection = np.diag([2 * size[1] / (height * size[0]), 2 / height, 2 / (near - far), 1])
    projection[2, 3] = (far + near) / (near - far)
    return projection


def sheet(corner, along, across, steps=40, seed=0):
    """An opaque parallelogram of flat splats."""
    splats = random_splats(steps * steps, 0, seed)
    u, v = (grid.reshape(-1, 1) for grid in np.meshgrid(*[(np.arange(steps) + 0.5) / steps] * 2))
    splats.position[:] = corner + u * along + v * across
    normal = np.cross(along, across) / np.linalg.norm(np.cross(along, across))
    normal *= 1 if normal[2] >= 0 else -1
    halfway = np.array([1 + normal[2], -normal[1], normal[0], 0])  # turns +Z to the normal
    splats.rotation[:] = halfway / np.linalg.norm(halfway)
    splats.scale[:] = np.array([1, 1, 0.02]) * max(np.linalg.norm(along), np.linalg.norm(across)) / steps
    splats.opacity[:] = 0.95
    return splats


def dense_sheet():
    splats = sheet((-1, -1, 0), np.array([2, 0, 0.5]), np.array([0, 2, 0.3]), steps=400)
    splats.sh[:, 0] = np.sin(8 * splats.position) + 0.2 * splats.sh[:, 0]
    return splats


def room(steps=40):
    """Six sheets, Z up: 6 by 6 about the origin, and 3 high from the floor at 0."""
    low, x, y, z = np.array([-3.0, -3, 0]), *np.diag([6.0, 6, 3])
    walls = [(low + shift * c, a, b) for a, b, c in ((x, y, z), (y, z, x), (z, x, y)) for shift in (0, 1)]
    return Splats.joined([sheet(*wall, steps, seed) for seed, wall in enumerate(walls)])


def sky(count, distance, size, opacity=0.9):
    """Round splats all around the origin. `size` is an angle."""
    splats = random_splats(count, 0, seed=7)
    splats.position *= distance / np.linalg.norm(splats.position, axis=1, keepdims=True)
    splats.scale[:], splats.opacity[:] = size * distance, opacity
    return splats


def specks(positions, size=0.002):
    splats = random_splats(len(positions), 0)
    splats.position[:], splats.scale[:], splats.opacity[:] = positions, size, 0.95
    return splats


def floor(half=3, height=0, steps=60):
    return sheet(np.array([-half, -half, height]), np.array([2 * half, 0, 0]), np.array([0, 2 * half, 0]), steps)
