"""What a file is refused with."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ...core.errors import SplatFileError

__all__ = ["TRUNCATED", "NoSplatsError", "SplatFileError", "plain_errors"]

TRUNCATED = "it is shorter than its header says"


class NoSplatsError(SplatFileError):
    """A sound file with a count of zero, as a frame of a sequence may be."""


@contextmanager
def plain_errors(verb: str) -> Iterator[None]:
    """Words the system's errors, and silences numpy's: files hold any bit pattern."""
    try:
        with np.errstate(all="ignore"):
            yield
    except OSError as error:
        raise SplatFileError(f"the system cannot {verb} it ({error.strerror or error})") from error
    except MemoryError as error:
        raise SplatFileError("there is not enough memory for it") from error
