"""How cross-validation scores a fold.

Each loss takes the outputs (outputs, rows), the linear predictors (models, outputs, rows) and
weights that sum to one, and gives one number per model. Two classes have a single output.
"""

from collections.abc import Callable

import numpy as np

from .inputs import Floats
from .path import inverse_link

Loss = Callable[[Floats, Floats, Floats], Floats]

SMALLEST_PROBABILITY = 1e-5  # so that one confident miss cannot decide the penalty


def _squared_error(y: Floats, link: Floats, weights: Floats) -> Floats:
    return (np.square(link - y) @ weights).sum(axis=1)


def _absolute_error(y: Floats, link: Floats, weights: Floats) -> Floats:
    return (np.abs(link - y) @ weights).sum(axis=1)


def _probabilities(link: Floats) -> Floats:
    return inverse_link(link, "binomial" if link.shape[1] == 1 else "multinomial", axis=1)


def _deviance(y: Floats, link: Floats, weights: Floats) -> Floats:
    own = (_probabilities(link * (2 * y - 1)) if len(y) == 1 else _probabilities(link) * y).sum(1)
    return -2 * np.log(np.maximum(own, SMALLEST_PROBABILITY)) @ weights


def _brier(y: Floats, link: Floats, weights: Floats) -> Floats:
    return _squared_error(y, _probabilities(link), weights)


def _misclassification(y: Floats, link: Floats, weights: Floats) -> Floats:
    if len(y) == 1:
        return ((link[:, 0] > 0) != y[0]) @ weights
    return (link.argmax(axis=1) != y.argmax(axis=0)) @ weights


def _one_minus_auc(y: Floats, link: Floats, weights: Floats) -> Floats:
    """The weighted share of pairs in the wrong order, averaged over the classes."""
    scores = link if len(y) == 1 else _probabilities(link)
    shares = [
        [_misordered(model, own > 0, weights) for model in scores[:, k]]
        for k, own in enumerate(y)
        if own.min() < own.max()
    ]
    return np.mean(shares, axis=0) if shares else np.full(len(link), np.nan)


def _misordered(scores: Floats, positive: np.ndarray, weights: Floats) -> float:
    levels = np.unique(scores, return_inverse=True)[1]
    ups, downs = (np.bincount(levels, weights * side) for side in (positive, ~positive))
    return float(downs @ (np.cumsum(ups) - ups / 2) / (ups.sum() * downs.sum()))


REGRESSION_LOSSES: dict[str, Loss] = {"mse": _squared_error, "mae": _absolute_error}
CLASS_LOSSES: dict[str, Loss] = {
    "deviance": _deviance,
    "misclassification": _misclassification,
    "brier": _brier,
    "auc": _one_minus_auc,
}
