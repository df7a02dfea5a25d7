"""ikpls's fast cross-validation, with each of its two algorithms."""

from functools import partial
from typing import Any

import numpy as np
from ikpls.fast_cross_validation.numpy import PLS


def _press(observed: Any, predicted: Any) -> Any:
    return np.square(predicted - observed).sum(axis=(1, 2))


def cv(algorithm: int, X: Any, y: Any, folds: Any, components: int) -> dict[str, Any]:
    model = PLS(algorithm=algorithm, ddof=1)
    press = model.cross_validate(X, y[:, None], int(components), folds, _press, verbose=0)
    return {"rmsecv": np.sqrt(sum(press.values()) / len(y))}


cv_on_rows = partial(cv, 1)
cv_on_products = partial(cv, 2)
