"""The benchmark's scenes, each one cloud with Z up: copies of a capture, real scans, and files that the user names."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from addon import formats
from addon.core.baking import bake
from addon.core.splats import Splats
from addon.core.transforms import bulk_box, upright
from support.scenes import look_at, perspective, random_splats

from ..build import ROOT

SIZE = (1920, 1080)
CAPTURE = ROOT.parent / "shared/data/captures/playbot500k/meta.json"
_SCANS = Path(os.environ.get("SPLAT_LAYOUT_CACHE", Path.home() / ".cache/splat-layout"), "scans")
ROOM, GARDEN, PARK = "277868748-max/LaCadiereShowroom", "277868748-max/HeadquarterGarden", "sygnac4813/Taebak_Streaming"
_ORBIT_STEP = 0.05  # radians a frame


@dataclass
class Scene:
    name: str
    view: Callable[[int], np.ndarray]  # by frame
    projection: np.ndarray
    prop: tuple[float, ...]  # where a small cube stands, so that there is depth to read
    prop_size: float = 0.08
    size: tuple[int, int] = SIZE


def _generated() -> Splats:
    """A bumpy ball on a floor."""
    splats = random_splats(500_000, degree=2, size=0.002)
    ball, floor = splats.position[:300_000], splats.position[300_000:]
    ball *= 0.3 / np.linalg.norm(ball, axis=1, keepdims=True)
    ball *= 1 + 0.1 * np.sin(40 * ball[:, :1])
    floor[:] = np.random.default_rng(0).uniform((-0.5, -0.5, -0.302), (0.5, 0.5, -0.3), floor.shape)
    splats.sh[:, 0] = np.sin(30 * splats.position) + 0.2 * splats.sh[:, 0]
    return splats


def unit_capture() -> Splats:
    """One unit wide, standing on the origin."""
    splats, matrix = _generated(), np.eye(4)
    if CAPTURE.exists():
        capture = formats.read(CAPTURE)
        splats, matrix[:3, :3] = capture.splats, upright(capture.up)
        bake(splats, matrix)
    low, high = bulk_box(splats.position)
    splats.position -= (*(low + high)[:2] / 2, low[2])
    bake(splats, np.diag([*[1 / max((high - low)[:2])] * 3, 1]))
    return splats


def _copies(count: int, extra: Splats | None = None, degree: int = 2) -> tuple[Splats, float]:
    """On a square grid, each turned differently, and the grid's radius."""
    unit = unit_capture()
    unit.sh = unit.sh[:, : (degree + 1) ** 2]
    copies = max(round(count / len(unit)), 1)
    columns = int(np.ceil(np.sqrt(copies)))
    places = np.array([divmod(index, columns)[::-1] for index in range(copies)], float)
    places -= places.max(axis=0) / 2
    whole = Splats.joined([unit] * copies + ([extra] if extra else []))
    for index, place in enumerate(places):
        cos, sin = np.cos(index * np.pi / 2), np.sin(index * np.pi / 2)
        matrix = np.array([[cos, -sin, 0, place[0]], [sin, cos, 0, place[1]], [0, 0, 1, 0], [0, 0, 0, 1]])
        bake(whole[index * len(unit) : (index + 1) * len(unit)], matrix)
    return whole, float(np.linalg.norm(places.max(axis=0) + 0.5))


def _heading(frame: int) -> np.ndarray:
    angle = _ORBIT_STEP * frame - 1.2
    return np.array([np.cos(angle), np.sin(angle), 0])


def outside(count: int, degree: int = 2) -> tuple[Scene, Splats]:
    splats, radius = _copies(count, degree=degree)
    return Scene(
        f"{count // 10**6}M outside",
        lambda frame: look_at(1.5 * radius * (_heading(frame) + np.array([0, 0, 0.6])), (0, 0, 0.1)),
        perspective(SIZE, 40),
        (0, 0, 0.2),
    ), splats


