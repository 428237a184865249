"""Encodes lossless WebP, by RFC 9649.

The OpenImageIO of Blender 4.2 and 4.3 changes the bytes even when asked for lossless, and takes minutes.
SOG's images hardly repeat themselves, so a prediction and Huffman codes give nearly all that a search would.
"""

import heapq
import struct
from itertools import product

import numpy as np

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

    def put_all(self, values: np.ndarray, lengths: np.ndarray) -> None:
        """Of uint64. Each is shorter than a word, so one starts in every word, and only the last can leave it."""
        starts = np.cumsum(lengths) - lengths + np.uint64(self._rest_length)
        places, shifts = starts >> np.uint64(6), starts & np.uint64(63)
        lasts = np.append(np.flatnonzero(places[1:] != places[:-1]), len(values) - 1)
        words = np.zeros(len(lasts) + 1, "<u8")
        words[:-1] = np.bitwise_or.reduceat(values << shifts, np.append(0, lasts[:-1] + 1))
        words[1:] |= values[lasts] >> np.uint64(1) >> (np.uint64(63) - shifts[lasts])
        words[0] |= np.uint64(self._rest)
        full, self._rest_length = divmod(int(starts[-1] + lengths[-1]), 64)
        self._words.append(words[:full].tobytes())
        self._rest = int(words[full])

    def whole(self) -> bytes:
        """Of an even length, as RIFF wants it."""
        return b"".join([*self._words, self._rest.to_bytes(2 * -(-self._rest_length // 16), "little")])


class _Code:
    """The canonical Huffman code for how often each symbol occurs."""

    def __init__(self, counts: np.ndarray, longest: int = 15) -> None:
        used, least = np.flatnonzero(counts).tolist(), 1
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
        bits.put_all(inner.values[lengths], inner.lengths[lengths])


def _depths(counts: np.ndarray, used: list[int]) -> np.ndarray:
    depths = [0] * len(counts)
    trees = sorted((int(counts[symbol]), [symbol]) for symbol in used)
    while len(trees) > 1:
        (count, symbols), (other_count, others) = heapq.heappop(trees), heapq.heappop(trees)
        heapq.heappush(trees, (count + other_count, symbols + others))
        for symbol in symbols + others:
            depths[symbol] += 1
    depths[used[0]] = max(depths[used[0]], 1)
    return np.array(depths, np.uint64)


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
    left = pixels.copy()
    if predicted:
        left[:, 1:] -= pixels[:, :-1]
        left[1:, 0] -= pixels[:-1, 0]
        left[0, 0, _ALPHA:] -= 255
    for channel in (_RED, _BLUE) if less_green else ():
        left[..., channel] -= left[..., _GREEN]
    return left.reshape(-1, 4)


def _counts(residuals: np.ndarray) -> np.ndarray:
    """(4, 256)"""
    parts = (residuals[rows].T for rows in blocks(len(residuals), 65536))
    return np.sum([[np.bincount(channel, minlength=256) for channel in part] for part in parts], axis=0)


def _entropy(residuals: np.ndarray) -> float:
    counts = _counts(residuals)
    return float(np.sum(counts * np.log2(len(residuals) / np.maximum(counts, 1))))


def _put_pixels(bits: _Bits, residuals: np.ndarray) -> None:
    counts = _counts(residuals)
    codes = {_GREEN: _Code(np.pad(counts[_GREEN], (0, _GREEN_SYMBOLS - 256)))}
    codes |= {channel: _Code(counts[channel]) for channel in (_RED, _BLUE, _ALPHA)}
    for code in (*codes.values(), _Code(np.eye(_DISTANCE_SYMBOLS, dtype=int)[0])):
        code.declare(bits)
    for rows in blocks(len(residuals), 32768):
        values, lengths = np.zeros((2, rows.stop - rows.start), np.uint64)
        for channel, code in codes.items():
            if code.lengths.any():
                symbols = residuals[rows, channel].astype(np.intp)
                values |= code.values.take(symbols) << lengths
                lengths += code.lengths.take(symbols)
        bits.put_all(values, lengths)
