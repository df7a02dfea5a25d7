from typing import Any

import numpy as np
from scipy import special


def mixture_mean(X: Any, components: int, **_: Any) -> Any:
    """The bare formula, with no check of the rows."""
    gate, coef = np.random.default_rng(0).normal(size=(2, X.shape[1], int(components)))
    return {"first": (special.softmax(X @ gate + 1, axis=1) * (X @ coef + 1)).sum(axis=1)[0]}
