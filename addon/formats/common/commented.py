"""Keeps each of a capture's comments on one line."""

import re
from collections.abc import Iterable

from ...core.capture import Capture

# Whatever some reader takes for the end of a line or of a string, and halves of surrogate pairs.
_BREAKS = re.compile("[\0-\x08\n-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]+")


def single_lines(texts: Iterable[str]) -> list[str]:
    return [line for text in texts if (line := _BREAKS.sub(" ", text).strip())]


def comments_of(capture: Capture) -> list[str]:
    return single_lines(capture.comments)
