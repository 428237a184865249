"""A slow float64 renderer that states the picture rules. It shares no code with the extension's."""

import math
from dataclasses import dataclass

import numpy as np

_DEVIATIONS = np.linspace(-6, 6, 4801)
_SHARES_BELOW = np.array([0.5 + 0.5 * math.erf(t / math.sqrt(2)) for t in _DEVIATIONS])


@dataclass
class Placed:
    splats: object
    matrix: object  # object to world
    antialiased: bool = False


def _sh_basis(x, y, z):
    xx, yy, zz = x * x, y * y, z * z
    terms = [
        (1, np.ones_like(x)),
        *((3, term) for term in (-y, z, -x)),
        *((15, x * y), (15, -y * z), (5 / 4, 3 * zz - 1), (15, -x * z), (15 / 4, xx - yy)),
        *((35 / 8, -y * (3 * xx - yy)), (105, x * y * z), (21 / 8, -y * (5 * zz - 1)), (7 / 4, z * (5 * zz - 3))),
        *((21 / 8, -x * (5 * zz - 1)), (105 / 4, z * (xx - yy)), (35 / 8, -x * (xx - 3 * yy))),
    ]
    return np.stack([np.sqrt(norm / (4 * np.pi)) * term for norm, term in terms], axis=1)


def covariances(splats):
    quaternion = splats.rotation.astype(float)
    quaternion /= np.linalg.norm(quaternion, axis=1, keepdims=True)
    w, v = quaternion[:, None, :1], quaternion[:, None, 1:]
    twice = 2 * np.cross(v, np.eye(3))
    axes = (np.eye(3) + w * twice + np.cross(v, twice)) * splats.scale[:, :, None]
    return axes.transpose(0, 2, 1) @ axes


def _project(placed, view, projection, size, lens):
    splats = placed.splats
    to_view = view @ np.array(placed.matrix, float)
    centre = splats.position.astype(float) @ to_view[:3, :3].T + to_view[:3, 3]
    clip = centre @ projection[:, :3].T + projection[:, 3]
    inside = np.abs(clip[:, 2]) <= clip[:, 3]
    splats, centre, clip = splats[inside], centre[inside], clip[inside]
    ndc = clip[:, :2] / clip[:, 3:]

    jacobian = projection[:2, :3] - np.clip(ndc, -1.3, 1.3)[:, :, None] * projection[3, :3]
    jacobian = (jacobian / clip[:, 3, None, None] * size[:, None] / 2) @ to_view[:3, :3]
    sharp = jacobian @ covariances(splats) @ jacobian.transpose(0, 2, 1)
    covariance = sharp + 0.3 * np.eye(2)
    opacity = splats.opacity.astype(float)
    if placed.antialiased:
        opacity *= np.sqrt(np.maximum(np.linalg.det(sharp), 0) / np.linalg.det(covariance))

    aperture, focus = lens
    defocus = np.abs(1 + centre[:, 2] / focus) / clip[:, 3]  # in perspective, |1 / z - 1 / focus|
    radii = np.diag(projection)[:2] * size / 2 * aperture / 2 * defocus[:, None]
    blurred = covariance + radii[:, None] ** 2 / 4 * np.eye(2)
    opacity *= np.sqrt(np.linalg.det(covariance) / np.linalg.det(blurred)) if aperture else 1

    with_depth = covariances(splats) @ -to_view[2, :3]
    with_pixels = np.einsum("nij,nj->ni", jacobian, with_depth)
    slope = np.linalg.solve(blurred, with_pixels[..., None])[..., 0]
    thickness = np.sqrt(np.maximum(with_depth @ -to_view[2, :3] - np.sum(slope * with_pixels, axis=1), 1e-30))

    sight = centre if projection[3, 2] else np.broadcast_to([0.0, 0, -1], centre.shape)
    sight = sight @ np.linalg.inv(to_view[:3, :3]).T
    sight /= np.linalg.norm(sight, axis=1, keepdims=True)
    sh = splats.sh[:, :16]
    colour = np.maximum(0.5 + np.einsum("nk,nkc->nc", _sh_basis(*sight.T)[:, : sh.shape[1]], sh), 0)
    return np.column_stack([-centre[:, 2], slope, thickness]), (ndc + 1) * size / 2, blurred, opacity, colour


def _footprints(placed, view, projection, size, lens, wanted):
    """Of the splats that reach a wanted pixel; `wanted` is a summed-area table, bottom row first."""
    distance, centre, covariance, opacity, colour = _project(placed, view, projection, size, lens)
    reach = np.sqrt(2 * np.log(np.maximum(255 * opacity, 1))[:, None] * covariance[:, [0, 1], [0, 1]])
    low = np.clip(np.ceil(centre - reach - 0.5), 0, size).astype(int)
    high = np.clip(np.floor(centre + reach + 0.5), 0, size).astype(int)
    (left, bottom), (right, top) = low.T, high.T
    needed = wanted[top, right] - wanted[top, left] - wanted[bottom, right] + wanted[bottom, left] > 0
    return [part[needed] for part in (distance, centre, covariance, opacity, colour, low, high)]


def render(objects, view, projection, size, depth=None, where=None, aperture=0.0, focus=1.0):
    """Premultiplied (height, width, 4), top row first, of a list of `Placed`; exact only within `where`."""
    view, projection, size = np.array(view, float), np.array(projection, float), np.array(size)
    picture = np.zeros((size[1], size[0], 4))
    if not objects:
        return picture
    wanted = np.pad(np.ones(size[::-1], int) if where is None else where[::-1], (1, 0)).cumsum(0).cumsum(1)
    parts = [_footprints(placed, view, projection, size, (aperture, focus), wanted) for placed in objects]
    distance, centre, covariance, opacity, colour, low, high = map(np.concatenate, zip(*parts, strict=True))
    conic = np.linalg.inv(covariance)
    colour = np.column_stack([colour, np.ones(len(colour))])

    for i in np.argsort(distance[:, 0], kind="stable"):
        (left, bottom), (right, top) = low[i], high[i]
        x = np.arange(left, right) + 0.5 - centre[i, 0]
        y = np.arange(bottom, top)[:, None] + 0.5 - centre[i, 1]
        power = conic[i, 0, 0] * x * x + 2 * conic[i, 0, 1] * x * y + conic[i, 1, 1] * y * y
        alpha = np.minimum(0.99, opacity[i] * np.exp(-0.5 * power))
        alpha[alpha < 1 / 255] = 0
        if depth is not None:
            middle, along_x, along_y, thickness = distance[i]
            gap = depth[::-1][bottom:top, left:right] - middle - along_x * x - along_y * y
            alpha *= np.interp(gap / thickness, _DEVIATIONS, _SHARES_BELOW)
        patch = picture[bottom:top, left:right]
        patch += (alpha * (1 - patch[..., 3]))[..., None] * colour[i]
    return picture[::-1]


def psnr(picture, expected, where=...):
    """Over RGB clipped to 0..1, at all pixels or those of a mask."""
    error = (np.clip(picture[..., :3], 0, 1) - np.clip(expected[..., :3], 0, 1))[where]
    return -10 * np.log10(max(np.mean(error**2), 1e-12))
