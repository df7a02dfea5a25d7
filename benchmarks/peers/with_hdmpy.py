"""hdmpy's effects by partialling out, at its defaults."""

from typing import Any

import hdmpy
import numpy as np


def effects(X: Any, y: Any, targets: int) -> dict[str, Any]:
    found = hdmpy.rlassoEffects(X, y, index=np.arange(int(targets)), method="partialling out")
    return {"effect": np.asarray(found.res["coefficients"], dtype=float).ravel()}
