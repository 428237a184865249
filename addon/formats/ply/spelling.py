"""The usual names for properties that another program has renamed."""

import re
from collections.abc import Sequence

# CloudCompare puts scalar_ before the name of each scalar field, and 3dgsconverter puts scal_ there for it.
PREFIX = re.compile(r"^(scal(ar)?_)+(?=\D)", re.IGNORECASE)
SPLAT_PROPERTY = re.compile(r"[xyz]|opacity(_linear)?|scale|(f_dc|f_rest|scale|rot)_\d+|red|green|blue")
TELLING = {"x", "opacity", "scale_0", "rot_0", "f_dc_0", "f_rest_0"}


def usual_names(names: Sequence[str]) -> dict[str, str]:
    """For those that differ. Nothing is renamed where that would bring no splat property to light."""
    taken, renamed = set(names), {}
    for name in names:
        bare = PREFIX.sub("", name)
        usual = bare.lower() if SPLAT_PROPERTY.fullmatch(bare.lower()) else bare
        if usual not in taken:
            taken.add(usual)
            renamed[name] = usual
    return renamed if TELLING.intersection(renamed.values()) else {}
