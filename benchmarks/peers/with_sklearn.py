import subprocess
import sys
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import (
    ElasticNetCV,
    Lasso,
    LassoCV,
    LassoLarsCV,
    LinearRegression,
    enet_path,
    lars_path,
)
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_predict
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


def stability_selection(X: Any, y: Any) -> Any:
    """The first columns to enter on each of 100 halves; LARS can stop as soon as it has them."""
    rng, chosen = np.random.default_rng(0), np.zeros(X.shape[1])
    steps = int(np.ceil(np.sqrt(0.8 * X.shape[1])))
    for _ in range(50):
        for half in np.array_split(rng.permutation(len(y)), 2):
            part = X[half] - X[half].mean(axis=0)
            part /= part.std(axis=0)
            chosen[lars_path(part, y[half] - y[half].mean(), max_iter=steps)[1]] += 1
    return {"largest": chosen.max() / 100}


def compare_models(X: Any, y: Any) -> None:
    pls = GridSearchCV(PLSRegression(), {"n_components": range(1, 11)}, cv=5)
    for model in (LinearRegression(), LassoCV(eps=1e-4, cv=5), pls):
        cross_val_predict(model, X, y, cv=5)


def lars_fraction_cv(X: Any, y: Any) -> None:
    LassoLarsCV(cv=10).fit(X, y)


def modes(y: Any, **_: Any) -> None:
    """Only the seven normal mixtures, on all rows."""
    for size in range(1, 5):
        for kind in ("tied", "spherical")[:size]:
            GaussianMixture(size, covariance_type=kind, tol=1e-5, random_state=0).fit(y[:, None])


def import_lasso() -> None:
    subprocess.run([sys.executable, "-c", "from sklearn.linear_model import LassoCV"], check=True)
