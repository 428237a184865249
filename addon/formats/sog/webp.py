"""Encodes lossless WebP, by RFC 9649.

The OpenImageIO of Blender 4.2 and 4.3 changes the bytes even when asked for lossless, and takes minutes.
SOG's images hardly repeat themselves, so a prediction and Huffman codes give nearly all that a search would.
"""

import heapq
import struct
from itertools import product

import numpy as np

from ...core import parallel
from ...core.splats import blocks

MAX_SIDE = 16383

_SIGNATURE = 0x2F
_PREDICTOR, _SUBTRACT_GREEN = 0, 2
_FROM_THE_LEFT = 1
_TILE_BITS = 9  # the largest tiles, since all have the same predictor
_GREEN, _RED, _BLUE, _ALPHA = 1, 0, 2, 3
_GREEN_SYMBOLS, _DISTANCE_SYMBOLS = 280, 40
_LENGTH_ORDER = (17, 18, 0, 1, 2, 3, 4, 5, 16, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
_SAMPLE_PIXELS = 32768
_LENGTH_BITS, _LENGTH_MASK = np.uint64(8), np.uint64(255)


def _overflow(words: np.ndarray, shifts: np.ndarray | np.uint64) -> np.ndarray:
    """What shifting them up pushes out."""
    return words >> np.uint64(1) >> (np.uint64(63) - shifts)


def _packed(values: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, int]:
    """Words of uint64 values, and how many bits those take.

    Each value is shorter than a word, so one starts in every word, and only the last can leave it.
    """
    ends = np.cumsum(lengths)
    shifts = (ends - lengths) & np.uint64(63)
    lasts = np.append(np.flatnonzero(shifts[:-1] + lengths[:-1] > 63), len(values) - 1)
    sums = np.cumsum(values << shifts).take(lasts)  # their bits do not overlap, and a difference undoes overflow
    words = np.append(sums, np.uint64(0))
    words[1:-1] -= sums[:-1]
    words[1:] |= _overflow(values.take(lasts), shifts.take(lasts))
    return words, int(ends[-1])


class _Bits:
    """Lowest bit first."""

    def __init__(self) -> None:
        self._words: list[bytes] = []
        self._rest = self._rest_length = 0

    def put(self, value: int, length: int) -> None:
        self._rest |= value << self._rest_length
        self._rest_length += length
        while self._rest_length >= 64:
            self._words.append((self._rest & (2**64 - 1)).to_bytes(8, "little"))
            self._rest, self._rest_length = self._rest >> 64, self._rest_length - 64

    def put_packed(self, words: np.ndarray, length: int) -> None:
        shift = np.uint64(self._rest_length)
        moved = np.append(words << shift, np.uint64(0)).astype("<u8", copy=False)
        moved[0] |= np.uint64(self._rest)
        moved[1:] |= _overflow(words, shift)
        full, self._rest_length = divmod(self._rest_length + length, 64)
        self._words.append(moved[:full].tobytes())
        self._rest = int(moved[full])

    def whole(self) -> bytes:
        """Of an even length, as RIFF wants it."""
        return b"".join([*self._words, self._rest.to_bytes(2 * -(-self._rest_length // 16), "little")])


class _Code:
    """The canonical Huffman code for how often each symbol occurs."""

    def __init__(self, counts: np.ndarray, longest: int = 15) -> None:
        used, least = np.flatnonzero(counts).tolist(), max(int(counts.sum()) >> longest + 1, 1)
        while (stated := _depths(np.maximum(counts, least), used)).max() > longest:
            least *= 2
        self.stated = stated
        self.lengths = stated * np.uint64(len(used) > 1)  # a lone symbol is stated as one bit, and takes none
        self.values = np.zeros(len(counts), np.uint64)
        value = previous = 0
        for length, symbol in sorted((int(stated[symbol]), symbol) for symbol in used):
            value <<= length - previous
            self.values[symbol] = int(f"{value:0{length}b}"[::-1], 2)
            value, previous = value + 1, length

    def declare(self, bits: _Bits) -> None:
        lengths = self.stated.astype(np.intp)
        inner = _Code(np.bincount(lengths, minlength=len(_LENGTH_ORDER)), longest=7)
        bits.put(0, 1)  # not the short form
        bits.put(len(_LENGTH_ORDER) - 4, 4)
        for symbol in _LENGTH_ORDER:
            bits.put(int(inner.stated[symbol]), 3)
        bits.put(0, 1)  # every symbol's length follows
        bits.put_packed(*_packed(inner.values[lengths], inner.lengths[lengths]))


def _depths(counts: np.ndarray, used: list[int]) -> np.ndarray:
    trees = sorted(zip(counts[used].tolist(), used, strict=True))
    branches: list[tuple[int, int]] = []  # branch n is the node after the symbols and n other branches
    while len(trees) > 1:
        (count, one), (other_count, other) = heapq.heappop(trees), heapq.heappop(trees)
        heapq.heappush(trees, (count + other_count, len(counts) + len(branches)))
        branches.append((one, other))
    depths = [0] * (len(counts) + len(branches))
    for node, (one, other) in reversed(list(enumerate(branches, len(counts)))):
        depths[one] = depths[other] = depths[node] + 1
    depths[used[0]] = max(depths[used[0]], 1)
    return np.array(depths[: len(counts)], np.uint64)


def encode(pixels: np.ndarray) -> bytes:
    """(height, width, 4) bytes of RGBA. All are kept, also under an alpha of zero."""
    height, width, _ = pixels.shape
    sample = pixels[:: max(1, height * width // _SAMPLE_PIXELS)]
    choices = product((False, True), repeat=2)
    less_green, predicted = min(choices, key=lambda choice: _entropy(_residuals(sample, *choice)))

    bits = _Bits()
    bits.put(_SIGNATURE, 8)
    bits.put(width - 1, 14)
    bits.put(height - 1, 14)
    bits.put(int(pixels[..., _ALPHA].min() < 255), 4)  # with the version, 0
    if less_green:
        bits.put(1 | _SUBTRACT_GREEN << 1, 3)
    if predicted:
        bits.put(1 | _PREDICTOR << 1, 3)
        bits.put(_TILE_BITS - 2, 3)
        bits.put(0, 1)  # no cache of colours
        _put_pixels(bits, np.array([[0, _FROM_THE_LEFT, 0, 0]], np.uint8))  # takes no bits, so it fills any size
    bits.put(0, 3)  # no more transforms, no cache of colours, and one set of codes for the whole image
    _put_pixels(bits, _residuals(pixels, less_green, predicted))
    data = bits.whole()
    return struct.pack("<4sI8sI", b"RIFF", len(data) + 12, b"WEBPVP8L", len(data)) + data


def _residuals(pixels: np.ndarray, less_green: bool, predicted: bool) -> np.ndarray:
    """(pixels, 4)"""
    left = pixels.copy() if less_green or predicted else pixels
    if predicted:
        left[:, 1:] -= pixels[:, :-1]
        left[1:, 0] -= pixels[:-1, 0]
        left[0, 0, _ALPHA:] -= 255
    for channel in (_RED, _BLUE) if less_green else ():
        left[..., channel] -= left[..., _GREEN]
    return np.ascontiguousarray(left).reshape(-1, 4)


def _counts(residuals: np.ndarray) -> np.ndarray:
    """(4, 256). Two channels are counted as fast as one."""

    def count(rows: slice) -> np.ndarray:
        joints = (np.bincount(pairs, minlength=1 << 16).reshape(256, 256) for pairs in residuals[rows].view("<u2").T)
        return np.array([joint.sum(axis=axis) for joint in joints for axis in (0, 1)])

    return np.sum(parallel.each(count, list(blocks(len(residuals), 1 << 18))), axis=0)


def _entropy(residuals: np.ndarray) -> float:
    counts = _counts(residuals)
    return float(np.sum(counts * np.log2(len(residuals) / np.maximum(counts, 1))))


def _put_pixels(bits: _Bits, residuals: np.ndarray) -> None:
    counts = _counts(residuals)
    codes = {_GREEN: _Code(np.pad(counts[_GREEN], (0, _GREEN_SYMBOLS - 256)))}
    codes |= {channel: _Code(counts[channel]) for channel in (_RED, _BLUE, _ALPHA)}
    for code in (*codes.values(), _Code(np.eye(_DISTANCE_SYMBOLS, dtype=int)[0])):
        code.declare(bits)
    early = _pair_table(codes[_GREEN], codes[_RED]).ravel()
    late = _pair_table(codes[_BLUE], codes[_ALPHA]).T.ravel()

    def pack(rows: slice) -> tuple[np.ndarray, int]:
        pairs = residuals[rows].view("<u2")
        first, second = early.take(pairs[:, 0]), late.take(pairs[:, 1])
        length = first & _LENGTH_MASK
        values = first >> _LENGTH_BITS | second >> _LENGTH_BITS << length
        return _packed(values, length + (second & _LENGTH_MASK))

    for packed in parallel.each(pack, list(blocks(len(residuals), 32768))):
        bits.put_packed(*packed)


def _pair_table(first: _Code, second: _Code) -> np.ndarray:
    """(256, 256): the bits of two bytes in turn, above their length."""
    values, lengths = first.values[:256, None], first.lengths[:256, None]
    return (values | second.values << lengths) << _LENGTH_BITS | lengths + second.lengths
