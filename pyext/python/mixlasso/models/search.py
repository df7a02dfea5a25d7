"""Choosing the penalty by cross-validation, for every family."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from ..errors import InputError
from ..plots import path as drawings
from .folds import RULES, Splits, average_folds, choose
from .inputs import Floats, require_choice
from .linear import LinearModel
from .losses import Loss
from .path import Coefficients, ElasticNetPath, inverse_link
from .problem import Problem

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from .._core.linear import Fit

GAMMAS = (1.0, 0.75, 0.5, 0.25, 0.0)
CELLS_AT_ONCE = 4_000_000  # linear predictors held while scoring


@dataclass(frozen=True)
class Curve:
    """The cross-validated loss of one `l1_ratio` and one `gamma` along the penalties."""

    l1_ratio: float
    gamma: float
    alphas: Floats
    mean: Floats
    se: Floats


@dataclass(repr=False, eq=False, kw_only=True)
class SearchedModel(LinearModel):
    """A linear model whose penalty cross-validation chooses. `LassoCV` documents it."""

    alphas: int | ArrayLike = 100
    cv: Any = 10
    rule: str = "min"
    loss: str = "mse"
    relax: bool = False
    alpha_min_ratio: float | None = None
    random_state: Any = 0

    @property
    def cv_results_(self) -> pd.DataFrame:
        """The mean loss and its standard error at every `l1_ratio`, `gamma` and penalty."""
        check_is_fitted(self, "coef_")
        table = pd.concat([pd.DataFrame(vars(curve)) for curve in self._curves], ignore_index=True)
        return table.rename(columns={"alphas": "alpha", "mean": "cv_mean", "se": "cv_se"})

    def cv_summary(self) -> pd.DataFrame:
        """The penalty, loss, standard error and number of columns that each rule chooses."""
        check_is_fitted(self, "coef_")
        table = {"alpha": self.alphas_, self.loss: self.cv_mean_, "se": self.cv_se_}
        chosen = pd.DataFrame(table | {"Df": self.path_.df}).iloc[list(self._positions)]
        return chosen.set_axis(list(RULES))

    def plot(self, ax: "Axes | None" = None, lang: str = "en") -> "Axes":
        """The cross-validation curve, with its standard errors and both rules."""
        check_is_fitted(self, "coef_")
        curve = (self.alphas_, self.cv_mean_, self.cv_se_, self.path_.df)
        return drawings.draw_cv(*curve, *self._positions, self.loss, ax=ax, lang=lang)

    def _search(
        self, problem: Problem, l1_ratio: Any, splits: Splits, losses: dict[str, Loss]
    ) -> None:
        require_choice("rule", self.rule, RULES)
        require_choice("loss", self.loss, losses)
        ratios = np.ravel(l1_ratio).tolist()
        if not ratios:
            raise InputError("l1_ratio must be a number or a list of numbers.")
        weights = [problem.weights[test].sum() for _, test in splits]
        self._curves: list[Curve] = []
        best = None
        for ratio in ratios:
            alphas, fits = problem.solve(
                ratio,
                self.alphas,
                alpha_min_ratio=self.alpha_min_ratio,
                relax=self.relax,
                splits=splits,
                n_jobs=self.n_jobs,
            )
            for gamma in GAMMAS if self.relax else GAMMAS[:1]:
                scores = [
                    self._score(problem, fit, gamma, test, losses[self.loss])
                    for fit, (_, test) in zip(fits[1:], splits, strict=True)
                ]
                curve = Curve(ratio, gamma, alphas, *average_folds(np.array(scores), weights))
                self._curves.append(curve)
                if best is None or np.nanmin(curve.mean) < np.nanmin(best[0].mean):
                    best = curve, fits
        assert best is not None
        self._adopt(problem, splits, *best)

    def _score(self, problem: Problem, fit: "Fit", gamma: float, test: Any, loss: Loss) -> Floats:
        if self.loss == "mse" and gamma == 1 and fit["test_loss"] is not None:
            return 2 * fit["test_loss"]
        models, test = Coefficients.of(fit, gamma), test[problem.weights[test] > 0]
        if not len(test):
            return np.full(len(models.coef), np.nan)
        X, y, weights = problem.X[test], problem.y[test].T, problem.weights[test]
        step = max(1, CELLS_AT_ONCE // y.size)
        links = (models[at : at + step].link(X) for at in range(0, len(models.coef), step))
        return np.concatenate([loss(y, link, weights / weights.sum()) for link in links])

    def _adopt(self, problem: Problem, splits: Splits, curve: Curve, fits: list["Fit"]) -> None:
        self.l1_ratio_, self.gamma_ = curve.l1_ratio, curve.gamma
        self.alphas_, self.cv_mean_, self.cv_se_ = curve.alphas, curve.mean, curve.se
        self._positions = choose(curve.mean, curve.se)
        self.alpha_min_, self.alpha_1se_ = (float(curve.alphas[at]) for at in self._positions)
        position = self._positions[RULES.index(self.rule)]
        self.alpha_ = float(curve.alphas[position])
        whole, *folds = (Coefficients.of(fit, curve.gamma)[position : position + 1] for fit in fits)
        self.path_ = ElasticNetPath(problem, curve.l1_ratio, curve.alphas, fits[0])
        self.oof_prediction_ = _out_of_fold(problem, folds, splits)
        self._keep(problem, whole)


def _out_of_fold(problem: Problem, models: list[Coefficients], splits: Splits) -> Floats:
    """Each row's mean prediction over the folds that held it out, or NaN if none did."""
    rows, outputs = problem.y.shape
    totals, counts = np.zeros((outputs, rows)), np.zeros(rows)
    # One product for many folds is faster than gathering each fold's rows.
    step = max(1, CELLS_AT_ONCE // (max(problem.X.shape) * outputs))
    X = problem.X
    for start in range(0, len(models), step):
        some = models[start : start + step]
        coef = np.concatenate([model.dense(X.shape[1])[0] for model in some])
        links = (coef @ X.T).reshape(len(some), outputs, rows)
        for link, model, (_, test) in zip(links, some, splits[start:], strict=False):
            totals[:, test] += inverse_link(link[:, test] + model.intercept.T, problem.family, 0)
            counts[test] += 1
    means = (totals / np.where(counts > 0, counts, np.nan)).T
    if problem.family == "binomial":
        return np.hstack([1 - means, means])
    return means[:, 0] if problem.family == "gaussian" else means
