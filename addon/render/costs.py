"""What a frame costs on this GPU, as it has been timed."""

from dataclasses import dataclass, field


@dataclass
class Costs:
    """In seconds. Until it is timed, quads win, since they need the fewest passes."""

    per_projected: float = 1e-9  # with its sort
    rasters: dict[str, tuple[float, float]] = field(default_factory=dict)  # for a frame, and for each unit of weight

    def of(self, raster: str, projected: int, weight: int) -> float:
        fixed, per_weight = self.rasters.get(raster, (1e-3, 1e-8))
        return self.per_projected * projected + fixed + per_weight * weight

    def cheaper(self, weight: int) -> str:
        return min(self.rasters, key=lambda raster: self.of(raster, 0, weight), default="QUADS")
