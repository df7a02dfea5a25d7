"""hdmpy's effects by partialling out, at its defaults."""

from collections.abc import Callable
from typing import Any

import hdmpy
import numpy as np
from joblib.externals.loky import get_reusable_executor


def effects(X: Any, y: Any, targets: int) -> Callable[[], dict[str, Any]]:
    found = hdmpy.rlassoEffects(X, y, index=np.arange(int(targets)), method="partialling out")

    def collect() -> dict[str, Any]:
        get_reusable_executor().shutdown()  # idle workers would keep this process alive for minutes
        return {"effect": np.asarray(found.res["coefficients"], dtype=float).ravel()}

    return collect
