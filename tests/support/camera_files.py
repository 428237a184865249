"""Known cameras, and their files as each program writes them."""

import json
import struct
from typing import NamedTuple

import numpy as np

from addon.core.quaternions import from_matrices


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


def write_points(path, points, colours=None):
    """As COLMAP's text or binary file, or as a PLY. Colours are bytes."""
    rows = [
        (*point, *map(int, colour))
        for point, colour in zip(points, np.broadcast_to(9 if colours is None else colours, points.shape), strict=True)
    ]
    if path.suffix == ".bin":
        packed = [struct.pack(f"<Q3d3BdQ{8 * (i % 3)}x", i, *row, 0.5, i % 3) for i, row in enumerate(rows)]
        path.write_bytes(struct.pack("<Q", len(rows)) + b"".join(packed))
    elif path.suffix == ".txt":
        path.write_text("\n".join(["# 3D point list", *(_words(1, *row, "0.5 1 2") for row in rows)]))
    else:
        names = [f"float {x}" for x in "xyz"] + [f"uchar {x}" for x in ("red", "green", "blue") if colours is not None]
        header = ["ply", "format ascii 1.0", f"element vertex {len(points)}", *(f"property {name}" for name in names)]
        path.write_text("\n".join([*header, "end_header", *(_words(*row[: len(names)]) for row in rows), ""]))


def write_run(root, time, matrix, scale, data=("data", "yard")):
    """What `ns-train` leaves when it is started in `root`."""
    (run := root / "outputs" / data[-1] / "splatfacto" / time).mkdir(parents=True)
    write_json(run / "dataparser_transforms.json", {"transform": matrix[:3].tolist(), "scale": scale})
    lines = ["data: &id003 !!python/object/apply:pathlib.PosixPath", *(f"- {part}" for part in data)]
    (run / "config.yml").write_text("\n".join(["!!python/object:TrainerConfig", *lines, "vis: viewer", ""]))
    return run


class Site(NamedTuple):
    """A scene in tilted axes, as COLMAP leaves it. The points lie on its surfaces, but are none of its splats."""

    views: list
    splats: np.ndarray
    points: np.ndarray


def site(kind, seed=0):
    """Boxes in a "yard" that the cameras circle, in a "room" that they stand in, or in a "town" below them."""
    random = np.random.default_rng(seed)
    boxes = [((*random.uniform(-3, 3, 2), 0.3), random.uniform(0.2, 0.6, 3)) for _ in range(8)]
    boxes += [((0, 0, 1.5), (5, 4, 1.5)) if kind == "room" else ((0, 0, 0), (5, 4, 0))] * 8
    centres, sizes = np.array(boxes)[random.integers(0, 16, 21_500)].transpose(1, 0, 2)
    local = random.uniform(-1, 1, centres.shape)
    surface = centres + sizes * local / np.abs(local).max(axis=1, keepdims=True) + random.normal(0, 0.005, local.shape)
    tilt, shift, found = turn((1.3, 0.2, -0.3))[1], np.array([0.7, 2.5, 1.5]), []
    for index, angle in enumerate(np.linspace(0, 6, 24)):
        around = np.array([np.cos(angle), np.sin(angle), 0])
        eye = around * {"yard": 6, "room": 1.5, "town": 3}[kind] + (0, 0, {"yard": 3, "room": 1.6, "town": 7}[kind])
        back = eye - around * {"yard": 0, "room": -3, "town": 2}[kind]
        back /= np.linalg.norm(back)
        right = np.cross((0, 0, 1), back) / np.hypot(*back[:2])
        rotation = np.array([right, np.cross(right, back), -back]) @ tilt.T
        pose = from_matrices(rotation[None])[0], rotation, -rotation @ (tilt @ eye + shift)
        found.append(View(f"shot {index}.jpg", (800, 600), (600, 600), (400, 300), *pose))
    return Site(found, *np.split(surface @ tilt.T + shift, [20_000]))


# A name, its parameters after the principal point, and the distance from that point at an angle, in focal lengths.
FISHEYES = [
    ("SIMPLE_FISHEYE", [], lambda a: a),
    ("FISHEYE", [], lambda a: a),
    ("SIMPLE_RADIAL_FISHEYE", [-0.03], lambda a: a - 0.03 * a**3),
    ("RADIAL_FISHEYE", [0.02, -0.003], lambda a: a + 0.02 * a**3 - 0.003 * a**5),
    (
        "OPENCV_FISHEYE",
        [0.03, -0.004, 5e-4, -1e-4],
        lambda a: a + 0.03 * a**3 - 0.004 * a**5 + 5e-4 * a**7 - 1e-4 * a**9,
    ),
    ("THIN_PRISM_FISHEYE", [0.03, -0.004, 0, 0, 5e-4, 0, 0, 0], lambda a: a + 0.03 * a**3 - 0.004 * a**5 + 5e-4 * a**7),
    ("RAD_TAN_THIN_PRISM_FISHEYE", [0.02, 0, 0, 0, -1e-4, *[0] * 7], lambda a: a + 0.02 * a**3 - 1e-4 * a**11),
    ("EUCM", [0.6, 1.1], lambda a: np.tan(a) / (0.6 * np.sqrt(1.1 * np.tan(a) ** 2 + 1) + 0.4)),
    ("FOV", [0.93], lambda a: np.arctan(2 * np.tan(a) * np.tan(0.465)) / 0.93),
    ("DIVISION", [-0.3], lambda a: 2 * np.tan(a) / (1 + np.sqrt(1 + 1.2 * np.tan(a) ** 2))),
]

WRITERS = [write_trainer, write_nerfstudio, write_colmap_text, write_colmap_binary]
