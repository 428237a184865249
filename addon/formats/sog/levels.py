"""lod-meta.json: a tree of boxes whose leaves name, for each level of detail, rows in some image set."""

from collections import Counter

from ..common.errors import SplatFileError
from ..common.json_values import entry
from ..common.limits import check_level
from .files import Files, beside, meta_of
from .image_set import ImageSet

_ENVIRONMENTS = ("environment.sog", "environment.ply", "environment/meta.json", "env.sog", "env/meta.json")


def level_image_sets(files: Files, level: int) -> list[ImageSet]:
    """The image sets of one level in the order of `filenames`, then the environment, which all levels share."""
    meta = files.meta
    if "version" in meta and (version := entry(int, meta, "version")) != 1:
        raise SplatFileError(f"it is version {version} of lod-meta.json, and only 1 is known")
    levels = entry(int, meta, "lodLevels")
    check_level(level, levels)

    image_sets = []
    # An image set belongs to one level, so it is read whole.
    for name, count in _counts_by_image_set(meta, level).items():
        image_sets.append(_image_set(files, name))
        if image_sets[-1].count != count:
            raise SplatFileError(f"it claims {count:,} splats in {name!r}, which holds {image_sets[-1].count:,}")
    if meta.get("environment"):
        image_sets.append(_image_set(files, entry(str, meta, "environment")))
    return image_sets


def unnamed_environments(files: Files) -> list[str]:
    """Some viewers load the sky by themselves, from a file beside the index."""
    if files.meta.get("environment"):
        return []
    return [name for name in _ENVIRONMENTS if files.has(beside(files.meta_name, name))]


def _image_set(files: Files, name: str) -> ImageSet:
    name = beside(files.meta_name, name)
    return ImageSet(files, name, meta_of(files, name))


def _counts_by_image_set(meta: dict, level: int) -> Counter[str]:
    ranges = []
    nodes = [entry(dict, meta, "tree")]
    while nodes:
        node = nodes.pop()
        if "children" in node:
            nodes += [entry(dict, node, "children", index) for index in range(len(entry(list, node, "children")))]
        if "lods" in node and str(level) in entry(dict, node, "lods"):
            ranges.append([entry(int, node, "lods", str(level), key) for key in ("file", "count")])
    counts: Counter[str] = Counter()
    for index, count in sorted(ranges):
        counts[entry(str, meta, "filenames", index)] += count
    return +counts
