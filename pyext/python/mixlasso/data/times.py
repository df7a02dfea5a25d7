"""The order of a time column."""

import numpy as np
import pandas as pd

from mixlasso.data.names import quoted
from mixlasso.errors import InputError

_FORMATS = ("ISO8601", "%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%m/%Y", "%d/%b/%Y", "%b/%Y")


def as_times(column: pd.Series) -> np.ndarray:
    """Each row's rank in time, from numbers, dates, or dates and quarters written as text."""
    if column.dtype.kind in "fiuM":
        return pd.factorize(column, sort=True)[0]
    text = column.astype(str)
    if text.str.fullmatch(r"\d{4}\W?[QqMmWw]\d\d?").all():
        parts = text.str.extract(r"(\d{4})\D+(\d+)").astype(int)
        return pd.factorize(100 * parts[0] + parts[1], sort=True)[0]
    slashed = text.str.replace(r"[-. ]", "/", regex=True)
    readings = (
        pd.to_datetime(
            text if form == "ISO8601" else slashed, format=form, errors="coerce", utc=True
        )
        for form in _FORMATS
    )
    orders = [pd.factorize(times, sort=True)[0] for times in readings if times.notna().all()]
    if not orders or any((order != orders[0]).any() for order in orders):
        problem = "can be read day first or month first" if orders else "is not all dates"
        raise InputError(
            f"The time column {quoted([column.name])} ({quoted(text.unique(), 2)}) {problem}. "
            "Write it as numbers, or as dates like 2024-01-31."
        )
    return orders[0]
