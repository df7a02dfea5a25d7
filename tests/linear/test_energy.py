"""The lasso on ENB2012, against R's glmnet run to full convergence."""

import numpy as np
import pytest
from sklearn.model_selection import PredefinedSplit

from mixlasso import LassoCV


@pytest.mark.parametrize("response", ["Y1", "Y2"])
def test_the_reference_lasso(energy_training, energy_splits, energy_reference, response):
    design, rows = energy_training
    folds = PredefinedSplit(energy_splits.loc[rows.index, "inner_fold"])
    model = LassoCV(alphas=np.logspace(2, -4, 200), cv=folds, standardize=False)
    model.fit(design, rows[response])
    expected = energy_reference[response]["lasso"]
    assert model.alpha_min_ == pytest.approx(expected["lambda_min"], rel=1e-9)
    assert model.alpha_1se_ == pytest.approx(expected["lambda_1se"], rel=1e-9)
    np.testing.assert_allclose(model.cv_mean_, expected["cv_mean"], rtol=0, atol=1e-5)
    np.testing.assert_allclose(model.cv_se_, expected["cv_se"], rtol=0, atol=1e-5)
    found = dict(zip(model.column_names_, model.coef_, strict=True))
    assert found | {"(Intercept)": model.intercept_} == pytest.approx(
        expected["coef_at_min"], abs=1e-5
    )
