"""PLS on all rows and on every training fold, sharing the work between folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from ..parallel import run_tasks
from .folds import Rows, Splits, training_moments
from .inputs import Floats
from .pls_components import Components, TrainingSets, extract

SAFE_REMAINDER = 1e-3  # subtracting a fold is trusted while this share of each variance remains
_BATCH_CELLS = 2**21  # folds x components x columns in one batch
_BLOCK_CELLS = 2**16  # rows are projected in blocks that stay in cache
_NO_ROWS = np.empty(0, dtype=np.intp)


@dataclass(frozen=True)
class Fit:
    """The model of one training set."""

    x_mean: Floats
    y_mean: float
    squares: Floats
    components: Components

    @classmethod
    def of(cls, sets: TrainingSets, components: Components, i: int) -> Self:
        """The `i`th model of a batch."""
        own = Components(*(values[i] for values in vars(components).values()))
        return cls(sets.x_mean[i], sets.y_mean[i], sets.squares[i], own)

    def scores(self, X: Floats, rows: Rows | None = None) -> Floats:
        """The scores of some rows, or of all: a column per component."""
        rotations = self.components.rotations
        scores = np.empty((len(X if rows is None else rows), len(rotations)))
        step = max(16, _BLOCK_CELLS // X.shape[1])
        for start in range(0, len(scores), step):
            part = slice(start, start + step)
            block = X[part] if rows is None else X[rows[part]]
            np.matmul(block - self.x_mean, rotations.T, out=scores[part])
        return scores

    def residuals(self, scores: Floats, y: Floats) -> Floats:
        """The residuals of the rows with these scores: a column per number of components."""
        loadings = self.components.y_loadings
        running = np.triu(np.broadcast_to(-loadings[:, None], (len(loadings), len(loadings))))
        residuals = scores @ running
        residuals += (y - self.y_mean)[:, None]
        return residuals


def cross_validate(
    X: Floats, y: Floats, splits: Splits | None, count: int, scale: bool, n_jobs: int | None
) -> tuple[Fit, Rows, Floats]:
    """The fit to all rows, the tested rows, and their residuals per number of components.

    `splits=None` is leave-one-out, whose training rows would be too many to list.
    """
    n, p = X.shape
    if splits is not None and len(splits) * p <= max(2 * n, 2**18 // p):
        sets = _from_moments(X, y, splits, n_jobs)
        components = extract(sets, count, scale)
        whole = Fit.of(sets, components, -1)
        tests = [test for _, test in splits]
        return whole, np.concatenate(tests), _residuals(X, y, sets, components, tests)

    table = _Centred(X, y, n if splits is None else len(splits), count, scale)
    shared: list[Rows] = []
    alone: Splits = []
    for train, test in splits or ((None, row) for row in np.arange(n)[:, None]):
        if (train is None or _is_complement(train, test, n)) and table.can_subtract(test):
            shared.append(test)
        else:
            alone.append((np.delete(np.arange(n), test) if train is None else train, test))
    # The batches depend on the data alone, so that no result depends on the number of threads.
    size = max(1, _BATCH_CELLS // (count * p))
    size = min(size, max(1, max(X.size, _BATCH_CELLS) // (p * max(map(len, shared), default=1))))
    batches = [shared[start : start + size] for start in range(0, len(shared), size)]
    if len(batches) > 1 and n_jobs != 1:
        parts = run_tasks(table.held_out_residuals, batches, n_jobs=n_jobs)
    else:
        parts = [*map(table.held_out_residuals, batches)]
    for train, test in alone:
        fit = _Centred(X[train], y[train], 0, count, scale).fit()
        parts.append(fit.residuals(fit.scores(X, test), y[test]))
    tested = np.concatenate([*shared, *(test for _, test in alone)])
    return table.fit(), tested, np.concatenate(parts)


def _from_moments(X: Floats, y: Floats, splits: Splits, n_jobs: int | None) -> TrainingSets:
    """For tall data: each fold's own X'X, from one pass over the rows. All rows come last."""
    means, scatters = training_moments(X, y, splits, n_jobs)
    trains = [*(train for train, _ in splits), np.arange(len(X))]
    squares = scatters.diagonal(axis1=1, axis2=2)[:, :-1].copy()
    # Rounding may leave a trace of variance in a column that is constant within a fold.
    for i, j in np.argwhere((squares != 0) & (squares < 1e-9 * squares[-1])):
        squares[i, j] *= np.ptp(X[trains[i], j]) > 0
    grams = scatters[:, :-1, :-1]
    return TrainingSets(
        count=np.array([len(train) for train in trains]),
        x_mean=means[:, :-1],
        y_mean=means[:, -1],
        squares=squares,
        cross=scatters[:, -1, :-1],
        scatter_times=lambda vectors: (grams @ vectors[:, :, None])[:, :, 0],
    )


class _Centred:
    """For wide data or many folds: X'X of all rows, less the rows that each fold holds out.

    The shared term is one matrix product for a whole batch of folds.
    """

    def __init__(self, X: Floats, y: Floats, folds: int, count: int, scale: bool) -> None:
        self.X, self.y, self.count, self.scale = X, y, count, scale
        self.x_mean, self.y_mean = X.mean(axis=0), y.mean()
        maybe = np.flatnonzero(X[0] == X[-1])
        constant = maybe[np.ptp(X[:, maybe], axis=0) == 0]
        self.x_mean[constant] = X[0, constant]
        self.z, self.u = X - self.x_mean, y - self.y_mean
        self.sums, self.cross = self.z.sum(axis=0), self.u @ self.z
        self.squares, self.y_squares = np.einsum("ij,ij->j", self.z, self.z), self.u @ self.u
        n, p = X.shape
        products = 4 * (folds + 1) * count
        self.gram = self.z.T @ self.z if p * (n + products / 2) < products * n else None

    def can_subtract(self, test: Rows) -> bool:
        """Whether enough of every variance is left without the `test` rows."""
        left = len(self.u) - len(test)
        return all(
            np.all((held**2).sum(axis=0) + held.sum(axis=0) ** 2 / left <= total)
            for held, total in (
                (self.z[test], (1 - SAFE_REMAINDER) * self.squares),
                (self.u[test], (1 - SAFE_REMAINDER) * self.y_squares),
            )
        )

    def fit(self) -> Fit:
        """The model of all rows."""
        sets = self._without([_NO_ROWS])
        return Fit.of(sets, extract(sets, self.count, self.scale), 0)

    def held_out_residuals(self, tests: Sequence[Rows]) -> Floats:
        """The residuals of each of `tests` under the model of all other rows."""
        sets = self._without(tests)
        return _residuals(self.X, self.y, sets, extract(sets, self.count, self.scale), tests)

    def _without(self, tests: Sequence[Rows]) -> TrainingSets:
        # Each fold's held-out rows, padded with zeros. A last row moves X'X to the fold's mean.
        held = np.zeros((len(tests), max(map(len, tests)) + 1, self.z.shape[1]))
        held_y = np.zeros(held.shape[:2])
        for i, test in enumerate(tests):
            held[i, : len(test)], held_y[i, : len(test)] = self.z[test], self.u[test]
        count = len(self.u) - np.array([len(test) for test in tests])
        x_shift = (self.sums - held.sum(axis=1)) / count[:, None]
        y_shift = (self.u.sum() - held_y.sum(axis=1)) / count
        held[:, -1], held_y[:, -1] = x_shift * np.sqrt(count)[:, None], y_shift * np.sqrt(count)
        return TrainingSets(
            count=count,
            x_mean=self.x_mean + x_shift,
            y_mean=self.y_mean + y_shift,
            squares=self.squares - np.einsum("fij,fij->fj", held, held),
            cross=self.cross - (held_y[:, None] @ held)[:, 0],
            scatter_times=partial(self._scatter_times, held),
        )

    def _scatter_times(self, held: Floats, vectors: Floats) -> Floats:
        product = vectors @ self.z.T @ self.z if self.gram is None else vectors @ self.gram
        product -= ((held @ vectors[:, :, None]).mT @ held)[:, 0]
        return product


def _is_complement(train: Rows, test: Rows, n: int) -> bool:
    return len(train) + len(test) == n and bool(np.bincount(np.r_[train, test], minlength=n).all())


def _residuals(
    X: Floats, y: Floats, sets: TrainingSets, components: Components, tests: Sequence[Rows]
) -> Floats:
    """Each set's residuals on its test rows, one set under another."""
    fits = (Fit.of(sets, components, i) for i in range(len(tests)))
    pairs = zip(fits, tests, strict=True)
    return np.concatenate([fit.residuals(fit.scores(X, test), y[test]) for fit, test in pairs])
