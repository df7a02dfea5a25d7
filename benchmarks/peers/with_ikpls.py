"""ikpls's fast cross-validation, with the cores given to its folds or to its matrix products.

Its default pool of processes is left out: it would be timed while it starts.
"""

from typing import Any

import numpy as np
from ikpls.fast_cross_validation.numpy import PLS
from joblib import parallel_config
from threadpoolctl import threadpool_limits


def _press(observed: Any, predicted: Any) -> Any:
    return np.square(predicted - observed).sum(axis=(1, 2))


def cv(X: Any, y: Any, folds: Any, components: int, n_jobs: int = 1) -> dict[str, Any]:
    # Algorithm 2 works on X'X, and is the faster one on tall data.
    model = PLS(algorithm=2 if X.shape[0] > X.shape[1] else 1, ddof=1)
    options = {"n_jobs": n_jobs, "verbose": 0}
    press = model.cross_validate(X, y[:, None], int(components), folds, _press, **options)
    return {"rmsecv": np.sqrt(sum(press.values()) / len(y))}


def cv_on_threads(**values: Any) -> dict[str, Any]:
    with parallel_config(backend="threading"), threadpool_limits(1):
        return cv(**values, n_jobs=-1)
