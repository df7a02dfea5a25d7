import json

import numpy as np
import pandas as pd
import pytest

from mixlasso import InputError
from mixlasso.data.encoding import Encoder

TABLE = pd.DataFrame(
    {
        "roof": list("baba"),
        "area": [1.0, 2, 3, 6],
        "floors": [10, 2, 2, 3],
        "new": [True] * 3 + [False],
    }
)


def test_the_energy_design_is_the_reference_design(energy_training):
    design, rows = energy_training
    encoder = Encoder(["X6", "X8"], standardize=True)
    np.testing.assert_allclose(encoder.fit_transform(rows.iloc[:, :8]), design, atol=1e-12)
    assert encoder.columns_ == list(design)


def test_numbers_come_first_and_levels_sort_by_value():
    encoder = Encoder(["floors"]).fit(TABLE)
    assert encoder.columns_ == ["area", "roof_b", "floors_3", "floors_10", "new_True"]
    assert encoder.sources_ == ["area", "roof", "floors", "floors", "new"]
    assert encoder.transform(TABLE)[0].tolist() == [1, 1, 0, 1, 1]


def test_new_rows_may_differ_in_order_case_and_number_type():
    encoder = Encoder(["floors"], standardize=True).fit(TABLE)
    new = TABLE.assign(roof=" " + TABLE.roof.str.upper(), floors=TABLE.floors * 1.0, extra=0)
    stored = Encoder.from_dict(json.loads(json.dumps(encoder.to_dict(), sort_keys=True)))
    found = stored.transform(new.iloc[:, ::-1].rename(columns=str.title))
    np.testing.assert_array_equal(found, encoder.transform(TABLE))


def test_an_unseen_level_is_an_error_or_the_reference():
    table = pd.DataFrame({"roof": pd.Categorical(list("abc"))})
    with pytest.raises(InputError, match=r"'roof'.*'c', unseen"):
        Encoder().fit(table[:2]).transform(table)
    assert Encoder(unseen="reference").fit(table[:2]).transform(table).tolist() == [[0], [1], [0]]


def test_a_constant_column_standardises_to_zero():
    assert not Encoder(standardize=True).fit_transform(pd.DataFrame({"a": [0.1] * 7})).any()


def test_a_dummy_never_takes_another_columns_name():
    assert len(set(Encoder().fit(TABLE.assign(roof_b=1)).columns_)) == 5


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE.rename(columns={"area": "areas"}), "Did you mean 'areas'"),
        (TABLE.assign(area="wide"), "'area'"),
        (TABLE.assign(roof=None), "missing.*'roof'"),
    ],
)
def test_bad_new_rows_name_the_column(table, message):
    with pytest.raises(InputError, match=message):
        Encoder().fit(TABLE).transform(table)


def test_too_many_levels_are_refused():
    with pytest.raises(InputError, match="levels in the category 'id'"):
        Encoder().fit(pd.DataFrame({"id": np.arange(5000).astype(str)}))


def test_a_spelling_that_could_mean_two_levels_is_unseen():
    encoder = Encoder().fit(pd.DataFrame({"gene": ["AA", "Aa"]}))
    with pytest.raises(InputError, match="'aa', unseen"):
        encoder.transform(pd.DataFrame({"gene": ["aa"]}))
