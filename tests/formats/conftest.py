import importlib.util
import site
from pathlib import Path

import numpy as np
import pytest

TYPE_NAMES = {"f4": "float", "f8": "double", "u1": "uchar", "u2": "ushort", "i4": "int"}


@pytest.fixture(scope="session")
def ply_bytes():
    """Spells out a PLY from columns by name, independently of plyfile."""

    def spell(columns, encoding="binary_little_endian", comments=()):
        order = ">" if encoding == "binary_big_endian" else "<"
        kinds = {name: column.dtype.str[1:] for name, column in columns.items()}
        rows = np.rec.fromarrays(list(columns.values()), dtype=[(n, order + k) for n, k in kinds.items()])
        lines = ["ply", f"format {encoding} 1.0", *(f"comment {comment}" for comment in comments)]
        lines += [f"element vertex {len(rows)}"]
        lines += [f"property {TYPE_NAMES[kind]} {name}" for name, kind in kinds.items()]
        header = "\n".join([*lines, "end_header\n"]).encode()
        if encoding == "ascii":
            return header + "".join(" ".join(map(repr, row)) + "\n" for row in rows.tolist()).encode()
        return header + rows.tobytes()

    return spell


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """Writes bytes to a file and returns its path."""
    folder = tmp_path_factory.mktemp("formats")

    def save(content, name="capture.ply"):
        (folder / name).write_bytes(content)
        return folder / name

    return save


# OpenImageIO and pxr, as the `bpy` wheel bundles them.
if wheel := importlib.util.find_spec("bpy"):
    for folder in Path(wheel.origin).parent.glob("*/python/lib/**/site-packages"):
        site.addsitedir(folder)
