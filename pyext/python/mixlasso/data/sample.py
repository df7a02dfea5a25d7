"""A study's rows, cleaned, with the roles of their columns settled."""

import hashlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mixlasso.data import datasets, limits
from mixlasso.data.names import find_name, level_name, quoted
from mixlasso.data.quality import SuspectValue, is_identifier, suspect_values
from mixlasso.data.reading import read_rows
from mixlasso.data.study import Study
from mixlasso.data.times import as_times
from mixlasso.errors import InputError

MIN_COMPLETE_ROWS = 3


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows that a study analyses, and what was left out on the way.

    Attributes
    ----------
    study : Study
        The study with its names as the data spell them, and its predictors, categories, folds
        and settings settled.
    asked : Study
        The study as it was given, from which this sample can be loaded again.
    frame : DataFrame
        The complete rows of the columns that have a role, indexed from 0, in time order if the
        study has a time column. Categories are pandas categoricals with text levels.
    file_rows : ndarray
        Each row's number in the file, as a spreadsheet shows it.
    rows_read : int
        The number of rows before any was left out.
    missing : dict
        The number of missing values in each column that has some.
    identifiers, constants, dates, empty : tuple of str
        Columns that are no predictors, by reason.
    suspects : tuple of SuspectValue
        Values orders of magnitude off. They are kept.
    lightened : dict
        The settings lowered for the data's size, as (asked, used); `None` is a model's default.
    checksum : str
        The sha256 of the data file, or of the values when there is no file.
    """

    study: Study
    asked: Study
    frame: pd.DataFrame
    file_rows: NDArray[np.intp]
    rows_read: int
    missing: dict[str, int]
    identifiers: tuple[str, ...]
    constants: tuple[str, ...]
    dates: tuple[str, ...]
    empty: tuple[str, ...]
    suspects: tuple[SuspectValue, ...]
    lightened: dict[str, tuple[int | None, int]]
    checksum: str

    @cached_property
    def X(self) -> pd.DataFrame:
        """The predictors, the treatment among them."""
        return self.frame[list(self.study.predictors)]

    def y(self, name: str) -> NDArray[np.float64]:
        """The response `name`."""
        return self.frame[name].to_numpy(dtype=np.float64)

    @cached_property
    def groups(self) -> NDArray[np.intp] | None:
        """Each row's group as a code from 0, in the sorted order of the group column."""
        group = self.study.group
        return pd.factorize(self.frame[group], sort=True)[0] if group else None

    @property
    def rows_left_out(self) -> int:
        """The number of rows left out for their missing values."""
        return self.rows_read - len(self.frame)

    def split(self, train: NDArray, test: NDArray) -> tuple[pd.DataFrame, pd.DataFrame]:
        """`X` on training and test rows, with levels unseen in training set to the reference."""
        training, testing = self.X.iloc[train], self.X.iloc[test].copy()
        for name in self.study.categories:
            seen = training[name].cat.remove_unused_categories().cat.categories
            testing[name] = testing[name].where(testing[name].isin(seen), seen[0])
        return training, testing


def load_sample(study: Study) -> Sample:
    """Read a study's data, settle its roles, and leave out incomplete rows.

    Examples
    --------
    >>> from mixlasso.data.study import built_in_study
    >>> load_sample(built_in_study("simulated")).X.shape
    (480, 8)
    """
    asked = study
    table, checksum = _read(study)
    study = _spelled_as(study, list(table.columns))
    roles = [*study.responses, *_present(study.group, study.time)]
    candidates = _candidates(study, list(table.columns), roles)

    chosen = {*study.predictors, *study.categories, *_present(study.treatment, study.focus)}
    empty = _where(table[candidates].isna().all())
    dates = _where(table.dtypes[candidates].map(lambda dtype: dtype.kind == "M"))
    unusable = {*empty, *dates}
    identifiers = tuple(
        name
        for name in candidates
        if name not in chosen and name not in unusable and is_identifier(table[name])
    )
    unusable.update(identifiers)
    # A column that holds one value, or nothing, must not cost rows.
    unusable.update(constants := _constants(table, [n for n in candidates if n not in unusable]))
    predictors = [name for name in candidates if name not in unusable]

    used = table[list(dict.fromkeys([*predictors, *roles]))]
    missing = {str(name): int(count) for name, count in used.isna().sum().items() if count}
    frame = _complete_rows(used, missing)
    constants += _constants(frame, predictors)
    predictors = [name for name in predictors if name not in constants]
    _check_roles(study, frame, predictors)

    worded = set(frame.select_dtypes(exclude="number").columns) | set(study.categories)
    categories = tuple(name for name in predictors if name in worded)
    frame = frame.assign(**{name: _as_category(frame[name]) for name in categories})
    if study.time:
        frame = frame.iloc[np.argsort(as_times(frame[study.time]), kind="stable")]
    frame = frame[list(dict.fromkeys([*predictors, *roles]))]

    settings = study.settings.for_size(len(frame), _encoded_width(frame, predictors, categories))
    full = asdict(study.settings)
    study = replace(study, predictors=tuple(predictors), categories=categories, settings=settings)
    return Sample(
        study=_with_folds(study, frame),
        asked=asked,
        frame=frame.reset_index(drop=True),
        file_rows=frame.index.to_numpy(),
        rows_read=len(table),
        missing=missing,
        identifiers=identifiers,
        constants=constants,
        dates=dates,
        empty=empty,
        suspects=suspect_values(frame),
        lightened={k: (full[k], v) for k, v in asdict(settings).items() if v != full[k]},
        checksum=checksum,
    )


def _present(*names: str | None) -> list[str]:
    return [name for name in names if name]


