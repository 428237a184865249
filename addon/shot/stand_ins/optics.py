"""The props that show the splats in or through themselves, and the points from which the splats are drawn for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import bpy
import numpy as np

from ...render.inputs import Camera
from ...render.passes.occluders import Rectangle
from ...scene.finishes import Finish
from ...scene.props import Prop
from ...viewport.boxes import which_on_screen

_FLAT = 0.06  # its thickness, as a share of its middle side
_MOST_SITES = 3
_SHARED_WITHIN = 8  # radii


@dataclass(eq=False)
class Optics:
    """Props that reflect or refract, with a row for each copy."""

    sources: np.ndarray  # of Prop
    matrices: np.ndarray
    refracts: np.ndarray
    corners: np.ndarray  # (n, 8, 3), of its box in the world
    rectangles: np.ndarray  # (n, 4), on the screen

    def __len__(self) -> int:
        return len(self.sources)

    def __getitem__(self, rows: np.ndarray | list[int]) -> "Optics":
        return Optics(*(column[rows] for column in vars(self).values()))

    @property
    def materials(self) -> set[bpy.types.Material]:
        return {material for prop in set(self.sources) for material in prop.materials}

    @property
    def centres(self) -> np.ndarray:
        return self.corners.mean(axis=1)

    @property
    def edges(self) -> np.ndarray:
        """(n, 3, 3): of each box, the shortest first."""
        edges = self.corners[:, [1, 2, 4]] - self.corners[:, :1]
        return np.take_along_axis(edges, np.linalg.norm(edges, axis=2).argsort(axis=1)[..., None], axis=1)

    @property
    def sides(self) -> np.ndarray:
        return np.linalg.norm(self.edges, axis=2)

    @property
    def are_flat(self) -> np.ndarray:
        return self.sides[:, 0] < _FLAT * self.sides[:, 1]

    @property
    def pixels(self) -> np.ndarray:
        """Along its longer side on the screen."""
        return (self.rectangles[:, 2:] - self.rectangles[:, :2]).max(axis=1)

    @property
    def rectangle(self) -> Rectangle:
        return Rectangle(*self.rectangles[:, :2].min(axis=0).tolist(), *self.rectangles[:, 2:].max(axis=0).tolist())


def seen(finishes: Mapping[Prop, Finish], cameras: Sequence[Camera]) -> Optics | None:
    """The copies that reflect or refract, and that some camera has in view."""
    parts = []
    for prop, finish in finishes.items():
        if not (finish.reflects or finish.refracts):
            continue
        corners = prop.corners
        rows = np.flatnonzero(np.isfinite(corners).all(axis=(1, 2)))
        for camera in cameras:
            is_seen, on_screen = which_on_screen(corners[rows], camera, 0)
            some, rows = rows[is_seen], rows[~is_seen]
            sources, refracts = np.full(len(some), prop), np.full(len(some), finish.refracts)
            parts.append((sources, prop.matrices[some], refracts, corners[some], on_screen.rectangles))
    props = Optics(*map(np.concatenate, zip(*parts, strict=True))) if parts else None
    return (props[props.sides[:, 1] > 0] or None) if props else None


class Site(NamedTuple):
    eye: np.ndarray
    clearing: float  # splats that are nearer to the eye lie inside the prop
    members: Optics  # all that are nearer to it than to another


def _eye_in(prop: Optics, camera: np.ndarray) -> tuple[np.ndarray, float]:
    (centre,), ((thinnest, middle, longest),) = prop.centres, prop.sides
    if np.linalg.norm(centre - camera) < longest / 2:  # of a floor or a hall, whose middle may lie anywhere
        return camera, middle / 1000
    if prop.are_flat[0]:  # a mirror hangs on splats
        normal = np.cross(*prop.edges[0, 1:])
        return centre + normal * np.copysign(
            middle / 10 / np.linalg.norm(normal), normal @ (camera - centre)
        ), middle / 50
    return centre + np.array([0, 0, thinnest / 8]), thinnest / 4  # clear of what it stands or has sunk in


def sites_of(props: Optics, camera: Camera) -> list[Site]:
    """The props that are largest on the screen get one each, which their close neighbours share."""
    centres, radii, are_flat = props.centres, props.sides[:, 2] / 2, props.are_flat
    is_left = ~are_flat | are_flat.all()  # what is flat has a window, and little use for a shell
    owners: list[Optics] = []
    while is_left.any() and len(owners) < (1 if are_flat.all() else _MOST_SITES):
        row = int(np.argmax(np.where(is_left, props.pixels, -1)))
        is_left &= np.linalg.norm(centres - centres[row], axis=1) > _SHARED_WITHIN * np.minimum(radii, radii[row])
        owners.append(props[[row]])
    eyes = [_eye_in(owner, np.linalg.inv(camera.view)[:3, 3]) for owner in owners]
    nearest = np.argmin([np.linalg.norm(centres - eye, axis=1) for eye, _ in eyes], axis=0)
    return [Site(*eye, props[nearest == index]) for index, eye in enumerate(eyes) if index in nearest]
