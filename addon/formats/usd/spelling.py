"""Spells many floats at once, as briefly as pxr does, and without the interpreter's lock."""

import numpy as np

_PLACES = 11  # after the dot
_LARGEST = 999.0
_WORD = np.dtype("<u4")  # four characters, where zeros are gaps


def _words(texts: list[str]) -> np.ndarray:
    return np.array(texts, "S4").view(_WORD)


def _with_and_without_zeros(groups: list[str]) -> np.ndarray:
    return _words(groups + [group.rstrip(".0") for group in groups])


_WHOLES = _words([f"{sign}{number}" for sign in ("", "-") for number in range(1000)])
_AFTER_DOT = _with_and_without_zeros([f".{number:03}" for number in range(1000)])
_LATER = _with_and_without_zeros([f"{number:04}" for number in range(10_000)])


def spelt(rows: np.ndarray) -> np.ndarray:
    """The characters of (n,) or (n, width) float32, with ", " before each row. They read back to the same bits."""
    values = rows.reshape(-1)
    units, is_exact = _in_last_places(np.abs(values))
    words = np.empty((len(values), 5), _WORD)
    is_last = np.ones(len(values), bool)  # no later digit is other than zero
    for column, table in ((3, _LATER), (2, _LATER), (1, _AFTER_DOT)):
        size = len(table) // 2
        higher = units // size
        group, units = units - higher * size, higher
        words[:, column] = table.take(group + size * is_last)
        is_last &= group == 0
    words[:, 0] = _WHOLES.take(units + len(_WHOLES) // 2 * np.signbit(values))
    odd = np.flatnonzero(~is_exact)
    words[odd, :4] = np.array([b"%.9g" % value for value in values[odd].tolist()], "S16").view(_WORD).reshape(-1, 4)

    is_tuple = rows.ndim > 1
    words[:, 4] = _words([", "])[0]
    if is_tuple:
        words[rows.shape[1] - 1 :: rows.shape[1], 4] = _words(["), ("])[0]
    words[-1, 4] = ord(")") * is_tuple
    characters = words.view(np.uint8).reshape(-1)
    return np.concatenate([np.frombuffer(b", " + b"(" * is_tuple, np.uint8), characters.compress(characters != 0)])


def _in_last_places(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rounded to the fewest digits that tell each from its neighbours, and whether those fit the places."""
    fitting = np.fmin(sizes, np.float32(_LARGEST))
    exact = fitting.astype(np.float64) * 10.0**_PLACES
    powers = 10.0 ** np.arange(_PLACES + 3)
    first_place = np.log10(np.maximum(exact, 1)).astype(np.intp)
    units, is_exact = np.zeros(len(sizes)), np.zeros(len(sizes), bool)
    for digits in (9, 8, 7, 6):  # fewer show as zeros at the end of six
        step = powers.take(first_place + 1 - digits, mode="clip")
        rounded = np.rint(exact / step) * step
        is_same = (rounded / 10.0**_PLACES).astype(np.float32) == sizes
        units += is_same * (rounded - units)
        is_exact |= is_same
    return units.astype(np.int64), is_exact