def _sky_and_haze() -> Splats:
    sky, haze = random_splats(20_000, 0, seed=1, size=6), random_splats(300, 0, seed=2, size=0.05)
    sky.position *= 400 / np.linalg.norm(sky.position, axis=1, keepdims=True)
    sky.sh[:, 0] = (-0.3, 0.4, 1.3) + 0.2 * sky.sh[:, 0]
    haze.position[:, 2] = 0.4 * haze.position[:, 2] + 0.3
    haze.opacity *= 0.1
    return Splats.joined([sky, haze])


def within(count: int) -> tuple[Scene, Splats]:
    splats, _ = _copies(count, _sky_and_haze())
    centre = np.array([0, 0.5, 0.35])
    return Scene(
        f"{count // 10**6}M within",
        lambda frame: look_at(centre - 0.1 * _heading(frame), centre + _heading(frame) - (0, 0, 0.2)),
        perspective(SIZE, 60),
        (0.3, -0.1, 0.2),
    ), splats


def _looking_around(name: str, eye: np.ndarray, heading: float, reach: float) -> Scene:
    def ahead(frame: int) -> np.ndarray:
        return np.array([np.cos(heading + _ORBIT_STEP * frame), np.sin(heading + _ORBIT_STEP * frame), -0.1])

    prop = tuple(eye + reach * (ahead(0) - (0, 0, 0.15)))
    return Scene(name, lambda frame: look_at(eye, eye + ahead(frame)), perspective(SIZE, 60), prop, reach / 8)


class MissingScanError(Exception):
    pass


def read_scan(repository: str) -> Splats:
    """The second level of a streamed SOG, with Z up. It states no licence, so the project holds no copy."""
    if not (folder := _SCANS / Path(repository).name).exists():
        raise MissingScanError(f"skipped. To get it: git clone https://github.com/{repository} {folder}")
    capture, matrix = formats.read(folder / "lod-meta.json", level=1), np.eye(4)
    if repository == PARK:  # the others were saved that way
        matrix[:3, :3] = upright(capture.up)
        bake(capture.splats, matrix)
    return capture.splats


def scan(name: str, repository: str, eye: tuple[float, float, float]) -> tuple[Scene, Splats]:
    return _looking_around(name, np.array(eye), 1.4, 2.0), read_scan(repository)


def of_file(path: Path, up: str | None, from_outside: bool) -> tuple[Scene, Splats]:
    """Seen from the middle of its bulk, or around that."""
    capture, matrix = formats.read(path), np.eye(4)
    matrix[:3, :3] = upright(np.eye(3)["XYZ".index(up[-1])] * (-1 if up[0] == "-" else 1) if up else capture.up)
    bake(capture.splats, matrix)
    low, high = bulk_box(capture.splats.position)
    middle, radius = (low + high) / 2, float(np.linalg.norm(high - low)) / 2
    scene = _looking_around(path.name, middle, 0, radius / 8)
    if from_outside:
        around = lambda frame: look_at(middle + 1.8 * radius * (_heading(frame) + np.array([0, 0, 0.4])), middle)  # noqa: E731
        scene = replace(scene, view=around, prop=tuple(middle))
    return scene, capture.splats


def _at_4k(scene: Scene, splats: Splats) -> tuple[Scene, Splats]:
    return replace(scene, name=f"{scene.name}, 4K", size=(3840, 2160)), splats


SCENES: dict[str, Callable[[], tuple[Scene, Splats]]] = {
    "1M": lambda: outside(1_000_000),
    "6M": lambda: outside(6_000_000),
    "within": lambda: within(6_000_000),
    "room": lambda: scan("A real room", ROOM, (-2.2, -5.4, 0.2)),
    "garden": lambda: scan("A real garden", GARDEN, (3.9, -28, 0.3)),
    "4K": lambda: _at_4k(*within(6_000_000)),
    "20M": lambda: outside(20_000_000),
    "50M": lambda: outside(50_000_000, degree=0),
}
