"""The .lcc or .lcc2 file itself."""

import re
from pathlib import Path

import numpy as np

from ..common.errors import SplatFileError
from ..common.json_values import numbers, parse, wrong
from ..sog.files import MAX_JSON_BYTES

_OBJECT = re.compile(rb"(\xef\xbb\xbf)?\s*\{")
_OWN_KEY = re.compile(rb'"(indexDataSize|totalLevels?|lodSplats|lod_3dgs_info)"\s*:')


def recognises(path: Path, opening: bytes) -> bool:
    return bool(_OBJECT.match(opening) and (_OWN_KEY.search(opening) or path.suffix.lower() in (".lcc", ".lcc2")))


def read_meta(path: Path) -> dict:
    if path.stat().st_size > MAX_JSON_BYTES:
        raise SplatFileError(f"its JSON is larger than the limit of {MAX_JSON_BYTES >> 20} MiB")
    return parse(path.read_bytes())


def vector(meta: dict, *keys: str) -> np.ndarray:
    values = numbers(meta, *keys)
    if values.shape != (3,) or not (np.abs(values) <= np.finfo(np.float32).max).all():
        raise wrong(*keys)
    return values
