import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, TimeSeriesSplit, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor

from mixlasso import PLSCV, ElasticNetCV, LassoCV, RidgeCV, compare_models

TRUTH = np.array([2.0, -1, 0, 0.5])


def draw(n=60):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 4)) + rng.normal(size=(n, 1))
    return X, 3 + X @ TRUTH + rng.normal(size=n)


def test_errors_are_those_of_nested_cross_validation():
    X, y = draw()
    tuned = {"lasso": LassoCV, "ridge": RidgeCV, "elastic_net": ElasticNetCV, "pls": PLSCV}
    models = {"ols": LinearRegression()} | {name: kind(cv=KFold(3)) for name, kind in tuned.items()}
    found = compare_models(X, y, cv=KFold(7), inner_cv=KFold(3))
    for name, model in models.items():
        expected = np.square(y - cross_val_predict(model, X, y, cv=KFold(7))).mean()
        assert found.msep[name].tolist() == pytest.approx([expected])
        model.fit(X, y)
        np.testing.assert_allclose(found.coefficients[name], np.r_[model.intercept_, model.coef_])


def test_models_share_their_folds_and_repeats_differ():
    models = {"ols": "ols", "twin": LinearRegression(), "near": KNeighborsRegressor()}
    found = compare_models(*draw(), models=models, repeats=3)
    np.testing.assert_allclose(found.msep["ols"], found.msep["twin"])
    assert found.msep["ols"].nunique() == 3
    assert found.coefficients["near"].isna().all()


def test_summary_and_plots():
    X, y = draw()
    found = compare_models(pd.DataFrame(X, columns=list("abcd")), y, repeats=3, true_coef=TRUTH)
    errors = abs(LinearRegression().fit(X, y).coef_ - TRUTH)[[0, 1, 3]] / [2, 1, 0.5]
    row = found.summary().loc["ols"]
    assert row["percent_bias"] == pytest.approx(100 * errors.mean())
    assert row["msep_variance"] == pytest.approx(np.var(found.msep["ols"].to_numpy(), ddof=1))
    assert [tick.get_text() for tick in found.plot().get_xticklabels()][-1] == "PLS"
    assert [tick.get_text() for tick in found.plot_coefficients(2).get_yticklabels()] == ["a", "b"]
    with pytest.raises(ValueError, match="top"):
        found.plot_coefficients(-1)


def test_threads_change_nothing():
    one, two = (compare_models(*draw(), cv=3, repeats=2, n_jobs=jobs).msep for jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)


def test_groups_and_time_order_are_respected():
    X, y = draw()
    groups = np.arange(60) // 15
    grouped = compare_models(X, y, models=["ols"], groups=groups, repeats=2).msep["ols"]
    expected = np.square(y - cross_val_predict(LinearRegression(), X, y, cv=KFold(4))).mean()
    np.testing.assert_allclose(grouped, expected)
    ordered = compare_models(X, y, models="ols", cv=TimeSeriesSplit(2, test_size=5)).msep["ols"]
    fits = ((LinearRegression().fit(X[:t], y[:t]), slice(t, t + 5)) for t in (50, 55))
    errors = [y[rows] - fit.predict(X[rows]) for fit, rows in fits]
    assert ordered.tolist() == pytest.approx([np.square(errors).mean()])


@pytest.mark.parametrize("columns", [1, 100])
def test_one_column_and_more_columns_than_rows(columns):
    X = np.random.default_rng(0).normal(size=(24, columns))
    found = compare_models(X, 5 * X[:, 0] + np.sin(np.arange(24)), cv=3, repeats=1)
    assert np.isfinite(found.msep).all(axis=None)
    assert found.coefficients.loc["x0", "lasso"] == pytest.approx(5, abs=1)


@pytest.mark.parametrize(
    "options",
    [{"models": ["svm"]}, {"models": []}, {"repeats": 0}, {"true_coef": [1]}, {"groups": [1]}],
)
def test_bad_input_names_the_argument(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        compare_models(*draw(), **options)
