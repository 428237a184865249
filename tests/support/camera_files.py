"""Known cameras, and their files as each program writes them."""

import json
import struct
from typing import NamedTuple

import numpy as np


class View(NamedTuple):
    """A point x is at `rotation @ x + translation` in axes that run right, down and forwards."""

    name: str
    size: tuple
    focal: tuple
    centre: tuple
    quaternion: np.ndarray
    rotation: np.ndarray
    translation: np.ndarray

    @property
    def position(self):
        return -self.rotation.T @ self.translation

    def pixel(self, point):
        seen = self.rotation @ point + self.translation
        return seen[:2] / seen[2] * self.focal + self.centre


def turn(vector):
    """The quaternion and the matrix of a rotation vector."""
    angle = np.linalg.norm(vector)
    axis = np.divide(vector, angle)
    cross = np.cross(np.eye(3), axis)
    matrix = np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross
    return np.r_[np.cos(angle / 2), np.sin(angle / 2) * axis], matrix


def views(target=(0, 0, 0), centred=False):
    """Landscape and portrait, with square, wide and tall pixels, each about 4 from the target."""
    random = np.random.default_rng(1)
    sizes, focals = [(4000, 3000), (1080, 1920), (1000, 990)], [(1500, 1500), (1400, 1700), (1700, 1400)]
    found = []
    for index, (size, focal) in enumerate((size, focal) for size in sizes for focal in focals):
        centre = np.divide(size, 2) + (0 if centred else random.uniform(-90, 90, 2))
        quaternion, rotation = turn(random.normal(size=3))
        translation = random.normal((0, 0, 4), 0.3) - rotation @ target
        found.append(View(f"my shot {index + 5}.jpg", size, focal, tuple(centre), quaternion, rotation, translation))
    return found


def write_json(path, document):
    path.write_text(json.dumps(document, indent=1))
    return path


def write_trainer(folder, views):
    records = [
        {"img_name": view.name.removesuffix(".jpg"), "position": view.position.tolist()}
        | {"rotation": view.rotation.T.tolist()}
        | dict(zip(("width", "height", "fx", "fy"), (*view.size, *view.focal), strict=True))
        for view in views
    ]
    return write_json(folder / "cameras.json", records)


def intrinsics(view):
    return dict(zip(("w", "h", "fl_x", "fl_y", "cx", "cy"), (*view.size, *view.focal, *view.centre), strict=True))


def frame(view, applied=None):
    pose = np.linalg.inv(np.vstack([np.c_[view.rotation, view.translation], (0, 0, 0, 1)])) @ np.diag([1, -1, -1, 1])
    pose = pose if applied is None else applied @ pose
    return {"file_path": f"./images/{view.name}", "transform_matrix": pose.tolist()}


def write_nerfstudio(folder, views):
    return write_json(folder / "transforms.json", {"frames": [frame(view) | intrinsics(view) for view in views]})


def _words(*values):
    return " ".join(map(str, values))


def write_colmap_text(folder, views):
    cameras, images = ["# Camera list"], ["# Image list"]
    for index, view in enumerate(views):
        cameras.append(_words(index + 7, "PINHOLE", *view.size, *view.focal, *view.centre))
        images.append(_words(index, *view.quaternion, *view.translation, index + 7, view.name))
        images.append(_words(*["1.5 2.5 -1"] * (index % 5)))
    (folder / "cameras.txt").write_text("\n".join(cameras) + "\n")
    (folder / "images.txt").write_text("\n".join(images) + "\n")
    return folder / "images.txt"


def write_colmap_binary(folder, views):
    cameras, images = [struct.pack("<Q", len(views))], [struct.pack("<Q", len(views))]
    for index, view in enumerate(views):
        cameras.append(struct.pack("<IiQQ4d", index + 7, 1, *view.size, *view.focal, *view.centre))
        images.append(struct.pack("<I7dI", index, *view.quaternion, *view.translation, index + 7))
        images.append(view.name.encode() + struct.pack("<xQ", index % 5) + bytes(24 * (index % 5)))
    (folder / "cameras.bin").write_bytes(b"".join(cameras))
    (folder / "images.bin").write_bytes(b"".join(images))
    return folder / "images.bin"


WRITERS = [write_trainer, write_nerfstudio, write_colmap_text, write_colmap_binary]
