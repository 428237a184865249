"""What may be written over, and what a replacement inherits."""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path


def is_read_only(path: Path) -> bool:
    """The mode counts too, since the system lets an administrator write to anything."""
    if sys.platform == "win32" and path.is_dir():  # there the flag only marks a customised folder
        return False
    return not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK))


def inherit(old: Path, new: Path) -> None:
    """The mode, and as much of the ownership as this user may give."""
    if sys.platform != "win32":
        status = old.stat()
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.chown(new, owner, group)
    shutil.copymode(old, new)
