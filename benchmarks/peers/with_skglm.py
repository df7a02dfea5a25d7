from typing import Any

import numpy as np
from scipy import sparse
from skglm import ElasticNet


def path(X: Any, y: Any, alphas: Any, l1_ratio: float, **_: Any) -> Any:
    coef = ElasticNet(l1_ratio=l1_ratio).path(X, y, alphas)[1].T
    return {"coef": coef[:, :-1], "intercept": coef[:, -1]}


# Numba compiles on first use, which must not count.
_X = np.random.default_rng(0).normal(size=(30, 20))
for _storage in (np.asarray, sparse.csc_matrix):
    path(_storage(_X), _X[:, 0].copy(), np.array([0.1, 0.01]), 1.0)
