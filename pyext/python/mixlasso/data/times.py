"""Dates written as text, and the order of a time column."""

import re

import numpy as np
import pandas as pd

from mixlasso.data.names import quoted
from mixlasso.errors import InputError

_DATE_LIKE = re.compile(r"\d{4}\W\d\d?\W\d|\d\d?\W\w+\W\d\d|[A-Za-z]{3,9}\W\d{4}$|\d{4}-\d\d$")
_DAYS = ("%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%d/%b/%Y", "%d/%B/%Y")
_FORMATS = (*_DAYS, "%d/%b/%y", "%b/%Y", "%B/%Y", *(f"{day}/%H:%M" for day in _DAYS[:3]))


def date_readings(text: pd.Series) -> list[pd.Series]:
    """The different ways in which all of `text` reads as dates: none, one, or two."""
    present = text.dropna()
    if present.empty or not _DATE_LIKE.match(present.iloc[0]):
        return []
    slashed = text.str.replace(r"[-. ]", "/", regex=True)
    readings: list[pd.Series] = []
    for written, form in ((text, "ISO8601"), *((slashed, form) for form in _FORMATS)):
        try:
            dates = pd.to_datetime(written, format=form, utc=True).dt.tz_localize(None)
        except ValueError:
            continue
        if not any(dates.equals(other) for other in readings):
            readings.append(dates)
    return readings


def as_times(column: pd.Series) -> np.ndarray:
    """Each row's rank in time, from numbers, dates, or periods such as 2024Q1."""
    if column.dtype.kind in "fiuM":
        return pd.factorize(column, sort=True)[0]
    text = column.astype(str)
    if text.str.fullmatch(r"\d{4}\W?[QqMmWw]\d\d?").all():
        parts = text.str.extract(r"(\d{4})\D+(\d+)").astype(int)
        return pd.factorize(100 * parts[0] + parts[1], sort=True)[0]
    orders = [pd.factorize(dates, sort=True)[0] for dates in date_readings(text)]
    if not orders or any((order != orders[0]).any() for order in orders):
        problem = "can be read day first or month first" if orders else "is not all dates"
        raise InputError(
            f"The time column {quoted([column.name])} ({quoted(text.unique(), 2)}) {problem}. "
            "Write it as numbers, or as dates like 2024-01-31."
        )
    return orders[0]
