"""What one view layer shows while the shutter is open."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import bpy
import numpy as np

from ..render.inputs import Camera, Group
from ..scene.props import Kind, Prop
from ..viewport.live_shadows import Plan


def _between(first: np.ndarray, second: np.ndarray, share: float) -> np.ndarray:
    return first + share * (second - first) if first.shape == second.shape else first


def _group_between(near: Group, far: Group, share: float) -> Group:
    copies = near.copies.copy()
    copies["matrix"] = _between(copies["matrix"], far.copies["matrix"], share)
    return replace(near, copies=copies)


def _groups_between(near: list[Group], far: list[Group], share: float) -> list[Group]:
    others = {(group.upload, group.is_flat): group for group in far}
    return [_group_between(group, others.get((group.upload, group.is_flat), group), share) for group in near]


def _camera_between(near: Camera, far: Camera, share: float) -> Camera:
    view = np.linalg.inv(_between(np.linalg.inv(near.view), np.linalg.inv(far.view), share))
    return replace(near, view=view, projection=_between(near.projection, far.projection, share))


@dataclass(eq=False)
class Moment:
    groups: list[Group]  # those that the camera sees; a holdout's are flat and black
    surroundings: list[Group]  # those that glass and mirrors show
    props: list[Prop]
    cameras: dict[str, Camera]  # by stereo view
    shadows: Plan | None  # the live ones, which a shadow catcher replaces
    reflected_shadows: Plan | None  # in what the stand-ins show, where it does not

    def signature(self) -> tuple:
        parts = self.groups, self.surroundings, self.props, self.cameras.values()
        return tuple([each.signature() for each in part] for part in parts)

    def towards(self, far: "Moment", share: float) -> "Moment":
        """Only matrices change on the way."""
        groups, props = _groups_between(self.groups, far.groups, share), self.props
        surroundings = _groups_between(self.surroundings, far.surroundings, share)
        if len(props) == len(far.props):
            pairs = zip(props, far.props, strict=True)
            props = [replace(one, matrices=_between(one.matrices, other.matrices, share)) for one, other in pairs]
        cameras = {view: _camera_between(camera, far.cameras[view], share) for view, camera in self.cameras.items()}
        return replace(self, groups=groups, surroundings=surroundings, props=props, cameras=cameras)


@dataclass(eq=False)
class Take:
    layer: str
    moments: Sequence[Moment]  # evenly from the shutter's opening to its closing, or one if nothing moves
    has_catcher: bool

    @property
    def middle(self) -> Moment:
        return self.moments[len(self.moments) // 2]

    @property
    def is_blurred(self) -> bool:
        return len(self.moments) > 1 or any(camera.aperture for camera in self.middle.cameras.values())

    @property
    def has_holdouts(self) -> bool:
        return any(prop.kind == Kind.HOLDOUT for prop in self.middle.props)

    @property
    def has_mattes(self) -> bool:
        return any(prop.kind == Kind.MATTE for prop in self.middle.props)

    def holdout_mask(self) -> "Take | None":
        """The same with white holdouts among black splats, if some captures are holdouts."""
        if not any(group.is_flat for group in self.middle.groups):
            return None
        masks = [[group.flat(group.is_flat) for group in moment.groups] for moment in self.moments]
        pairs = zip(self.moments, masks, strict=True)
        return replace(self, moments=[replace(moment, groups=groups, shadows=None) for moment, groups in pairs])

    def at(self, time: float) -> Moment:
        """From 0 to 1."""
        place = time * (len(self.moments) - 1)
        nearest = round(place)
        if place == nearest:
            return self.moments[nearest]
        other = nearest + (1 if place > nearest else -1)
        return self.moments[nearest].towards(self.moments[other], abs(place - nearest))


@dataclass(eq=False)
class Shot:
    """One frame of one scene through one camera, which is one run of its engine."""

    scene: bpy.types.Scene
    frame: float
    camera: bpy.types.Object
    takes: list[Take]
