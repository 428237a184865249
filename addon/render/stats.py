"""What the renderer has done and holds, for the panel, the tests and the benchmark."""

import weakref
from collections import Counter

# How often each stage ran: "upload", "project", "sort", "draw", and "dispatch" for compute calls.
counts: Counter[str] = Counter()

# The bytes of each live texture wrapper.
textures: "weakref.WeakKeyDictionary[object, int]" = weakref.WeakKeyDictionary()


def gpu_bytes() -> int:
    return sum(textures.values())
