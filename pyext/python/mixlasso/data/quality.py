"""Columns and values that deserve a second look."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mixlasso.data.names import quoted

FAR_FACTOR = 20  # times as far from the median as every ordinary value
SMALL_FACTOR = 100  # times smaller than every ordinary value
_IDENTIFIER_NAME = re.compile(r"(^|[\W_])(id|no|nomor|nim|index|row|obs|kode|code)($|[\W_])", re.I)


@dataclass(frozen=True)
class SuspectValue:
    """A value orders of magnitude from the rest of its column, in the file's `row`."""

    column: str
    row: int
    value: float
    median: float

    def __str__(self) -> str:
        return (
            f"Row {self.row}, column {quoted([self.column])}: {self.value:.10g} is orders of "
            f"magnitude from the other values (median {self.median:.6g}). It is kept; check it."
        )


def is_identifier(column: pd.Series) -> bool:
    """Whether `column` names its rows: distinct texts, a row count, or codes under such a name."""
    if column.dtype.kind not in "fiu":
        return column.nunique() > max(0.9 * column.count(), 5)
    numbers = column.to_numpy(dtype=float)
    numbers = numbers[np.isfinite(numbers)]
    if (numbers % 1).any() or not 0 < len(np.unique(numbers)) == len(numbers):
        return False
    counts_rows = numbers.min() in (0, 1) and bool((np.diff(numbers) == 1).all())
    return counts_rows or bool(_IDENTIFIER_NAME.search(str(column.name)))


def suspect_values(frame: pd.DataFrame) -> tuple[SuspectValue, ...]:
    """The few values (at most 1% of a column) that a wide gap parts from all the others."""
    numeric = frame.select_dtypes("number")
    found = []
    for name, column in zip(numeric.columns, numeric.to_numpy(dtype=float).T, strict=True):
        rows = np.flatnonzero(np.isfinite(column))
        if len(rows) < 10:
            continue
        values = column[rows]
        median = float(np.median(values))
        odd = _beyond_gap(np.abs(values - median), FAR_FACTOR)
        if values.min() > 0:
            small = _beyond_gap(1 / values, SMALL_FACTOR)
            # Values that reach down to zero anyway make a tiny one ordinary.
            if median < 10 * values[~small].min():
                odd |= small
        found += [
            SuspectValue(name, int(frame.index[row]), float(column[row]), median)
            for row in rows[odd]
        ]
    return tuple(found)


def _beyond_gap(sizes: np.ndarray, factor: float) -> np.ndarray:
    count = max(2, len(sizes) // 100) + 1
    largest = np.sort(np.partition(sizes, -count)[-count:])
    gaps = np.flatnonzero((largest[:-1] > 0) & (largest[1:] >= factor * largest[:-1]))
    return sizes > (largest[gaps[0]] if len(gaps) else np.inf)
