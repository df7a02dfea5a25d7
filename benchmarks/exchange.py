"""Values in a folder that Python and R can both read: a manifest, and raw arrays of doubles."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

VERSION = 1
SPARSE_PARTS = ("data", "indices", "indptr")


def write(folder: Path, values: dict[str, Any]) -> None:
    folder.mkdir()
    entries = {}
    for name, value in values.items():
        if sparse.issparse(value):
            for part in SPARSE_PARTS:
                getattr(value.tocsc(), part).astype(np.float64).tofile(folder / f"{name}.{part}")
            entries[name] = {"kind": "sparse", "shape": value.shape}
        elif np.ndim(value):
            array = np.asarray(value)
            order: Any = "C" if array.flags.c_contiguous else "F"
            array.ravel(order).astype(np.float64, copy=False).tofile(folder / name)
            entries[name] = {"kind": order, "shape": array.shape, "dtype": array.dtype.name}
        else:
            entries[name] = {"kind": "plain", "value": np.asarray(value).item()}
    (folder / "manifest.json").write_text(json.dumps({"version": VERSION, "entries": entries}))


def read(folder: Path) -> dict[str, Any]:
    values = {}
    for name, entry in dict(json.loads((folder / "manifest.json").read_text())["entries"]).items():
        if entry["kind"] == "sparse":
            data, *index = (np.fromfile(folder / f"{name}.{part}") for part in SPARSE_PARTS)
            parts = (data, *(array.astype(np.int32) for array in index))
            values[name] = sparse.csc_matrix(parts, shape=tuple(entry["shape"]))
        elif entry["kind"] == "plain":
            values[name] = entry["value"]
        else:
            array = np.fromfile(folder / name).reshape(entry["shape"], order=entry["kind"])
            values[name] = array.astype(entry["dtype"], copy=False)
    return values
