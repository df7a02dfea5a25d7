from types import SimpleNamespace

import numpy as np
import pytest


def _regimes(count, kind="gated", rows=1000, columns=10, seed=0, sigma=1.0):
    """Correlated predictors, and `count` sparse regressions that are gated, hidden or parallel."""
    rng = np.random.default_rng(seed)
    lags = np.abs(np.subtract.outer(range(columns), range(columns)))
    X = rng.normal(size=(rows, columns)) @ np.linalg.cholesky(0.5**lags).T
    coef = np.zeros((count, columns))
    for slopes in coef:
        slopes[rng.choice(min(columns, 10), 3, False)] = rng.choice([-1, 1], 3) * rng.uniform(
            1, 3, 3
        )
    if kind == "parallel":
        coef[:] = coef[0]
    scores = rng.gumbel(size=(rows, count))
    if kind == "gated":
        scores += np.outer(X[:, 0], np.linspace(-2, 2, count))
    labels = scores.argmax(axis=1)
    y = 5.0 * labels + (X * coef[labels]).sum(axis=1) + sigma * rng.normal(size=rows)
    return SimpleNamespace(X=X, y=y, coef=coef, labels=labels)


@pytest.fixture(scope="session")
def regimes():
    return _regimes
