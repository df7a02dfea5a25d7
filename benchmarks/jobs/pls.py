"""Cross-validation of PLS with scaling inside the folds. The error is the relative difference of
RMSECV from that of NIPALS refitted on every fold, at a few components.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import signal
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from mixlasso import PLSCV

from ..job import Job, Peer, Values

COMPONENTS = 20
CHECKED = 3  # refitting with all of them would take longer than the benchmark
PEERS = [
    Peer("ikpls on threads", "with_ikpls:cv_on_threads", "ikpls"),
    Peer("ikpls", "with_ikpls:cv", "ikpls"),
    Peer("R pls", "pls.R:cv", "r"),
]


def cv(X: Any, y: Any, folds: Any, components: int) -> Values:
    splits = "loo" if folds.max() + 1 == len(y) else PredefinedSplit(folds)
    return {"rmsecv": PLSCV(int(components), splits).fit(X, y).rmsecv_}


def data(rows: int, columns: int, folds: int) -> Values:
    rng = np.random.default_rng(0)
    X = np.ascontiguousarray(signal.lfilter([1], [1, -0.9], rng.normal(size=(rows, columns))))
    y = X @ rng.normal(size=columns) / np.sqrt(columns) + rng.normal(size=rows)
    components = min(COMPONENTS, rows // 2, columns)
    return {"X": X, "y": y, "folds": rng.permutation(rows) % folds, "components": components}


def error(data: Values, result: Values) -> float:
    X, y, splits = data["X"], data["y"], PredefinedSplit(data["folds"])
    residuals = y - cross_val_predict(PLSRegression(CHECKED), X, y, cv=splits)
    return abs(np.ravel(result["rmsecv"])[CHECKED - 1] / np.sqrt(np.mean(residuals**2)) - 1)


def jobs(scale: float) -> Iterator[Job]:
    tall, wide = max(200, round(100_000 * scale)), max(20, round(400 * scale))
    shapes = {"10 folds": (tall, 100, 10), "leave-one-out": (wide, 1000, wide)}
    for name, (rows, columns, folds) in shapes.items():
        title = f"PLS CV, {rows:,} x {columns:,}, {name}"
        yield Job(title, partial(data, rows, columns, folds), cv, PEERS, error)
