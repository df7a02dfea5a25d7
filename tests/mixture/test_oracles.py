"""The mixtures against R, closed forms and their own optimality conditions."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from mixlasso import BinomialMixture, InputError, LassoCV, MixtureLasso
from mixlasso._core import mixture as core

FLEXMIX = json.loads((Path(__file__).parent / "flexmix_reference.json").read_text())


@pytest.mark.parametrize("response", ["Y1", "Y2"])
@pytest.mark.parametrize("case", [0, 1])
def test_the_constant_gate_retraces_r(energy_training, energy_reference, response, case):
    design, rows = energy_training
    expected = energy_reference[response]["constant_gate_em"][case]
    y, columns, count = rows[response].to_numpy(), np.arange(design.shape[1]), expected["K"]
    labels = (stats.rankdata(y, "ordinal") - 1) * count // len(y)
    data = core.Rows(np.ascontiguousarray(design), y, np.ones(len(y)), columns, columns)
    settings = core.Settings(
        alpha=expected["lambda"],
        gate=None,
        sigma_floor=0.01 * y.std(),
        min_size=0,
        max_steps=len(expected["log_likelihood"]),
    )
    (fit,) = core.fit([(data, (labels.astype(np.uintp), count, 0.95, 1.0), settings)], 1)
    np.testing.assert_allclose(fit.trace, expected["log_likelihood"], rtol=0, atol=1e-5)
    np.testing.assert_allclose(fit.sigma, expected["sigma"], rtol=0, atol=1e-5)


@pytest.mark.parametrize("case", FLEXMIX, ids=lambda case: f"K={case['k']}")
@pytest.mark.parametrize("cv", [5, None])
def test_without_penalties_the_likelihood_is_at_least_flexmix(case, cv):
    model = MixtureLasso(case["k"], alpha=1e-9, gate_alpha=1e-9, cv=cv).fit(case["X"], case["y"])
    assert model.log_likelihood_ >= case["log_likelihood"]


def stated_objective(model, X, y):
    means = model.intercept_ + X @ model.coef_.T
    shares = special.softmax(model.gate_intercept_ + X @ model.gate_coef_.T, axis=1)
    likelihood = np.log(
        (shares * stats.norm.pdf(y[:, None], means, model.sigma_)).sum(axis=1)
    ).sum()
    slopes = model.coef_ * X.std(axis=0) / y.std()
    gate = model.gate_coef_ * X.std(axis=0) * model.gate_factors_
    gate_size = np.abs(gate).sum() + core.GATE_RIDGE * (gate**2).sum() / 2
    penalty = model.alpha_ * np.abs(slopes).sum() + model.gate_alpha_ * gate_size
    return likelihood, likelihood - len(y) * penalty


@given(
    seed=st.integers(0, 10_000),
    count=st.integers(2, 4),
    kind=st.sampled_from(["gated", "hidden", "parallel"]),
    alpha=st.sampled_from([0, 1e-3, 0.05]),
    gate_alpha=st.sampled_from([0, 1e-4, 0.03]),
    singular=st.booleans(),
)
def test_the_stated_objective_never_falls(regimes, seed, count, kind, alpha, gate_alpha, singular):
    data = regimes(count, kind, rows=300, columns=4, seed=seed)
    X = np.column_stack([data.X, data.X[:, 0] - data.X[:, 1]]) if singular else data.X
    model = MixtureLasso(count, alpha=alpha, gate_alpha=gate_alpha, cv=None).fit(X, data.y)
    assert np.diff(model.objective_trace_).min() >= -1e-8
    likelihood, objective = stated_objective(model, X, data.y)
    assert model.log_likelihood_ == pytest.approx(likelihood, abs=1e-6)
    assert model.objective_trace_[-1] == pytest.approx(objective, abs=1e-6)


def test_a_tuned_fit_climbs_the_same_objective(regimes):
    data = regimes(3)
    model = MixtureLasso().fit(data.X, data.y)
    assert np.ptp(model.gate_factors_) > 0 and np.diff(model.objective_trace_).min() >= -1e-8
    assert model.objective_trace_[-1] == pytest.approx(stated_objective(model, data.X, data.y)[1])


def test_the_joint_fit_is_a_stationary_point(regimes):
    data = regimes(3, rows=600)
    model = MixtureLasso(3, alpha=0.03, gate_alpha=0.01, cv=None).fit(data.X, data.y)
    posterior, z = model.membership(data.X, data.y), stats.zscore(data.X)
    residuals = data.y[:, None] - model.intercept_ - data.X @ model.coef_.T
    gradients = (
        (posterior * residuals / model.sigma_**2).T @ z * data.y.std() / 600 / model.alpha_,
        (posterior - model.membership(data.X)).T @ z / 600 / model.gate_alpha_
        - core.GATE_RIDGE * model.gate_coef_ * data.X.std(axis=0),
    )
    for gradient, coef in zip(gradients, (model.coef_, model.gate_coef_), strict=True):
        assert np.abs(gradient[coef == 0]).max() <= 1.05
        np.testing.assert_allclose(gradient[coef != 0], np.sign(coef[coef != 0]), atol=0.1)


def test_one_component_is_the_lasso(regimes):
    data = regimes(1, rows=200)
    splits = [(np.arange(200) % 5 != k, np.arange(200) % 5 == k) for k in range(5)]
    lasso = LassoCV(cv=splits).fit(data.X, data.y)
    model = MixtureLasso(1, cv=splits).fit(data.X, data.y)
    np.testing.assert_allclose(model.coef_[0], lasso.coef_, atol=1e-12)
    assert model.component_alphas_[0] == lasso.alpha_


def test_two_coins():
    coins = BinomialMixture(init_probs=[0.6, 0.4], fixed_weights=True).fit([5, 9, 8, 3, 7], 10)
    first, second = (coins.step_table(step)["responsibility_1"].round(4) for step in (0, 1))
    assert first.tolist() == [0.5, 0.9624, 0.9193, 0.1649, 0.8351]
    assert coins.trace_.loc[1, ["prob_1", "prob_2"]].round(7).tolist() == [0.7350232, 0.4414263]
    assert second.tolist() == [0.2352, 0.979, 0.9301, 0.0244, 0.7912]
    assert coins.step_table(0)["likelihood_2"][1] == pytest.approx(stats.binom.pmf(9, 10, 0.4))
    assert coins.converged_ and coins.weights_.tolist() == [0.5, 0.5]


def test_coins_and_their_shares_are_recovered():
    rng = np.random.default_rng(0)
    trials = rng.integers(10, 40, 3000)
    successes = rng.binomial(trials, rng.choice([0.2, 0.7], 3000, p=[0.3, 0.7]))
    coins = BinomialMixture().fit(successes, trials)
    np.testing.assert_allclose([*coins.probs_, *coins.weights_], [0.2, 0.7, 0.3, 0.7], atol=0.02)
    assert np.diff(coins.trace_["log_likelihood"]).min() > -1e-8


@pytest.mark.parametrize(("successes", "trials"), [([3, 11], 10), ([1.5], 4), ([], 3), ([0], 0)])
def test_impossible_counts_are_refused(successes, trials):
    with pytest.raises(InputError, match="successes"):
        BinomialMixture().fit(successes, trials)
