"""Predictions for a file of new rows, from a saved model."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from mixlasso.data.names import find_name
from mixlasso.data.options import ReadOptions
from mixlasso.data.reading import read_rows
from mixlasso.errors import InputError
from mixlasso.files import write_atomically
from mixlasso.models.saving import load_model
from mixlasso.report.spreadsheet import Sheet, defused, write_workbook

_MOST_SHEET_ROWS = 2**20 - 1


@dataclass(frozen=True, eq=False)
class Predictions:
    """The new rows with their predictions, and how many are incomplete or extrapolated."""

    table: pd.DataFrame
    incomplete: int
    outside: int


def predict_file(model_file: Path, data: Path, options: ReadOptions, level: float) -> Predictions:
    """Each row of `data`, followed by its prediction, interval, regime and range flag."""
    model = load_model(model_file)
    encoder = model.encoder_
    if encoder is None:
        raise InputError(f"{model_file} knows no column names. Fit the model on a DataFrame.")
    encoder.unseen = "error"  # A report's folds tolerate new levels; a prediction must not.
    variables = encoder.variables_
    rows = read_rows(data, options, columns=variables, categories=encoder.levels_)
    X = rows[[find_name(name, rows.columns) for name in variables]].set_axis(variables, axis=1)
    X = X.dropna()
    if X.empty:
        raise InputError(f"No row of {data.name} has a value for every predictor.")
    lower, upper = model.predict_interval(X, level).T
    shares = model.membership(X)
    outside = model.outside_range(X)
    found = pd.DataFrame(
        {
            "prediction": model.predict(X),
            "lower": lower,
            "upper": upper,
            "regime": pd.array(shares.argmax(axis=1) + 1, "Int64"),
            **{f"probability_{k + 1}": share for k, share in enumerate(shares.T)},
            "outside_range": pd.array(outside, "boolean"),
        },
        index=X.index,
    )
    table = rows.join(found, lsuffix="_input")
    return Predictions(table, len(rows) - len(X), int(outside.sum()))


def write_predictions(table: pd.DataFrame, target: Path | BinaryIO) -> None:
    """Write UTF-8 CSV to a stream, or CSV or XLSX to a file that does not exist yet."""
    if not isinstance(target, Path):
        defused(table).to_csv(target, index=False, lineterminator="\n")
        return
    if target.exists():
        raise InputError(f"{target} exists, and is not overwritten. Name a new file.")
    suffix = target.suffix.lower()
    if suffix not in (".csv", ".xlsx") or (suffix == ".xlsx" and len(table) > _MOST_SHEET_ROWS):
        raise InputError("Name a .csv file, or an .xlsx file for up to a million rows.")
    content = io.BytesIO()
    if suffix == ".xlsx":
        rows = table.astype(object).itertuples(index=False)
        write_workbook(content, [Sheet("predictions", list(table.columns), rows)])
    else:
        defused(table).to_csv(content, index=False, encoding="utf-8-sig")  # as Excel needs it
    write_atomically(target, content.getvalue())
