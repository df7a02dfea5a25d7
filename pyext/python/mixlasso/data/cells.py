"""A file's cells, as they stand: from delimited text or from a workbook."""

import bz2
import csv
import datetime
import gzip
import io
import itertools
import lzma
import subprocess
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import python_calamine as calamine

from mixlasso.data import limits
from mixlasso.data.names import find_name, quoted
from mixlasso.data.options import ReadOptions
from mixlasso.errors import InputError

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_OPENERS: dict[str, Callable] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}
_DELIMITERS = [",", ";", "\t", "|"]
_SNIFFED_CHARACTERS = 30_000
_ROWS_PER_BATCH = 64
_SMALLER = "Keep only the rows and columns you need."


@dataclass(frozen=True)
class Cells:
    """A rectangle of cells, flattened row by row."""

    text: pa.Array
    shape: tuple[int, int]
    stored_numbers: np.ndarray | None = None  # a workbook's number cells; NaN elsewhere
    delimiter: str | None = None


def text_cells(path: Path, options: ReadOptions) -> Cells:
    """The cells of a CSV or TSV file."""
    import chardet
    import clevercsv

    with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
        raw = file.read(limits.MAX_FILE_BYTES + 1)
    limits.require_within(len(raw), limits.MAX_FILE_BYTES, "bytes once unpacked", _SMALLER)
    encoding = (
        options.encoding
        or chardet.detect(raw, max_bytes=len(raw) + 1, include_encodings=_ENCODINGS)["encoding"]
    )
    if encoding is None:
        raise InputError("This is not a text file. Save it as CSV or XLSX, or pass --encoding.")
    try:
        with io.TextIOWrapper(io.BytesIO(raw), encoding) as start:
            sample = start.read(_SNIFFED_CHARACTERS)
        dialect = clevercsv.Detector().detect(sample, delimiters=_DELIMITERS)
        delimiter = options.delimiter or (dialect and dialect.delimiter) or ","
        if not options.delimiter:
            _require_one_reading(sample, delimiter)
        separators = raw.count(delimiter.encode()) + max(raw.count(b"\n"), raw.count(b"\r"))
        limits.require_within(separators, limits.MAX_TABLE_CELLS, "cells", _SMALLER)
        # Reading bytes again keeps a second copy of the file out of memory.
        with io.TextIOWrapper(io.BytesIO(raw), encoding) as lines:
            reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
            text, shape = _rectangle(reader)
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"The text is not {encoding}. Name its encoding with --encoding."
        ) from error
    except clevercsv.Error as error:
        raise InputError(f"This is not plain text ({error}). Save it as CSV or XLSX.") from error
    except csv.Error as error:
        raise InputError(f"Line {reader.line_num} has a broken quotation ({error}).") from error
    return Cells(text, shape, delimiter=delimiter)


def workbook_cells(path: Path, options: ReadOptions) -> Cells:
    """The cells of the sheet asked for, or of the only sheet that holds a table."""
    _require_loadable(path)
    try:
        with calamine.CalamineWorkbook.from_path(path) as book:
            if options.sheet:
                names = [find_name(options.sheet, book.sheet_names, "sheet")]
            else:
                visible = calamine.SheetVisibleEnum.Visible
                names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == visible]
            filled = [
                sheet
                for name in names
                if (sheet := book.get_sheet_by_name(name, load_merged_cells=False)).height
            ]
    except calamine.CalamineError as error:
        raise InputError(f"This is not a readable workbook ({error}).") from error
    sheets = [sheet for sheet in filled if min(sheet.height, sheet.width) > 1] or filled
    if len(sheets) > 1:
        titles = quoted(sheet.name for sheet in sheets)
        raise InputError(f"The sheets {titles} all hold data. Choose one with --sheet.")
    if not sheets:
        raise InputError("The workbook is empty.")
    _require_size(sheets[0].total_height, sheets[0].total_width)
    rows = sheets[0].to_python(skip_empty_area=False, preserve_errors=True)
    text, shape = _rectangle([_cell_text(cell) for cell in row] for row in rows)
    numbers = [[cell if type(cell) in (int, float) else np.nan for cell in row] for row in rows]
    return Cells(text, shape, stored_numbers=np.array(numbers, dtype=float).ravel())


def _require_one_reading(sample: str, delimiter: str) -> None:
    """Under headers such as `area, m2;price, Rp`, decimal commas also make a regular table."""
    lines = filter(None, sample.splitlines()[:-1])
    widths = {len(row) for row in csv.reader(lines, delimiter=";")}
    if delimiter == "," and len(widths) == 1 and widths != {1}:
        raise InputError(
            "Both commas and semicolons divide every line evenly. Name the separator with "
            "--delimiter."
        )


def _require_loadable(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        most = limits.MAX_UNPACKED_WORKBOOK_BYTES
        limits.require_within(unpacked, most, "bytes in the unpacked workbook", "Save it as CSV.")
    probe = Path(__file__).with_name("workbook_probe.py")
    if subprocess.run([sys.executable, "-P", probe, path], capture_output=True).returncode:
        raise InputError(
            f"A sheet is damaged, or spans more than {limits.MAX_TABLE_CELLS:,} cells. "
            "Delete stray cells far from the table, or save it as CSV."
        )


def _cell_text(cell: object) -> str:
    if isinstance(cell, calamine.CellError):
        return cell.value
    if isinstance(cell, float):
        return f"{cell:.15g}"
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell)


def _require_size(height: int, width: int) -> None:
    limits.require_within(width, limits.MAX_COLUMNS, "columns", _SMALLER)
    limits.require_within(height * width, limits.MAX_TABLE_CELLS, "cells", _SMALLER)


def _batches(rows: Iterable[Sequence[str]]) -> Iterator[pa.Array]:
    """Rows as compact arrays, refusing as soon as there are too many."""
    remaining, height, width = iter(rows), 0, 1
    while batch := list(
        itertools.islice(remaining, max(_ROWS_PER_BATCH, min(height, 2**16 // width)))
    ):
        height, width = height + len(batch), max(width, *map(len, batch))
        _require_size(height, width)
        yield pa.array(batch, pa.list_(pa.string()))


def _rectangle(rows: Iterable[Sequence[str]]) -> tuple[pa.Array, tuple[int, int]]:
    """All cells, with short rows padded, and the rectangle's shape."""
    batches = list(_batches(rows))
    width = max((pc.max(batch.value_lengths()).as_py() for batch in batches), default=0)
    if not width:
        raise InputError("The file is empty.")
    padded = [pc.list_slice(batch, 0, width, return_fixed_size_list=True) for batch in batches]
    text = pa.concat_arrays([batch.flatten().fill_null("") for batch in padded])
    return text, (len(text) // width, width)
