import os
from pathlib import Path

import matplotlib
import pytest
from hypothesis import settings

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_file():
    """The path of a public data file; the test is skipped when the file is absent."""

    def find(name):
        folder = os.environ.get("MIXLASSO_DATA")
        if not folder or not (Path(folder) / name).exists():
            pytest.skip(f"{name} is not in the folder that MIXLASSO_DATA names")
        return Path(folder) / name

    return find


@pytest.fixture(scope="session")
def energy(public_file):
    """ENB2012 as X1..X8, Y1, Y2."""
    public_file("ENB2012_data.xlsx")
    from mixlasso import datasets

    return datasets.load_energy()


@pytest.fixture(scope="session")
def energy_splits():
    import pandas as pd

    return pd.read_csv(Path(__file__).parents[1] / "studies" / "energy_splits.csv")


@pytest.fixture(scope="session")
def energy_reference():
    """Values computed with R on ENB2012; `reference/README.md` says how."""
    import json

    return json.loads((Path(__file__).parent / "reference" / "energy.json").read_text())


@pytest.fixture(scope="session")
def energy_training(energy, energy_splits):
    """The design behind the reference values, and the 614 training rows it encodes."""
    import pandas as pd

    rows = energy[energy_splits["holdout"] == 0]
    numeric = rows[["X1", "X2", "X3", "X4", "X5", "X7"]]
    dummies = pd.get_dummies(rows[["X6", "X8"]].astype(int).astype(str), drop_first=True)
    design = pd.concat([(numeric - numeric.mean()) / numeric.std(ddof=0), dummies], axis=1)
    return design.astype(float), rows
