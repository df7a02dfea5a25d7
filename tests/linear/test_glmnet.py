"""Agreement with R's glmnet. `glmnet_reference.R` made the numbers."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse, special

from mixlasso import elastic_net_path

REFERENCE = json.loads(Path(__file__).with_name("glmnet_reference.json").read_text())
X, ALPHAS = np.array(REFERENCE["x"]), np.array(REFERENCE["alphas"])


def objective(case, coef, y, weights, factors):
    """At each penalty, for `coef` by penalty, output and column, the intercept first."""
    link = coef[..., 1:] @ X.T + coef[..., :1]
    if case["family"] == "binomial":
        loss = np.logaddexp(0, link[:, 0]) - y * link[:, 0]
    elif case["family"] == "multinomial":
        loss = -special.log_softmax(link, axis=1)[:, y, np.arange(len(y))]
    else:
        loss = np.square(link - y.T).sum(axis=1) / 2
    b = abs(coef[..., 1:]) * np.sqrt(np.cov(X.T, aweights=weights, ddof=0).diagonal())
    if case["family"] == "multiresponse":
        b = np.linalg.norm(b, axis=1, keepdims=True)
    penalty = (case["l1_ratio"] * b + (1 - case["l1_ratio"]) * b**2 / 2).sum(axis=1) @ factors
    return loss @ weights / weights.sum() + ALPHAS * penalty


def label(case):
    flags = [name for name in ("weighted", "factored", "bounded") if case[name]]
    return "-".join([case["family"], str(case["l1_ratio"]), *flags])


@pytest.mark.parametrize("storage", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("case", REFERENCE["cases"], ids=label)
def test_objective_and_coefficients(case, storage):
    y = np.array(REFERENCE["responses"][case["family"]])
    weights = np.array(REFERENCE["weights"]) if case["weighted"] else np.ones(len(X))
    factors = np.array(REFERENCE["factors"]) if case["factored"] else np.ones(X.shape[1])
    path = elastic_net_path(
        storage(X),
        y,
        family=case["family"],
        l1_ratio=case["l1_ratio"],
        alphas=ALPHAS,
        sample_weight=weights,
        penalty_factor=factors,
        **({"lower": -0.2, "upper": 0.3} if case["bounded"] else {}),
    )
    theirs = np.swapaxes(case["coef"], 0, 1)
    ours = np.concatenate([path.intercept[..., None], path.coef], axis=-1).reshape(theirs.shape)
    values = [objective(case, coef, y, weights, factors) for coef in (ours, theirs)]
    np.testing.assert_allclose(*values, rtol=0, atol=1e-8)
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-5)
    np.testing.assert_allclose(path.deviance_ratio, case["deviance_ratio"], atol=1e-6)
