"""Opens the files that make up a USD stage, and none outside its folder."""

import glob
import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from ..common.errors import SplatFileError
from ..common.libraries import require
from ..common.progress import Progress, stage
from ..common.sidecars import check_inside, check_relative
from . import lifting, trial_read
from .packages import Packages, Span

DAMAGED = "it is cut short or damaged, or needs a newer USD than this Blender has"
MAX_DEPTH, MAX_LAYERS = 32, 10_000
_LIKELY_FURTHER_BYTES = 16 << 20


class Opened(NamedTuple):
    stage: Any
    layers: list[Any]  # held, so that value clips, which pxr opens late, are the very layers that were checked too
    done: float  # how far the progress has come, which only long text moves


def open_stage(path: Path, progress: Progress) -> Opened:
    """pxr follows any reference, so each file is checked and tried before the stage is composed."""
    ar, usd = require("pxr.Ar"), require("pxr.Usd")
    layers: dict[str, Any] = {}
    waiting = [str(path)]
    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        ar.ResolverContextBinder(ar.GetResolver().CreateDefaultContextForAsset(str(path))),
    ):
        opener = _Opener(Path(scratch), progress)
        for _ in range(MAX_DEPTH):
            layers |= opener.open(waiting)
            named = (found for name in waiting if layers[name] for found in _files_of(layers[name], path.parent))
            waiting = [name for name in dict.fromkeys(named) if name not in layers]
            if not waiting:
                return Opened(usd.Stage.Open(str(path)), list(layers.values()), opener.done)
            if len(layers) + len(waiting) > MAX_LAYERS:
                break
    raise SplatFileError(f"it refers to more than {MAX_LAYERS:,} files, or through more than {MAX_DEPTH}")


class _Opener:
    def __init__(self, scratch: Path, progress: Progress) -> None:
        self.scratch, self.progress = scratch, progress
        self.packages = Packages()
        self.done = 0.0
        self.rest_bytes = 0

    def open(self, names: list[str]) -> dict[str, Any]:
        sdf, usd = require("pxr.Sdf"), require("pxr.Usd")
        places = {name: self.packages.locate(name) for name in names}
        lifted = self._lift({name: place for name, place in places.items() if lifting.is_text(place[0])})
        files = [str(lifted[name].rest) if name in lifted else name for name in names]
        if trial_read.fails(files, Path(usd.__path__[0]).parents[1], lambda: self.progress(self.done)):
            raise SplatFileError(DAMAGED)
        layers = {}
        for name in names:
            self.progress(self.done)
            layers[name] = sdf.Layer.Find(name) or (
                lifted[name].layer_named(name) if name in lifted else sdf.Layer.FindOrOpen(name)
            )
        return layers

    def _lift(self, places: dict[str, tuple[Span, list[str]]]) -> dict[str, lifting.Lifted]:
        """The layers further in are not known yet, so these take a share of the progress that grows with their size."""
        total = sum(span.size for span, _ in places.values())
        per_byte, lifted = (1 - self.done) / (total + _LIKELY_FURTHER_BYTES), {}
        for name, (span, suffixes) in places.items():
            start, self.done = self.done, self.done + per_byte * span.size
            stem, most = self.scratch / str(self.rest_bytes), lifting.MAX_REST_BYTES - self.rest_bytes
            lifted[name] = lifting.lift(span, suffixes, stem, most, stage(self.progress, start, self.done))
            self.rest_bytes += lifted[name].rest_bytes
        return lifted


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
