"""Inputs that trip other packages."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import PredefinedSplit

from mixlasso import (
    ElasticNet,
    ElasticNetCV,
    InputError,
    Lasso,
    LassoCV,
    LogisticNetCV,
    RidgeCV,
    elastic_net_path,
)
from mixlasso.models.folds import resolve_splits
from mixlasso.models.problem import Problem

pytestmark = pytest.mark.filterwarnings("error")
SEARCHES = [
    (LassoCV, "gaussian"),
    (RidgeCV, "gaussian"),
    (ElasticNetCV, "gaussian"),
    (LassoCV, "multiresponse"),
    (LogisticNetCV, "binomial"),
    (LogisticNetCV, "multinomial"),
]


def assert_same_search(a, b, tolerance=1e-5):
    assert_allclose(a.alphas_, b.alphas_, rtol=1e-9)
    assert_allclose(a.cv_mean_, b.cv_mean_, rtol=tolerance)
    assert_allclose(a.cv_se_, b.cv_se_, rtol=10 * tolerance)
    assert_allclose(a.coef_, b.coef_, atol=tolerance)


@pytest.mark.parametrize("columns", [6, 70])
@pytest.mark.parametrize(("search", "family"), SEARCHES)
def test_weights_act_as_repeated_rows(simulate, search, family, columns):
    X, y = simulate(family, 60, columns)
    counts, folds = np.random.default_rng(0).integers(0, 5, 60), np.arange(60) % 4
    rows = np.repeat(np.arange(60), counts)
    weighted = search(cv=PredefinedSplit(folds), alphas=20).fit(X, y, counts)
    assert_same_search(
        weighted, search(cv=PredefinedSplit(folds[rows]), alphas=20).fit(X[rows], y[rows])
    )
    assert_same_search(
        weighted, search(cv=PredefinedSplit(folds), alphas=20).fit(X, y, 1000 * counts)
    )


@pytest.mark.parametrize(("search", "family"), SEARCHES)
def test_a_test_fold_without_weight_is_skipped(simulate, search, family):
    X, y = simulate(family)
    folds = np.arange(80) % 4
    kept = folds > 0
    model = search(cv=PredefinedSplit(folds), alphas=20).fit(X, y, kept)
    assert_same_search(
        model, search(cv=PredefinedSplit(folds[kept]), alphas=20).fit(X[kept], y[kept])
    )


@pytest.mark.parametrize("columns", [6, 200])
@pytest.mark.parametrize("family", ["gaussian", "multiresponse", "binomial", "multinomial"])
def test_a_huge_value_in_a_test_fold_leaves_its_model_alone(simulate, family, columns):
    X, y = simulate(family, 80, columns)
    splits = list(PredefinedSplit(np.arange(80) % 4).split())
    spoilt = X.copy()
    spoilt[0, 1] = 1e12
    models = [
        Problem(data, y, None, family=family).solve(1, [0.2, 0.05], splits=splits)[1][1]["path"]
        for data in (X, spoilt)
    ]
    assert_allclose(models[0]["coef"], models[1]["coef"], atol=1e-6)


def longley():
    from statsmodels.datasets import longley

    data = longley.load_pandas()
    return data.exog.to_numpy(), data.endog.to_numpy()


@pytest.mark.parametrize("storage", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("seed", [None, 0, 1, 2, 3])
def test_no_penalty_is_least_squares(simulate, seed, storage):
    X, y = longley() if seed is None else simulate(rows=10, columns=9, seed=seed)
    slopes = np.linalg.lstsq((X - X.mean(0)) / X.std(0), y - y.mean())[0] / X.std(0)
    model = Lasso(0).fit(storage(X), y)
    assert_allclose(model.coef_, slopes, rtol=1e-8)
    assert_allclose(model.intercept_, y.mean() - X.mean(0) @ slopes, rtol=1e-8)


@pytest.mark.parametrize("columns", [8, 300])
def test_ridge_has_its_closed_form(simulate, columns):
    X, y = simulate(columns=columns)
    y = 10 * y / y.std()
    Z = (X - X.mean(0)) / X.std(0)
    expected = np.linalg.solve(Z.T @ Z / 80 + 0.3 * np.eye(columns), Z.T @ y / 80) / X.std(0)
    assert_allclose(ElasticNet(0.3, l1_ratio=0).fit(X, y).coef_, expected, atol=1e-6)


def test_the_order_of_the_grid_does_not_matter(simulate):
    X, y = simulate()
    grid = np.logspace(-3, 0, 30)
    ascending = LassoCV(alphas=grid).fit(X, y)
    assert_same_search(ascending, LassoCV(alphas=grid[::-1]).fit(X, y), tolerance=0)
    assert ascending.alpha_1se_ >= ascending.alpha_min_


def test_one_column_is_soft_thresholded(simulate):
    X, y = simulate(columns=1)
    pull = np.mean((X[:, 0] - X.mean()) / X.std() * y)
    path = elastic_net_path(X, y)
    expected = np.sign(pull) * np.maximum(abs(pull) - path.alphas, 0) / X.std()
    assert_allclose(path.coef[:, 0], expected, atol=1e-10)


@pytest.mark.parametrize("search", [LassoCV, RidgeCV, ElasticNetCV])
@pytest.mark.parametrize("y", [np.tile([0.1, 0.1, 0.7, 0.7], 5), np.full(20, 0.1)])
def test_an_orthogonal_or_constant_response_gives_the_null_model(search, y):
    model = search(cv=4).fit(np.tile([[0.3], [-0.1]], (10, 1)), y)
    assert np.isfinite(model.alphas_).all() and model.alphas_.min() > 0
    assert_allclose(model.path_.coef, 0, atol=1e-12)
    assert_allclose(model.intercept_, y.mean())
    assert np.isfinite(model.cv_mean_).all()


def test_a_class_of_two_rows_is_in_every_training_fold(simulate):
    X, y = simulate("binomial")
    y[[10, 11]] = 2
    assert all(2 in y[train] for train, _ in resolve_splits(10, X, strata=y))
    assert np.isfinite(LogisticNetCV(cv=10, alphas=20).fit(X, y).cv_mean_).all()


@pytest.mark.parametrize("common", [["a"], ["a", "b"]])
def test_a_class_missing_from_a_training_fold_is_named(simulate, common):
    y = np.array([*np.resize(common, 79), "rare"])
    with pytest.warns(UserWarning, match="rare"):
        model = LogisticNetCV(alphas=20).fit(simulate()[0], y)
    assert np.isfinite(model.cv_mean_).all()


@pytest.mark.parametrize("columns", [6, 150])
@pytest.mark.parametrize(("scale", "offset"), [(1e6, 0), (1e-6, 0), (1, 1e9)])
@pytest.mark.parametrize(("search", "family"), SEARCHES)
def test_units_do_not_matter(simulate, search, family, scale, offset, columns):
    X, y = simulate(family, columns=columns)
    scales = np.where(np.arange(columns) % 2, scale, 1)
    model = search(cv=4, alphas=20).fit(X, y)
    moved = search(cv=4, alphas=20).fit(X * scales + offset, y)
    assert_allclose(moved.coef_ * scales, model.coef_, atol=1e-5)
    if search is not LogisticNetCV:
        moved = search(cv=4, alphas=20).fit(X, y * scale + offset)
        assert_allclose(moved.coef_ / scale, model.coef_, atol=1e-5)


def spoil(values, value):
    values = np.array(values, dtype=float)
    values.flat[3] = value
    return values


@pytest.mark.parametrize("model", [Lasso(), LassoCV(cv=3), LogisticNetCV(cv=3)])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X, y: (spoil(X, np.nan), y), "X contains NaN or infinity, in .x3"),
        (lambda X, y: (sparse.csr_array(spoil(X, np.inf)), y), "X contains NaN or infinity"),
        (lambda X, y: (pd.DataFrame(spoil(X, np.nan)).add_prefix("c"), y), "X contains.*c3"),
        (lambda X, y: (spoil(X, 1e200), y), "too large"),
        (lambda X, y: (X, spoil(y, np.nan)), "y contains NaN"),
        (lambda X, y: (X, spoil(y, np.inf)), "y contains NaN or infinity"),
        (lambda X, y: (X[:0], y[:0]), "X: .*0 sample"),
        (lambda X, y: (X, y[1:]), "y has 79 rows, but X has 80"),
        (lambda X, y: (X, y, spoil(np.ones(80), -1)), "sample_weight contains negative"),
        (lambda X, y: (X, y, spoil(np.ones(80), np.nan)), "sample_weight contains NaN"),
        (lambda X, y: (X, y, np.zeros(80)), "sample_weight is all zero"),
        (lambda X, y: (X, y, np.ones(3)), "sample_weight has 3 rows"),
    ],
)
def test_bad_data_is_named(simulate, model, change, message):
    with pytest.raises(InputError, match=message):
        model.fit(*change(*simulate("binomial")))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("alphas", [-1, 1]),
        ("alphas", 0),
        ("alphas", 10**9),
        ("l1_ratio", 2),
        ("l1_ratio", []),
        ("cv", 1),
        ("cv", 81),
        ("cv", [([0, 1], [80])]),
        ("cv", [([], [1])]),
        ("cv", "ten"),
        ("rule", "best"),
        ("loss", "auc"),
        ("penalty_factor", [1, 2]),
        ("penalty_factor", -1),
        ("lower", 1),
        ("tol", -1),
        ("n_jobs", 0),
    ],
)
def test_a_bad_parameter_is_named(simulate, name, value):
    with pytest.raises(InputError, match=name):
        ElasticNetCV(**{name: value}).fit(*simulate())


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


@pytest.mark.parametrize(
    "convert",
    [
        lambda X: X.astype(np.float32),
        lambda X: X.astype(np.int16),
        lambda X: X.astype(">f8"),
        lambda X: np.repeat(X, 2, axis=-1)[..., ::2],
        lambda X: X[::-1].copy()[::-1],
        np.asfortranarray,
        np.ndarray.tolist,
        read_only,
    ],
)
@pytest.mark.parametrize(("search", "family"), [SEARCHES[0], *SEARCHES[3:5]])
def test_array_types_and_layouts_give_the_same_result(simulate, search, family, convert):
    X, y = (np.round(10 * values, 0).astype(float) for values in simulate(family))
    model = search(cv=3, alphas=10).fit(convert(X), convert(y))
    assert_same_search(model, search(cv=3, alphas=10).fit(X, y), tolerance=1e-9)


def test_sparse_duplicates_are_summed_without_touching_the_input():
    X = sparse.csc_array(([1.0, 2, 4, 1], [2, 0, 2, 1], [0, 4]), shape=(4, 1))
    y = [1, 0, 3, 0]
    assert_allclose(Lasso(0.1).fit(X, y).coef_, Lasso(0.1).fit([[2], [1], [5], [0]], y).coef_)
    assert_array_equal(X.indices, [2, 0, 2, 1])


def test_a_fit_that_cannot_converge_warns():
    # The response follows a difference that rounding error hides in the columns' products.
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 50))
    with pytest.warns(ConvergenceWarning, match="KKT"):
        Lasso(0, tol=0).fit(np.column_stack([x, x + 1e-8 * y]), y)
