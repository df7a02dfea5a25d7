"""What the file commands cannot do without. These check no cell."""

import subprocess
import sys
from pathlib import Path

import pandas as pd


def read(folder: str) -> None:
    pd.read_csv(Path(folder, "data.csv"))


def read_and_print(folder: str) -> None:
    script = "import sys, pandas; pandas.read_csv('data.csv').to_csv(sys.stdout, index=False)"
    subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True, check=True)
