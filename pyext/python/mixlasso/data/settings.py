"""The settings of a study's protocol, and how they are lightened for large data."""

from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np
from msgspec import Meta

Count = Annotated[int, Meta(ge=1, le=100_000)]
FoldCount = Annotated[int, Meta(ge=2, le=1_000)]
Positive = Annotated[float, Meta(gt=0)]
Share = Annotated[float, Meta(gt=0, le=0.5)]

# From this many cells (rows x encoded columns) on, each setting is at most the value given.
_CEILINGS: dict[int, dict[str, int]] = {
    50_000: {"outer_repeats": 1, "subsamples": 50},
    250_000: {"outer_folds": 5, "joint_max_components": 8, "resampling_rows": 10_000},
    1_000_000: {"joint_max_components": 6, "inner_folds": 3, "starts": 2},
}


@dataclass(frozen=True)
class Settings:
    """The numbers of the protocol. `docs/studies.md` describes each."""

    seed: Annotated[int, Meta(ge=0, lt=2**31)] = 42
    holdout_share: Share = 0.2
    outer_folds: FoldCount = 10
    outer_repeats: Count = 5
    inner_folds: FoldCount = 5
    interval_level: Annotated[float, Meta(gt=0, lt=1)] = 0.9
    penalty_grid: tuple[Positive, Positive, Count] | None = None
    two_stage_max_components: Annotated[int, Meta(ge=1, le=20)] = 3
    joint_max_components: Annotated[int, Meta(ge=1, le=20)] | None = None
    starts: Count | None = None
    min_share: Share | None = None
    subsamples: Count = 100
    simulation_draws: Count = 200
    resampling_rows: Annotated[int, Meta(ge=100)] | None = None
    lighten: bool = True

    @property
    def alphas(self) -> np.ndarray | None:
        """The lasso's penalties, log-spaced; `None` leaves them to the data."""
        return np.geomspace(*self.penalty_grid) if self.penalty_grid else None

    def for_size(self, rows: int, columns: int) -> Self:
        """These settings, lightened so that a report on data of this size takes minutes."""
        if not self.lighten:
            return self
        ceilings: dict[str, int] = {}
        for cells, tier in _CEILINGS.items():
            if rows * columns >= cells:
                ceilings |= tier
        if rows <= ceilings.get("resampling_rows", 0):
            del ceilings["resampling_rows"]
        lighter = {name: min(getattr(self, name) or most, most) for name, most in ceilings.items()}
        return replace(self, **lighter)  # type: ignore[arg-type]
