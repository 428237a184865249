"""Generated SOG files: random bytes, and the splats that the specification makes of them."""

import json
import zipfile

import numpy as np
import pytest

from addon.core.splats import Splats


def write_image(path, pixels):
    oiio = pytest.importorskip("OpenImageIO", reason="this wheel bundles no OpenImageIO")
    spec = oiio.ImageSpec(pixels.shape[1], pixels.shape[0], pixels.shape[2], "uint8")
    spec.attribute("oiio:UnassociatedAlpha", 1)
    output = oiio.ImageOutput.create(str(path))
    assert output.open(str(path), spec) and output.write_image(pixels.astype(np.uint8)) and output.close()


def write_sog(folder, version=2, degree=1, count=50, seed=0, entries=100):
    """Writes meta.json and PNG images, and returns the splats that they hold."""
    folder.mkdir(parents=True, exist_ok=True)
    random, rest = np.random.default_rng(seed), (degree + 1) ** 2 - 1
    low, high, quats, scales, colours = random.integers(0, 256, (5, 64, 4))
    quats[:, :3] = random.integers(60, 196, (64, 3))
    quats[:, 3] = 255 if version == 3 else 252 + np.arange(64) % 4
    labels = random.integers(0, entries, 64)
    centroids = random.integers(0, 256, (-(-entries // 64) * 64, rest, 3))
    images = {"low": low, "high": high, "quats": quats[:, : 3 if version == 3 else 4], "scales": scales, "sh0": colours}
    images["labels"] = np.column_stack([labels & 255, labels >> 8 & 255, labels >> 16])
    for name, pixels in images.items():
        write_image(folder / f"{name}.png", pixels.reshape(4, 16, -1))

    meta = {"means": {"mins": [-1, -2, 0], "maxs": [1, 0.5, 2], "files": ["low.png", "high.png"]}}
    meta |= {name: {"files": [f"{name}.png"]} for name in ("quats", "scales", "sh0")}
    ranges = {"scales": ([-5, -4, -6], [-2, -1, -3]), "sh0": ([-1, -2, -1, -4], [2, 1, 1, 5])}
    if degree:
        write_image(folder / "centroids.png", centroids.reshape(-1, 64 * rest, 3))
        meta["shN"], ranges["shN"] = {"files": ["centroids.png", "labels.png"]}, (-0.5, 0.4)
    decoded = {}
    for name, (mins, maxs) in ranges.items():
        codes = {"scales": scales[:, :3], "sh0": colours, "shN": centroids[labels]}[name]
        codebook = np.sort(random.uniform(np.min(mins), np.max(maxs), 256))
        meta[name] |= {"mins": mins, "maxs": maxs} if version == 1 else {"codebook": codebook.tolist()}
        decoded[name] = mins + np.subtract(maxs, mins) * codes / 255 if version == 1 else codebook[codes]
    if version == 1:
        meta["means"]["shape"] = [count, 3]
    else:
        meta |= {"version": version, "count": count}
        meta.get("shN", {}).update(count=entries, bands=degree)
    (folder / "meta.json").write_text(json.dumps(meta))

    splats = Splats.zeros(64, degree)
    logarithm = np.array([-1, -2, 0]) + np.array([2, 2.5, 2]) * (low + 256 * high)[:, :3] / 65535
    splats.position[:] = np.sign(logarithm) * (np.exp(np.abs(logarithm)) - 1)
    splats.scale[:] = np.exp(decoded["scales"])
    splats.rotation[:] = [_rotation(pixel, version) for pixel in quats]
    opacities = 1 / (1 + np.exp(-decoded["sh0"][:, 3])), colours[:, 3] / 255, (1.25 * colours[:, 3] / 255) ** 2
    splats.opacity[:] = np.minimum(opacities[version - 1], 1)
    splats.sh[:, 0], splats.sh[:, 1:] = decoded["sh0"][:, :3], decoded.get("shN", 0)
    return splats[:count]


def _rotation(pixel, version):
    if version == 3:
        axis = (pixel[:3] - 128) / 127
        half_angle = np.linalg.norm(axis) * np.pi / 2
        return [np.cos(half_angle), *np.sin(half_angle) * axis / np.linalg.norm(axis)]
    three = (pixel[:3] / 255 - 0.5) * np.sqrt(2)
    return np.insert(three, pixel[3] - 252, np.sqrt(1 - three @ three))


def write_levels(folder):
    """Writes a lod-meta.json of two levels and an environment, and returns each level's splats."""
    units = {"0_0": (1, 50), "0_1": (2, 40), "1_0": (1, 20), "env": (0, 5)}
    first, second, coarse, sky = (write_sog(folder / name, 2, *unit, seed=unit[1]) for name, unit in units.items())
    leaves = [
        {"lods": {"0": {"file": 1, "offset": 0, "count": 40}, "1": {"file": 2, "offset": 0, "count": 20}}},
        {"children": [{"lods": {"0": {"file": 0, "offset": start, "count": 25}}} for start in (0, 25)]},
    ]
    *filenames, environment = (f"{name}/meta.json" for name in units)
    meta = {"version": 1, "lodLevels": 2, "filenames": filenames, "environment": environment}
    (folder / "lod-meta.json").write_text(json.dumps(meta | {"tree": {"children": leaves}}))
    return Splats.joined([first, second, sky]), Splats.joined([coarse, sky])


def edit(path, *keys, to):
    parent = meta = json.loads(path.read_bytes())
    for key in keys[:-1]:
        parent = parent[key]
    parent[keys[-1]] = to
    path.write_text(json.dumps(meta))
    return path


def zipped(folder, path, prefix="", compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for file in sorted(folder.rglob("*.*")):
            archive.writestr(prefix + file.relative_to(folder).as_posix(), file.read_bytes())
    return path
