"""Holdout rows and cross-validation folds: stratified, grouped or in time order."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..data.sample import Sample
from ..data.times import as_times
from ..errors import InputError

MIN_ROWS = 20
MIN_GROUPS = 4
MIN_TIMES = 12

Rows = NDArray[np.intp]
Split = tuple[Rows, Rows]


@dataclass(frozen=True)
class StratifiedRegressionKFold:
    """Folds that each cover the whole range of a continuous response.

    The rows are sorted by the mean rank of the responses and cut into blocks of `n_splits`
    rows. Each block's rows are dealt to the folds at random.

    Parameters
    ----------
    n_splits : int
        The number of folds.
    n_repeats : int
        How often the rows are dealt anew.
    random_state : int
        Seeds the dealing.

    Examples
    --------
    >>> y = np.arange(12.0)
    >>> folds = StratifiedRegressionKFold(3).split(y[:, None], y)
    >>> [(test // 3).tolist() for _, test in folds]
    [[0, 1, 2, 3], [0, 1, 2, 3], [0, 1, 2, 3]]
    """

    n_splits: int = 5
    n_repeats: int = 1
    random_state: int | None = 0

    def get_n_splits(self, X: object = None, y: object = None, groups: object = None) -> int:
        """The number of splits over all repeats."""
        return self.n_splits * self.n_repeats

    def split(
        self, X: object, y: ArrayLike | None = None, groups: object = None
    ) -> Iterator[Split]:
        """Yield (training rows, test rows) for one response, or for several as columns."""
        if y is None:
            raise InputError("Stratified folds need y.")
        rng = np.random.default_rng(self.random_state)
        ranks = _mean_ranks(y)
        if not 2 <= self.n_splits <= len(ranks):
            raise InputError(f"n_splits must be between 2 and the {len(ranks)} rows.")
        if self.n_repeats < 1:
            raise InputError(f"n_repeats must be at least 1, not {self.n_repeats}.")
        for _ in range(self.n_repeats):
            order = _sorted_rows(ranks, rng)
            blocks = np.tile(np.arange(self.n_splits), (-(-len(order) // self.n_splits), 1))
            labels = np.empty_like(order)
            labels[order] = rng.permuted(blocks, axis=1).ravel()[: len(order)]
            yield from _labelled(labels)


class Fold(NamedTuple):
    """One outer fold; `repeat` and `fold` count from 0."""

    repeat: int
    fold: int
    train: Rows
    test: Rows


@dataclass(frozen=True, eq=False)
class Splits:
    """Every split of a sample.

    `holdout` and `outer` hold positions in the sample. `inner` and `inner_splits` hold positions
    within the training rows they divide, so they can be passed as an estimator's `cv`.
    """

    sample: Sample
    holdout: Split
    inner: list[Split]
    outer: list[Fold]

    def inner_splits(self, train_rows: Rows, seed: int) -> list[Split]:
        """Inner folds of `train_rows`, of the kind that the study asks for."""
        return study_folds(self.sample, train_rows, self.sample.study.settings.inner_folds, seed)


def make_splits(sample: Sample) -> Splits:
    """The holdout, inner and outer splits of `sample`: from the study's file, or drawn.

    With the setting `resampling_rows`, the outer folds divide only that many rows.

    Examples
    --------
    >>> from mixlasso.data.sample import load_sample
    >>> from mixlasso.data.study import built_in_study
    >>> splits = make_splits(load_sample(built_in_study("simulated")))
    >>> len(splits.holdout[1]), len(splits.outer)
    (96, 50)
    """
    _require_enough(sample)
    study, settings = sample.study, sample.study.settings
    if study.splits:
        return _fixed_splits(sample, study.splits)
    train, test = _holdout(sample)
    rows = resampling_rows(sample)
    outer = [
        Fold(repeat, fold, rows[fitted], rows[held])
        for repeat in range(settings.outer_repeats)
        for fold, (fitted, held) in enumerate(
            study_folds(sample, rows, settings.outer_folds, settings.seed + 1 + repeat)
        )
    ]
    inner = study_folds(sample, train, settings.inner_folds, settings.seed)
    return Splits(sample, (train, test), inner, outer)


def resampling_rows(sample: Sample) -> Rows:
    """The rows that repeated fits use: all, or for large data a seeded random part, in order."""
    settings, count = sample.study.settings, len(sample.frame)
    kept = settings.resampling_rows or count
    return np.sort(np.random.default_rng(settings.seed).permutation(count)[:kept])


def _require_enough(sample: Sample) -> None:
    study, frame = sample.study, sample.frame
    needs = [(len(frame), MIN_ROWS, "complete rows")]
    if study.group:
        needs.append((frame[study.group].nunique(), MIN_GROUPS, "groups"))
    if study.folds == "time":
        needs.append((frame[study.time].nunique(), MIN_TIMES, "distinct times"))
    for found, least, what in needs:
        if found < least:
            raise InputError(f"A report needs at least {least} {what}, and there are {found}.")


def _mean_ranks(y: ArrayLike) -> NDArray[np.float64]:
    return pd.DataFrame(np.asarray(y)).rank().to_numpy().mean(axis=1)


def _sorted_rows(ranks: NDArray[np.float64], rng: np.random.Generator) -> Rows:
    return np.lexsort((rng.random(len(ranks)), ranks))


def _labelled(labels: NDArray) -> list[Split]:
    return [(np.flatnonzero(labels != k), np.flatnonzero(labels == k)) for k in np.unique(labels)]


def _holdout(sample: Sample) -> Split:
    study, frame = sample.study, sample.frame
    rng = np.random.default_rng(study.settings.seed)

    def share_of(count: int) -> int:
        return max(1, round(study.settings.holdout_share * count))

    if study.folds == "time":
        times = as_times(frame[study.time])
        held = times > times.max() - share_of(times.max() + 1)
    elif study.folds == "grouped" and sample.groups is not None:
        count = sample.groups.max() + 1
        held = np.isin(sample.groups, rng.choice(count, share_of(count), replace=False))
    else:
        order = _sorted_rows(_mean_ranks(frame[list(study.responses)]), rng)
        edges = np.linspace(0, len(order), max(2, share_of(len(order))) + 1).astype(int)
        held = np.isin(np.arange(len(order)), order[rng.integers(edges[:-1], edges[1:])])
    return np.flatnonzero(~held), np.flatnonzero(held)


def study_folds(sample: Sample, rows: Rows, count: int, seed: int) -> list[Split]:
    """At most `count` folds of `rows`, of the study's kind, as positions within `rows`."""
    study = sample.study
    if study.folds == "time":
        return _forward_folds(as_times(sample.frame[study.time])[rows], count)
    if study.folds == "grouped" and sample.groups is not None:
        from sklearn.model_selection import GroupKFold

        groups = sample.groups[rows]
        splitter = GroupKFold(min(count, len(np.unique(groups))), shuffle=True, random_state=seed)
        return list(splitter.split(rows, groups=groups))
    responses = sample.frame[list(study.responses)].to_numpy()[rows]
    stratified = StratifiedRegressionKFold(min(count, len(rows)), random_state=seed)
    return list(stratified.split(rows, responses))


def _forward_folds(times: Rows, count: int) -> list[Split]:
    """Test on successive blocks of the later half, and train on all that came before each."""
    distinct = np.unique(times)
    later = distinct[len(distinct) // 2 :]
    return [
        (np.flatnonzero(times < block[0]), np.flatnonzero(np.isin(times, block)))
        for block in np.array_split(later, min(count, len(later)))
    ]


def _fixed_splits(sample: Sample, path: str) -> Splits:
    settings = sample.study.settings
    repeats = [f"repeat_{repeat + 1}" for repeat in range(settings.outer_repeats)]
    try:
        table = pd.read_csv(path, usecols=["holdout", "inner_fold", *repeats])
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the splits in {path}: {error}") from error
    if len(table) != len(sample.frame):
        raise InputError(f"{path} has {len(table)} rows, and the data have {len(sample.frame)}.")
    held = table["holdout"].to_numpy() == 1
    inner = _labelled(table["inner_fold"].to_numpy()[~held])
    outer = [
        Fold(repeat, fold, *split)
        for repeat, name in enumerate(repeats)
        for fold, split in enumerate(_labelled(table[name].to_numpy()))
    ]
    if (len(inner), len(outer)) != (settings.inner_folds, len(repeats) * settings.outer_folds):
        raise InputError(f"The folds in {path} differ from `inner_folds` and `outer_folds`.")
    return Splits(sample, (np.flatnonzero(~held), np.flatnonzero(held)), inner, outer)
