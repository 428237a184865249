"""The .lcc or .lcc2 file itself."""

import json
import re
from pathlib import Path

import numpy as np

from ..common.errors import SplatFileError
from ..sog.files import MAX_JSON_BYTES
from ..sog.json_values import numbers, wrong

_OBJECT = re.compile(rb"(\xef\xbb\xbf)?\s*\{")
_OWN_KEY = re.compile(rb'"(indexDataSize|totalLevels?|lodSplats|lod_3dgs_info)"\s*:')


def recognises(path: Path, opening: bytes) -> bool:
    return bool(_OBJECT.match(opening) and (_OWN_KEY.search(opening) or path.suffix.lower() in (".lcc", ".lcc2")))


def parse(path: Path) -> dict:
    if path.stat().st_size > MAX_JSON_BYTES:
        raise SplatFileError(f"its JSON is larger than the limit of {MAX_JSON_BYTES >> 20} MiB")
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise SplatFileError(f"its JSON is damaged ({error})") from error


def vector(meta: dict, *keys: str) -> np.ndarray:
    values = numbers(meta, *keys)
    if values.shape != (3,) or not (np.abs(values) <= np.finfo(np.float32).max).all():
        raise wrong(*keys)
    return values
