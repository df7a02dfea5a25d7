from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import ElasticNetCV, Lasso, LassoCV, enet_path
from sklearn.model_selection import PredefinedSplit
from sklearn.preprocessing import OneHotEncoder


def path(X: Any, y: Any, alphas: Any, l1_ratio: float, **_: Any) -> Any:
    """`enet_path` fits no intercept, which centred data do not need."""
    offset, centring = np.zeros(X.shape[1]), {}
    if sparse.issparse(X):
        offset = np.ravel(X.mean(axis=0))
        centring = {"X_offset": offset, "X_scale": np.ones_like(offset)}
    if l1_ratio == 0:
        # Its ridge solvers use a decomposition, and so should its path.
        u, d, vt = np.linalg.svd(X, full_matrices=False)
        coef = (d * (y @ u) / (d**2 + len(y) * alphas[:, None])) @ vt
    else:
        coef = np.moveaxis(enet_path(X, y, alphas=alphas, l1_ratio=l1_ratio, **centring)[1], -1, 0)
    return lambda: {"coef": coef, "intercept": -coef @ offset}


def cv(X: Any, y: Any, alphas: Any, l1_ratio: float, folds: Any, **_: Any) -> Any:
    fit = ElasticNetCV(l1_ratio=l1_ratio, alphas=alphas, cv=PredefinedSplit(folds), n_jobs=-1)
    fit.fit(X, y)
    return {"coef": fit.coef_, "intercept": fit.intercept_, "alpha": fit.alpha_}


def categories_cv(X: Any, y: Any, folds: Any, weights: Any) -> None:
    dummies = OneHotEncoder(drop="first", sparse_output=False).fit_transform(X)
    LassoCV(eps=1e-4, cv=PredefinedSplit(folds), n_jobs=-1).fit(dummies, y, sample_weight=weights)


def predict(X: Any, y: Any) -> Any:
    return {"mean": Lasso(0.1).fit(X[:1000], y[:1000]).predict(X).mean()}
