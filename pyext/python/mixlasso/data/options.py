"""The options that settle what a file leaves open."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file; `None` means "find out". `read_table` describes each field."""

    sheet: str | None = None
    header: bool | None = None
    decimal: Literal[".", ","] | None = None
    delimiter: str | None = None
    encoding: str | None = None
    keep_case: bool = False
