"""Generated LCC and LCC2 files, written from XGRIDS' descriptions."""

import json
import struct

import numpy as np

from addon.core.sh import DC

from .scenes import write_ply

LIMITS = {
    "scale": ([0.001, 0.002, 0.003], [0.9, 1.0, 1.1]),
    "shcoef": ([-0.7, -0.8, -0.9], [0.9, 0.8, 1.0]),
    "envscale": ([0, 0, 0], [3, 4, 5]),
    "envshcoef": ([-1.5, -1.4, -1.3], [1.1, 1.2, 1.3]),
}


def _codes(values, limits, most):
    low, high = np.array(limits)
    return np.rint(np.nan_to_num((values - low) / (high - low)).clip(0, 1) * most).astype(int)


def _shapes(splats, limits):
    rgba = np.rint(np.column_stack([0.5 + DC * splats.sh[:, 0], splats.opacity]) * 255).clip(0, 255).astype(int)
    scales = _codes(splats.scale, limits, 65535)
    for position, colour, scale, (w, x, y, z) in zip(splats.position, rgba, scales, splats.rotation, strict=True):
        xyzw = np.array([x, y, z, w])
        largest = int(np.abs(xyzw).argmax())
        a, b, c = _codes(np.delete(xyzw * np.sign(xyzw[largest]), largest), (-(0.5**0.5), 0.5**0.5), 1023).tolist()
        yield struct.pack("<3f4B3HI6x", *position, *colour, *scale, a | b << 10 | c << 20 | largest << 30)


def _bands(splats, limits):
    for red, green, blue in _codes(splats.sh[:, 1:], limits, (2047, 1023, 2047)).transpose(0, 2, 1):
        yield struct.pack("<15I4x", *(red | green << 11 | blue << 21))


def write_lcc(folder, cells, sky=None, **stated):
    """`cells` holds each cell's splats by level. They are of degree 0 or 3."""
    index, shapes, bands, is_quality = [], [], [], cells[0][0].degree == 3
    for place, levels in enumerate(cells):
        index.append(struct.pack("<HH", place, 0))
        for splats in levels:
            index.append(struct.pack("<IQI", len(splats), 32 * len(shapes), 32 * len(splats)))
            shapes += _shapes(splats, LIMITS["scale"])
            bands += _bands(splats, LIMITS["shcoef"]) if is_quality else []
    files = {"index.bin": index, "data.bin": shapes, "shcoef.bin": bands}
    if sky is not None:
        parts = [_shapes(sky, LIMITS["envscale"]), *[_bands(sky, LIMITS["envshcoef"])] * is_quality]
        files["environment.bin"] = [part for row in zip(*parts, strict=True) for part in row]
    for name, rows in files.items():
        if rows:
            (folder / name).write_bytes(b"".join(rows))
    counts = [sum(map(len, level)) for level in zip(*cells, strict=True)]
    meta = {"version": "5.0", "totalSplats": sum(counts), "totalLevel": len(counts), "splats": counts}
    meta |= {"indexDataSize": 4 + 16 * len(counts), "offset": [0, 0, 0], "shift": [0, 0, 0], "scale": [1, 1, 1]}
    meta |= {"encoding": "COMPRESS", "fileType": "Quality" if is_quality else "Portable"}
    meta["attributes"] = [{"name": name, "min": low, "max": high} for name, (low, high) in LIMITS.items()]
    (folder / "scan.lcc").write_text(json.dumps(meta | stated))
    return folder / "scan.lcc"


def write_lcc2(folder, coarse, fine, sky, write=write_ply, ending=".ply"):
    """Two levels. `fine` is a list of files' splats, and two nodes share each of those files."""

    def node(file, start, count):
        return {"data": {"3dgs": {"name": file, "start": start, "count": count}}}

    (folder / "data/3dgs").mkdir(parents=True)
    names = [f"data/3dgs/{index}{ending}" for index in range(len(fine) + 2)]
    for name, splats in zip(names, [coarse, *fine, sky], strict=True):
        write(folder / name, splats)
    leaves = [node(file, *rows) for file, part in enumerate(fine, 1) for rows in ((0, 5), (5, len(part) - 5))]
    child = node(0, 0, len(coarse)) | {"child": dict(enumerate(leaves))}
    root = {"splatFiles": names, "data": {"env": {"name": len(names) - 1}}, "child": {"0": child}}
    counts = [sum(map(len, fine)), len(coarse)]
    meta = {"version": "0.0.3", "totalSplats": sum(counts), "lodSplats": counts, "totalLevels": 2, "splatType": ending}
    (folder / "scan.lcc2").write_text(json.dumps(meta | {"root": root}))
    return folder / "scan.lcc2"
