import importlib.util
import site
from pathlib import Path

# OpenImageIO and pxr, as the `bpy` wheel bundles them.
if wheel := importlib.util.find_spec("bpy"):
    for folder in Path(wheel.origin).parent.glob("*/python/lib/*/site-packages"):
        site.addsitedir(folder)
