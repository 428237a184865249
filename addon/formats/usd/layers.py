"""Opens the files that make up a USD stage, and none outside its folder."""

import glob
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..common.errors import SplatFileError
from ..common.libraries import require
from ..common.sidecars import check_inside, check_relative
from . import trial_read

DAMAGED = "it is cut short or damaged, or needs a newer USD than this Blender has"
MAX_DEPTH, MAX_LAYERS = 32, 10_000


def open_stage(path: Path) -> Any:
    """pxr follows any reference, so each file is checked and tried before the stage is composed."""
    ar, sdf, usd = map(require, ("pxr.Ar", "pxr.Sdf", "pxr.Usd"))
    library_folder = Path(usd.__path__[0]).parents[1]
    layers: dict[str, Any] = {}  # held, so that the stage is made of the very layers that were checked
    waiting = [str(path)]
    with ar.ResolverContextBinder(ar.GetResolver().CreateDefaultContextForAsset(str(path))):
        for _ in range(MAX_DEPTH):
            if trial_read.fails(waiting, library_folder):
                raise SplatFileError(DAMAGED)
            layers |= {name: sdf.Layer.FindOrOpen(name) for name in waiting}
            named = (found for name in waiting if layers[name] for found in _files_of(layers[name], path.parent))
            waiting = [name for name in dict.fromkeys(named) if name not in layers]
            if not waiting:
                return usd.Stage.Open(str(path))
            if len(layers) + len(waiting) > MAX_LAYERS:
                break
    raise SplatFileError(f"it refers to more than {MAX_LAYERS:,} files, or through more than {MAX_DEPTH}")


def _files_of(layer: Any, folder: Path) -> Iterator[str]:
    """A missing file is for the stage to report."""
    ar, sdf = require("pxr.Ar"), require("pxr.Sdf")
    for name in filter(None, _names_in(layer, folder)):
        if name.startswith("`"):
            raise SplatFileError(f"it names a file by the expression {name!r}, which may lead outside its own folder")
        check_relative(name)
        anchored = layer.ComputeAbsolutePath(name)
        # A bare name that is not beside its layer is also sought in the working directory.
        resolved = str(ar.GetResolver().Resolve(anchored))
        if resolved or Path(anchored).is_absolute():
            check_inside(folder, Path(ar.SplitPackageRelativePathOuter(resolved or anchored)[0]), name)
        if resolved and sdf.FileFormat.FindByExtension(resolved):
            yield resolved


def _names_in(layer: Any, folder: Path) -> Iterator[str]:
    """Sublayers, references, payloads and value clips, in every variant."""
    yield from layer.GetCompositionAssetDependencies()
    paths: list[Any] = []
    layer.Traverse("/", paths.append)
    prims = (layer.GetPrimAtPath(path) for path in paths if path.IsPrimPath() or path.IsPrimVariantSelectionPath())
    clip_sets = (clips for prim in prims if prim and prim.HasInfo("clips") for clips in prim.GetInfo("clips").values())
    for clips in (clips for clips in clip_sets if isinstance(clips, dict)):
        listed: Any = clips.get("assetPaths")
        for asset in (*(listed if hasattr(listed, "__len__") else ()), clips.get("manifestAssetPath")):
            yield getattr(asset, "path", "")
        if isinstance(template := clips.get("templateAssetPath"), str):
            yield template
            pattern = re.sub("#+", "*", glob.escape(template))
            for start in (Path(layer.realPath).parent, folder, Path.cwd()):
                yield from glob.iglob(pattern, root_dir=start)  # noqa: PTH207 (Path.glob would drop a leading ./)
