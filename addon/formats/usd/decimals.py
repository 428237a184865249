"""Turns many decimal numbers of a text into floats at once, several times faster than numpy's own parsers."""

import re

import numpy as np

MARGIN = 24  # bytes that must precede the first number, and the longest that is converted without Python
_NUMBERS = re.compile(rb"(?:(?:-?+(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?+\d++)?+|-?inf|nan) )*+")
_DOT = (ord(".") - ord("0")) % 256
_EXACT = 2.0**53
_ROUNDING = 1e-13  # far more than the arithmetic below loses of a number with too many digits for a double


def parse(text: bytes, starts: np.ndarray, ends: np.ndarray, scalar: np.dtype) -> np.ndarray | None:
    """The correctly rounded values, or None if one is no number of that type as USD spells them."""
    is_negative = np.frombuffer(text, np.uint8).take(starts) == ord("-")
    lengths = ends - starts - is_negative
    width = min(MARGIN, max(8, -(-int(lengths.max()) // 8) * 8))
    digits = _right_aligned(text, ends, lengths, width)
    dots = digits == _DOT
    dot_count = np.count_nonzero(dots)
    is_digit = digits < 10
    is_odd = lengths > width
    if np.count_nonzero(is_digit) + dot_count < digits.size:
        is_odd[np.flatnonzero(is_digit == dots) // width] = True
    digits *= is_digit.view(np.uint8)

    # Read as the digit 0, the dot makes the whole part ten times too large. Read as the only 1, it gives the divisor.
    number, divisor = _as_integers(digits), _as_integers(dots.view(np.uint8))
    has_dot = divisor > 0
    if np.count_nonzero(has_dot) < dot_count or (lengths <= has_dot).any():
        return None
    values = np.rint(number / np.maximum(10 * divisor, 1))
    values *= -9 * divisor
    values += number
    values /= np.maximum(divisor, 1)
    if len(long := np.flatnonzero(np.maximum(number, divisor) >= _EXACT)):
        low, high = (np.float32(values[long] * (1 + error)) for error in (-_ROUNDING, _ROUNDING))
        is_odd[long] |= (low != high) | (values[long] > 1 / _ROUNDING) | (scalar.itemsize > 4)
    values *= 1 - 2 * is_negative.view(np.int8)

    if scalar.kind != "f":
        limits = np.iinfo(scalar)
        is_whole = not (dot_count or is_odd.any()) and limits.min <= values.min() and values.max() <= limits.max
        return values.astype(scalar) if is_whole else None
    odd = np.flatnonzero(is_odd)
    words = [text[start:end] for start, end in zip(starts[odd].tolist(), ends[odd].tolist(), strict=True)]
    if not _NUMBERS.fullmatch(b" ".join([*words, b""])):
        return None
    values[odd] = list(map(float, words))
    return values.astype(np.promote_types(scalar, np.float32)).astype(scalar, copy=False)  # as pxr rounds a half


def _right_aligned(text: bytes, ends: np.ndarray, lengths: np.ndarray, width: int) -> np.ndarray:
    """A row for each number, of its characters less "0", with zeros before them."""
    windows = np.ndarray(len(text) - width + 1, f"V{width}", text, strides=(1,))
    digits = windows[ends - width].view(np.uint8).reshape(-1, width)
    digits -= ord("0")
    masks = np.uint8(255) * (np.arange(width, 0, -1) <= np.arange(width + 1)[:, None])
    digits &= masks.take(lengths, axis=0, mode="clip")
    return digits


def _as_integers(digits: np.ndarray) -> np.ndarray:
    """Overwrites the digits. Each round joins neighbouring groups of them by one multiplication."""
    for size in (1, 2, 4):
        digits = digits.view(f"<u{2 * size}")
        digits *= digits.dtype.type(10**size << 8 * size | 1)
        digits >>= digits.dtype.type(8 * size)
    first, *others = digits.view("<i8").T
    number = first.astype(np.float64)
    for eight_digits in others:
        number *= 1e8
        number += eight_digits
    return number
