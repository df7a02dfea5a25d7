"""Results kept on disk, so that a second format or a change of prose computes nothing again."""

import hashlib
import pickle
from collections.abc import Callable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import TypeVar

from ..files import write_atomically

Result = TypeVar("Result")

PACKAGE = Path(__file__).parents[1]
FOLDER = ".mixlasso_cache"
FORMAT = 1
LAYERS = ("data", "models", "inference", "analysis")
COMPUTING = ("parallel.py", "_core.*", *(f"{layer}/**/*.py" for layer in LAYERS))
LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "statsmodels", "diptest", "matplotlib")


def digest(*parts: object) -> str:
    """A short hash of the parts' reprs."""
    return hashlib.sha256(repr((FORMAT, parts)).encode()).hexdigest()[:20]


@cache
def code_digest(patterns: tuple[str, ...] = COMPUTING) -> str:
    """A hash of the package's files that match `patterns`, and of its libraries' versions."""
    files = [path for pattern in patterns for path in sorted(PACKAGE.glob(pattern))]
    contents = [hashlib.sha256(path.read_bytes()).digest() for path in files]
    return digest(contents, [metadata.version(name) for name in LIBRARIES])


def remember(path: Path, compute: Callable[[], Result]) -> Result:
    """What `path` holds; if it is missing or unreadable, what `compute` returns, stored there."""
    try:
        return pickle.loads(path.read_bytes())
    except (FileNotFoundError, EOFError, pickle.UnpicklingError):
        pass
    result = compute()
    write_atomically(path, pickle.dumps(result, pickle.HIGHEST_PROTOCOL))
    return result
