"""Spreadsheets in which text stays text, whatever it starts with."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

_LONGEST_SHEET_NAME = 31
_FORMULA_LEAD = re.compile(r"^(?=[=+\-@\t\r])")


@dataclass(frozen=True)
class Sheet:
    """A table for a workbook, under its caption if it has one."""

    name: str
    header: Sequence[str]
    rows: Iterable[Sequence[object]]
    caption: str = ""


def write_workbook(target: Path | BinaryIO, sheets: Iterable[Sheet]) -> None:
    """Write `sheets`, with numbers in full precision."""
    import xlsxwriter

    with xlsxwriter.Workbook(target, {"constant_memory": True}) as book:
        bold = book.add_format({"bold": True})
        heading = book.add_format({"bold": True, "bottom": 1, "text_wrap": True})
        taken: set[str] = set()
        for sheet in sheets:
            page = book.add_worksheet(_free_name(sheet.name, taken))
            page.set_column(0, max(len(sheet.header) - 1, 0), 18)
            top = 2 if sheet.caption else 0
            if sheet.caption:
                page.write_string(0, 0, sheet.caption, bold)
            for column, title in enumerate(sheet.header):
                page.write_string(top, column, title, heading)
            page.freeze_panes(top + 1, 0)
            for row, values in enumerate(sheet.rows, start=top + 1):
                for column, value in enumerate(values):
                    _write_cell(page, row, column, value)


def defused(table: pd.DataFrame) -> pd.DataFrame:
    """`table` for a CSV file: text that a spreadsheet would run gets a leading apostrophe."""

    def defuse(value: Any) -> Any:
        return _FORMULA_LEAD.sub("'", value) if isinstance(value, str) else value

    worded = table.select_dtypes(exclude=["number", "bool", "datetime"])
    safe = table.copy()
    safe[worded.columns] = worded.astype(object).map(defuse)
    return safe.rename(columns=defuse)


def _free_name(name: str, taken: set[str]) -> str:
    base = free = re.sub(r"[\[\]:*?/\\']", "-", name)[:_LONGEST_SHEET_NAME]
    if free.lower() in taken:
        free = f"{base[: _LONGEST_SHEET_NAME - 5]}-{len(taken)}"
    taken.add(free.lower())
    return free


def _write_cell(page: Any, row: int, column: int, value: object) -> None:
    if value is None or pd.isna(value):
        return
    if isinstance(value, bool):
        page.write_boolean(row, column, value)
    elif isinstance(value, Real) and math.isfinite(value):
        page.write_number(row, column, value)
    else:
        page.write_string(row, column, str(value))
