import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold

from mixlasso import Lasso, lars_fraction_cv


def draw(n=60, p=8, seed=0):
    rng = np.random.default_rng(seed)
    X = (rng.normal(size=(n, p)) + rng.normal(size=(n, 1))) * rng.lognormal(size=p)
    return X, X[:, :3] @ (1 / X[:, :3].std(axis=0)) + rng.normal(size=n)


def test_prostate_gives_the_published_lasso(public_file):
    table = pd.read_csv(public_file("prostate.csv"))
    X = table.drop(columns=["lpsa", "train"])
    X, train = (X - X.mean()) / X.std(), table["train"]
    intercept, coef = lars_fraction_cv(X[train], table["lpsa"][train]).at(0.375)
    assert round(intercept, 3) == 2.468
    assert coef.round(3).tolist() == [0.533, 0.169, 0, 0.002, 0.094, 0, 0, 0]


def assert_is_a_lasso_path(found, X, y, fractions=(0.1, 0.37, 0.8, 0.97)):
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    end = abs(found.at(1)[1]) @ X.std(axis=0)
    for s in fractions:
        fitted = found.predict(X, s)
        alpha = abs(Z.T @ (y - fitted)).max() / len(y)
        np.testing.assert_allclose(fitted, Lasso(alpha).fit(X, y).predict(X), atol=1e-4 * y.std())
        assert abs(found.at(s)[1]) @ X.std(axis=0) == pytest.approx(s * end)
    design = np.c_[np.ones(len(y)), Z]
    least_squares = design @ np.linalg.lstsq(design, y, rcond=1e-10)[0]
    np.testing.assert_allclose(found.predict(X, 1), least_squares, atol=1e-4 * y.std())


@pytest.mark.parametrize("shape", [(60, 8), (20, 70)])
def test_each_fraction_is_a_lasso_solution(shape):
    X, y = draw(*shape)
    assert_is_a_lasso_path(lars_fraction_cv(X, y), X, y)


@pytest.mark.parametrize("seed", range(8))
def test_duplicated_and_aliased_columns(seed):
    X, y = draw(seed=seed)
    X = np.c_[X, X[:, 0], X[:, 1] + 2 * X[:, 2]]
    assert_is_a_lasso_path(lars_fraction_cv(X, y, cv=2), X, y)


@pytest.mark.parametrize("response", ["Y1", "Y2"])
def test_the_singular_energy_design(energy_training, response):
    design, rows = energy_training
    X, y = design.to_numpy(), rows[response].to_numpy()
    assert_is_a_lasso_path(lars_fraction_cv(X, y, cv=2), X, y)


def test_the_curve_is_the_error_of_each_folds_own_path():
    X, y = draw()
    found = lars_fraction_cv(X, y, cv=KFold(4), fractions=[0.9, 0.2, 0.5], rule="1se")
    errors = np.zeros(3)
    for train, test in KFold(4).split(X):
        fold = lars_fraction_cv(X[train], y[train], cv=2)
        errors += [np.square(y[test] - fold.predict(X[test], s)).sum() for s in (0.2, 0.5, 0.9)]
    np.testing.assert_allclose(found.cv_mean, errors / len(y))
    assert found.fraction == found.fraction_1se <= found.fraction_min


@pytest.mark.parametrize(
    ("x_unit", "y_unit", "offset"), [(1e6, 1e-6, 0), (1e-6, 1e6, 0), (1, 1, 1e9)]
)
def test_units_change_nothing(x_unit, y_unit, offset):
    X, y = draw()
    moved = lars_fraction_cv(X * x_unit + offset, y * y_unit + offset)
    np.testing.assert_allclose(moved.coef * x_unit / y_unit, lars_fraction_cv(X, y).coef, atol=1e-5)


def test_constant_response_and_constant_column():
    X, y = draw()
    flat = lars_fraction_cv(X, np.full(len(y), 0.1))
    assert not flat.coef.any()
    assert flat.intercept == pytest.approx(0.1)
    assert lars_fraction_cv(np.c_[np.ones(len(y)), X[:, 0]], y).at(1)[1] == pytest.approx(
        [0, np.polyfit(X[:, 0], y, 1)[0]]
    )


def test_names_reach_the_summary_and_the_plots():
    X, y = draw(p=3)
    table = pd.DataFrame(X, columns=list("abc")).assign(kind=np.resize(["u", "v"], len(y)))
    found = lars_fraction_cv(table, y)
    assert list(found.summary().index) == ["(Intercept)", "a", "b", "c", "kind_v"]
    assert {text.get_text() for text in found.plot_path().texts} == {"a", "b", "c", "kind_v"}
    assert found.plot(lang="id").get_xlabel() == "Fraksi s"
    with pytest.raises(ValueError, match="fraction"):
        found.at(1.5)


@pytest.mark.parametrize("seed", range(8))
def test_tied_columns_of_a_balanced_design(seed):
    X = np.array(list(itertools.product([0.0, 1.0], repeat=5)))
    y = X @ np.random.default_rng(seed).integers(1, 3, 5) + X[:, 0] * X[:, 1]
    assert_is_a_lasso_path(lars_fraction_cv(X, y, cv=2), X, y)
