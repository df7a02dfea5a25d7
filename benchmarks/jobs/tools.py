"""The public functions that have no peer doing the same job, at a small and a large size."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import mixlasso

from ..job import Job, Values
from .diagnostics import regression


def stability_selection(X: Any, y: Any) -> Values:
    return {"largest": mixlasso.stability_selection(X, y).probabilities.max()}


def lars_fraction_cv(X: Any, y: Any) -> Values:
    mixlasso.lars_fraction_cv(X, y)
    return {}


def compare_models(X: Any, y: Any) -> Values:
    mixlasso.compare_models(X, y, repeats=1)
    return {}


def one_sided_hp_filter(y: Any, **_: Any) -> Values:
    mixlasso.hp_filter(y, one_sided=True)
    return {}


def binomial_mixture(y: Any, **_: Any) -> Values:
    return {"probs": mixlasso.BinomialMixture().fit(np.clip(y + 3, 0, 10).round(), 10).probs_}


def jobs(scale: float) -> Iterator[Job]:
    tasks: list[Callable[..., Values]] = [
        stability_selection,
        lars_fraction_cv,
        compare_models,
        one_sided_hp_filter,
        binomial_mixture,
    ]
    for task in tasks:
        for rows in (2000, max(2001, int(20_000 * scale))):
            yield Job(
                f"{task.__name__} {rows:,} x 20", partial(regression, rows, 20), task, goal=None
            )
