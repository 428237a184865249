"""What an export will hold, found quickly enough for its dialog."""

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

import bpy

from ... import formats
from ...core.splats import NORMAL
from ...core.transforms import thinned
from ...data import datablock, extras
from ...data.extension import session
from ...scene.snapshot import Snapshot

_CROP_SAMPLE = 100_000  # of all the copies of one capture
_CROPPED_COPIES = 100
_SURVEY_BYTES = 12  # that doubles add to a position


class Forecast(NamedTuple):
    total: int
    degree: int
    column_bytes: int

    @classmethod
    def of(cls, snapshot: Snapshot, objects: Collection[bpy.types.Object]) -> "Forecast":
        placements = [each for each in snapshot.placements if each.owner in objects]
        widths: dict[str, int] = {}
        positions, counts, degree = {}, {}, 0
        for each, obj in snapshot.sources(placements):
            if each.excerpt:
                with suppress(datablock.SplatDataError):  # the export names a file that it cannot read
                    known = session().disk_files.sample_of(each.excerpt)
                    positions[each.key], counts[each.key] = known.position, known.total
                    degree, widths = max(degree, known.degree), widths | known.widths
                continue
            with datablock.points_of(obj) as points:
                positions[each.key] = datablock.positions_of(points)
                counts[each.key] = len(positions[each.key])
                degree = max(degree, datablock.degree_of(points))
            widths |= {name: column.itemsize for name, column in extras.read(obj).items() if name not in NORMAL}
        total = 0.0
        for each in (each for each in placements if counts.get(each.key)):
            copies = range(0, len(each.matrices), -(-len(each.matrices) // _CROPPED_COPIES))
            sample = thinned(positions[each.key], _CROP_SAMPLE // len(copies))
            share = sum(each.appearance(copy).kept(sample).mean() for copy in copies) / len(copies)
            total += share * len(each.matrices) * counts[each.key]
        is_survey = any(each.facts.survey_origin is not None for each in placements)
        return cls(round(total), degree, sum(widths.values()) + _SURVEY_BYTES * is_survey)

    def lines(self, writer: formats.Writer, bands: int, count: int) -> list[str]:
        if not self.total:
            return ["No splats are selected"]
        count, degree = min(count or self.total, self.total), min(self.degree, bands, writer.most_bands)
        size = formats.expected_size(writer, count, degree, self.column_bytes)
        return [f"{count:,} splats, {degree} SH band{'s' * (degree != 1)}", f"Expected size: {_in_units(size)}"]


def _in_units(size: float) -> str:
    size = float(f"{size:.2g}")
    unit, name = next((each for each in ((1e9, "GB"), (1e6, "MB")) if size >= each[0]), (1e3, "kB"))
    return f"{size / unit:g} {name}"