def _where(flags: pd.Series) -> tuple[str, ...]:
    return tuple(name for name, flag in flags.items() if flag)


def _constants(table: pd.DataFrame, names: list[str]) -> tuple[str, ...]:
    numbers = table[names].select_dtypes("number")
    same = {*_where(numbers.min() == numbers.max())}
    same.update(_where(table[names].select_dtypes(exclude="number").nunique() == 1))
    return tuple(name for name in names if name in same)


def _read(study: Study) -> tuple[pd.DataFrame, str]:
    source = study.source
    if source.dataset == "simulated":
        table = datasets.simulate_buildings()
        table.index += 2  # As under a header in a spreadsheet.
        return table, hashlib.sha256(table.to_numpy(dtype=float).tobytes()).hexdigest()
    path = Path(source.file) if source.file else datasets.energy_workbook()
    labels = _present(study.group, study.time)
    roles = [*study.responses, *labels, *_present(study.treatment, study.focus)]
    table = read_rows(
        path,
        source,
        columns=[*study.predictors, *roles, *study.categories] if study.predictors else None,
        categories=[*study.categories, *labels, *study.exclude],
    )
    with path.open("rb") as file:
        return table, hashlib.file_digest(file, "sha256").hexdigest()


def _spelled_as(study: Study, columns: list[str]) -> Study:
    """`study` with every column's name as the data spell it."""
    known = dict.fromkeys(columns)

    def one(name: str | None) -> str | None:
        return name and find_name(name, known)

    def each(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(n if n in known else find_name(n, known) for n in names))

    def keyed(words: dict[str, str]) -> dict[str, str]:
        return {find_name(name, known): text for name, text in words.items()}

    return replace(
        study,
        responses=each(study.responses),
        predictors=each(study.predictors),
        exclude=each(study.exclude),
        categories=each(study.categories),
        group=one(study.group),
        focus=one(study.focus),
        treatment=one(study.treatment),
        time=one(study.time),
        labels={lang: keyed(words) for lang, words in study.labels.items()},
        units=keyed(study.units),
    )


def _candidates(study: Study, columns: list[str], roles: list[str]) -> list[str]:
    named = [*study.predictors, *_present(study.treatment, study.focus)]
    others = {*named, *study.categories, *_present(study.group, study.time)}
    if twice := [name for name in study.responses if name in others]:
        raise InputError(f"{quoted(twice)} is a response, and cannot have another role as well.")
    rest = [] if study.predictors else [name for name in columns if name not in roles]
    return [name for name in dict.fromkeys([*rest, *named]) if name not in study.exclude]


def _complete_rows(table: pd.DataFrame, missing: dict[str, int]) -> pd.DataFrame:
    frame = table.dropna()
    if len(frame) < MIN_COMPLETE_ROWS:
        worst = sorted(missing, key=missing.__getitem__, reverse=True)
        cause = f" Most values are missing in {quoted(worst[:3])}." if worst else ""
        raise InputError(f"Only {len(frame)} of the {len(table)} rows are complete.{cause}")
    infinite = np.isinf(frame.select_dtypes("number")).stack()
    if infinite.any():
        row, name = infinite.idxmax()
        raise InputError(f"Row {row}, column {quoted([name])} holds an infinite value.")
    return frame


def _check_roles(study: Study, frame: pd.DataFrame, predictors: list[str]) -> None:
    for name in study.responses:
        if frame[name].dtype.kind not in "fiu":
            raise InputError(
                f"The response {quoted([name])} must hold numbers, "
                f"but holds {quoted(frame[name].unique(), 3)}."
            )
        if frame[name].nunique() == 1:
            raise InputError(f"The response {quoted([name])} is constant: nothing can be modelled.")
    if not predictors:
        raise InputError("No column is left to predict from: each is constant or has another role.")
    for role, column in (("treatment", study.treatment), ("focus", study.focus)):
        if column and column not in predictors:
            raise InputError(f"The {role} {quoted([column])} is constant, a date or excluded.")


def _as_category(column: pd.Series) -> pd.Categorical:
    codes, values = pd.factorize(column, sort=True)
    limits.require_within(
        len(values),
        limits.MAX_STUDY_LEVELS,
        f"levels in the category {quoted([column.name])}",
        "Merge rare levels, or leave it out with --exclude.",
    )
    return pd.Categorical.from_codes(codes, [level_name(value) for value in values])


def _encoded_width(frame: pd.DataFrame, predictors: list[str], categories: Iterable[str]) -> int:
    width = len(predictors) + sum(len(frame[name].cat.categories) - 2 for name in categories)
    remedy = "Choose fewer predictors or rows, or call the library's estimators directly."
    limits.require_within(width, limits.MAX_STUDY_COLUMNS, "encoded columns", remedy)
    cells = len(frame) * width
    limits.require_within(cells, limits.MAX_STUDY_CELLS, "cells (rows x encoded columns)", remedy)
    return width


def _with_folds(study: Study, frame: pd.DataFrame) -> Study:
    """`study` with its kind of folds, and the fold counts that these data allow."""
    folds = study.folds or ("time" if study.time else "grouped" if study.group else "random")
    settings = study.settings
    if folds == "grouped":
        groups = frame[study.group].nunique()
        settings = replace(settings, outer_folds=min(settings.outer_folds, groups))
        repeatable = groups > settings.outer_folds
    else:
        # Two test rows at least; in time order, the earlier half only trains.
        units = frame[study.time].nunique() // 2 if folds == "time" else len(frame)
        settings = replace(settings, outer_folds=max(2, min(settings.outer_folds, units // 2)))
        repeatable = folds == "random"
    settings = settings if repeatable else replace(settings, outer_repeats=1)
    return replace(study, folds=folds, settings=settings)
