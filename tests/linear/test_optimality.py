"""Every path meets the KKT conditions, checked without the solver's help."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import MultiTaskLasso
from sklearn.preprocessing import PolynomialFeatures

from mixlasso import datasets, elastic_net_path

pytestmark = pytest.mark.filterwarnings("error")
FAMILIES = ["gaussian", "binomial", "multinomial", "multiresponse"]
DESIGNS = ["plain", "singular", "duplicated", "wide", "sparse"]


def design(simulate, kind, family, seed):
    rng = np.random.default_rng(seed)
    rows, columns = int(rng.integers(20, 90)), int(rng.integers(4, 16))
    columns = columns * 20 if kind in ("wide", "sparse") else columns
    X, y = simulate(family, rows, columns, rng.choice([0, 0.5, 0.99]), seed)
    if kind == "singular":
        X = np.column_stack([X, X[:, 0] + 2 * X[:, 1], X[:, 2] - X[:, 3], np.full(rows, 0.1)])
    if kind == "duplicated":
        X = np.column_stack([X, X[:, :3], -2 * X[:, 0]])
    if kind == "sparse":
        X = sparse.csr_array(X * (rng.random(X.shape) < 0.2))
    return X, y


@pytest.mark.parametrize("kind", DESIGNS)
@pytest.mark.parametrize("family", FAMILIES)
@settings(max_examples=10)
@given(
    seed=st.integers(0, 10**6),
    l1_ratio=st.sampled_from([1.0, 1.0, 0.5, 0.0]),
    weighted=st.booleans(),
    bounded=st.booleans(),
    standardize=st.booleans(),
)
def test_paths_are_optimal(
    simulate, kkt, family, kind, seed, l1_ratio, weighted, bounded, standardize
):
    X, y = design(simulate, kind, family, seed)
    rng = np.random.default_rng(seed)
    weights = rng.integers(0, 5, len(y)) + (np.arange(len(y)) < 6) if weighted else None
    factors = rng.uniform(0.5, 2, X.shape[1]) if weighted else 1.0
    # A group's proximal step has a closed form only for bounds at zero.
    upper = np.inf if family == "multiresponse" else 0.4
    bounds = {"lower": 0.0, "upper": upper} if bounded else {}
    options = {"family": family, "sample_weight": weights, "standardize": standardize}
    path = elastic_net_path(
        X, y, l1_ratio=l1_ratio, alphas=20, penalty_factor=factors, **options, **bounds
    )
    largest = elastic_net_path(X, y, alphas=1, penalty_factor=factors, **options).alphas[0]
    assert kkt(path, X, y, weights, factors, standardize=standardize, **bounds) < 1e-7 * largest


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    ("rows", "columns", "density"),
    [(1500, 150, 1), (60, 1500, 1), (1200, 900, 0.03), (4000, 120, 0.05)],
)
@pytest.mark.parametrize("alphas", [20, 33])  # one walk, and two that take turns
def test_large_paths_are_optimal_at_any_thread_count(
    simulate, kkt, family, rows, columns, density, alphas
):
    X, y = simulate(family, rows, columns)
    if density < 1:
        X = sparse.csc_array(X * (np.random.default_rng(0).random(X.shape) < density))
    options = {"family": family, "alphas": alphas, "alpha_min_ratio": 0.03}
    path = elastic_net_path(X, y, n_jobs=3, **options)
    assert kkt(path, X, y) < 1e-7 * path.alphas[0]
    np.testing.assert_array_equal(path.coef, elastic_net_path(X, y, n_jobs=1, **options).coef)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@settings(max_examples=12)
@given(
    seed=st.integers(0, 10**6),
    shape=st.sampled_from([(300, 900), (1500, 400), (2500, 60)]),
    l1_ratio=st.sampled_from([1.0, 0.7, 0.05]),
    by_rows=st.booleans(),
    plain=st.booleans(),
)
def test_paths_on_word_counts_are_optimal(kkt, family, seed, shape, l1_ratio, by_rows, plain):
    rng = np.random.default_rng(seed)
    X = rng.poisson(3 / np.arange(2, shape[1] + 2), shape).astype(float)
    X[:, 5], X[:, 6], X[:, 7] = X[:, 4], 0, 1e6 + rng.normal(size=len(X))
    y = X[:, :5] @ rng.normal(size=5) + rng.logistic(size=len(X))
    y = y if family == "gaussian" else y > np.median(y)
    weights = None if plain else rng.integers(0, 4, len(y))
    factors = 1.0 if plain else np.r_[0, rng.uniform(0.5, 2, shape[1] - 1)]
    bounds = {} if plain else {"lower": -0.05, "upper": 0.3}
    X = sparse.csr_array(X) if by_rows else sparse.csc_array(X)
    options = {"family": family, "sample_weight": weights, "penalty_factor": factors, **bounds}
    path = elastic_net_path(X, y, l1_ratio=l1_ratio, alphas=34, alpha_min_ratio=0.02, **options)
    assert kkt(path, X, y, weights, factors, **bounds) < 1e-7 * path.alphas[0] * l1_ratio


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_many_responses_on_few_rows_match_scikit_learn(simulate, fit_intercept):
    X, Y = simulate("multiresponse", 40, 400)
    X[:, 1] = X[:, 0]
    weights = np.arange(40) % 4
    options = {"standardize": False, "fit_intercept": fit_intercept}
    path = elastic_net_path(X, Y, family="multiresponse", sample_weight=weights, **options)
    assert 3 * path.df[-1] > 2 * len(X)  # large enough to be solved in the groups' sizes
    peer = MultiTaskLasso(path.alphas[-1], fit_intercept=fit_intercept, tol=1e-12, max_iter=10**5)
    repeated = np.repeat(np.arange(40), weights)
    expected = peer.fit(X[repeated], Y[repeated]).predict(X[repeated])
    np.testing.assert_allclose(path.predict(X[repeated])[:, -1], expected, atol=1e-5)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_grid_starts_where_the_first_penalised_column_enters(simulate, kkt, family):
    X, y = simulate(family, 150, 200)
    factors = np.r_[0, 0, np.ones(198)]
    path = elastic_net_path(
        X, y, family=family, penalty_factor=factors, alphas=3, alpha_min_ratio=0.99
    )
    assert path.df[0] == 2 < path.df[1]
    assert kkt(path, X, y, factors=factors) < 1e-7 * path.alphas[0]


def test_riboflavin(public_file, kkt):
    table = pd.read_csv(public_file("riboflavin.csv.xz"))
    X, y = table.iloc[:, 1:], table.iloc[:, 0]
    for l1_ratio in (1, 0.5):
        path = elastic_net_path(X, y, l1_ratio=l1_ratio)
        assert kkt(path, X, y) < 1e-7 * path.alphas[0] * l1_ratio


@pytest.mark.parametrize("family", FAMILIES)
def test_cubic_polynomials_of_a_singular_design(kkt, family):
    table = datasets.simulate_buildings().select_dtypes("number")
    X = PolynomialFeatures(3, include_bias=False).fit_transform(table.iloc[:, :6])
    Y = table.iloc[:, -2:].to_numpy()
    thirds = np.digitize(Y[:, 0], np.quantile(Y[:, 0], [1 / 3, 2 / 3]))
    responses = {"gaussian": Y[:, 0], "multiresponse": Y, "multinomial": thirds}
    y = responses.get(family, thirds > 0)
    path = elastic_net_path(X, y, family=family)
    assert kkt(path, X, y) < 1e-7 * path.alphas[0]
