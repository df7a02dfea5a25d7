"""Where the report's sources and the built-in studies are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]


def sources_folder() -> Path:
    """The folder of `report.qmd`: the root of a checkout, or the copy that a wheel carries."""
    checkout = _PACKAGE.parents[2]
    return checkout if _PACKAGE.parts[-3:-1] == ("pyext", "python") else _PACKAGE / "_sources"
