import numpy as np
import pandas as pd
import pytest

from mixlasso.cli import main


@pytest.fixture(scope="session")
def houses():
    """Forty houses whose price follows one line in the north and another in the south."""
    rng = np.random.default_rng(0)
    area, age = rng.uniform(30, 120, 40).round(1), rng.uniform(0, 30, 40).round(1)
    south = np.arange(40) % 2 == 1
    price = np.where(south, 400 + 5 * area, 100 + area - age) + rng.normal(0, 3, 40)
    side = np.where(south, "south", "north")
    return pd.DataFrame({"area": area, "age": age, "side": side, "price": price.round(1)})


@pytest.fixture
def mixlasso(tmp_path, tmp_path_factory, monkeypatch, capsys, houses):
    """Run the command in an empty folder with houses.csv; gives (status, output, messages)."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MIXLASSO_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.setenv("MIXLASSO_OFFLINE", "1")
    monkeypatch.delenv("MIXLASSO_STUDY", raising=False)
    houses.to_csv("houses.csv", index=False)

    def run(*arguments):
        try:
            status = main(arguments)
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run
