"""Fitted mixtures as versioned JSON, which holds numbers and names and never code."""

import json
from collections.abc import Iterable
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ..data.encoding import Encoder
from ..errors import InputError
from ..files import write_atomically
from .inputs import Columns
from .mixture import MixtureLasso
from .mixture.predictive import Calibration, Components
from .mixture.regimes import Condition, Rule

FORMAT, VERSION = "mixlasso-model", 1

_ARRAYS = ("weights", "component_alphas", "gate_factors", "objective_trace", "training_range")
_NUMBERS = (
    "alpha",
    "gate_alpha",
    "log_likelihood",
    "bic",
    "n_init",
    "min_share",
    "max_components",
    "n_columns_used",
)


def save_model(model: MixtureLasso, path: str | PathLike[str]) -> None:
    """Write a fitted `MixtureLasso` to a JSON file. For a lasso, fit one with `n_components=1`.

    Everything fitted is kept, and every parameter but a `cv` or `random_state` that is an object.

    Examples
    --------
    >>> import tempfile
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_model(MixtureLasso(2).fit(X, y), f"{folder}/model.json")
    ...     load_model(f"{folder}/model.json").n_components_
    2
    """
    if not isinstance(model, MixtureLasso):
        raise InputError(f"save_model takes a MixtureLasso, not a {type(model).__name__}.")
    check_is_fitted(model, "components_")
    parameters = model.get_params()
    for name in ("cv", "random_state"):
        if not isinstance(parameters[name], Integral | None):
            del parameters[name]
    candidates = model.candidates_.astype(object).where(model.candidates_.notna(), None)
    stored = {
        "format": FORMAT,
        "version": VERSION,
        "parameters": parameters,
        "encoder": model.encoder_ and model.encoder_.to_dict(),
        "components": vars(model.components_),
        "calibration": vars(model.calibration_),
        "rules": model.rules_,
        "candidates": candidates.to_dict("list"),
        **{name: getattr(model, f"{name}_") for name in _ARRAYS + _NUMBERS},
    }
    text = json.dumps(stored, default=_plain, allow_nan=False, ensure_ascii=False, indent=1)
    write_atomically(Path(path), text.encode())


def load_model(path: str | PathLike[str]) -> MixtureLasso:
    """Read the model that `save_model` wrote; see there for an example."""
    try:
        stored = json.loads(Path(path).read_bytes())
        if stored["format"] != FORMAT:
            raise ValueError(f"its format is {stored['format']!r}")
        if stored["version"] == VERSION:
            return _restored(stored)
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}.") from error
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a mixlasso model, or is damaged ({error}).") from error
    raise InputError(
        f"{path} has format version {stored['version']!r}, and this mixlasso reads version "
        f"{VERSION}. Upgrade mixlasso."
    )


def _restored(stored: dict[str, Any]) -> MixtureLasso:
    model = MixtureLasso(**stored["parameters"])
    model.components_ = parts = Components(**_arrays(stored["components"]))
    model.calibration_ = Calibration(**_arrays(stored["calibration"]))
    fitted = _arrays({name: stored[name] for name in _ARRAYS})
    for name, value in (fitted | {name: stored[name] for name in _NUMBERS}).items():
        setattr(model, f"{name}_", value)
    model.rules_ = [
        Rule([Condition(*condition) for condition in conditions], *rest)
        for conditions, *rest in stored["rules"]
    ]
    model.candidates_ = pd.DataFrame(stored["candidates"]).apply(pd.to_numeric)
    count, width = parts.coef.shape
    encoder = stored["encoder"] and Encoder.from_dict(stored["encoder"])
    Columns(width, encoder).attach(model)
    vectors = (parts.intercept, parts.sigma, parts.spread, parts.gate_intercept, model.weights_)
    if (
        {vector.shape for vector in vectors} != {(count,)}
        or parts.gate_coef.shape != (count, len(model.column_names_))
        or model.training_range_.shape != (2, width)
        or min(parts.sigma.min(), parts.spread.min()) <= 0
        or not (np.diff([*vars(model.calibration_).values()]) > 0).all()
    ):
        raise ValueError("its parts do not fit together")
    return model


def _arrays(lists: dict[str, Any]) -> dict[str, np.ndarray]:
    return {name: np.asarray_chkfinite(values, np.float64) for name, values in lists.items()}


def _plain(value: Any) -> Any:
    return list(value) if isinstance(value, Iterable) else value.item()
