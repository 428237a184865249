"""The libraries that Blender bundles, which some builds leave out."""

import importlib
from types import ModuleType

from .errors import SplatFileError


def require(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        package = name.partition(".")[0]
        cause = (
            f"it needs the Python library {package}, which this build of Blender lacks and those from blender.org have"
        )
        raise SplatFileError(cause) from error
