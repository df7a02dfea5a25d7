"""What the sentences, tables and figures of every section share."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from ..analysis.run import Run
from ..language.language import Key, Language, Phrase, opening
from ..language.markdown import Markdown, join
from ..plots.theme import shorten
from .figure import Draw, Figure
from .table import Table

MOST_DECIMALS = 7

Finding = TypeVar("Finding", bound=Hashable)


class Section:
    """The presenter in `present/<name>.py`, whose words are in `language/<code>/<name>.toml`.

    A subclass has a method per reading, and methods named `*_table` and `*_figure` that take no
    argument and return one such object, a list of them, or None where the data give no cause.
    Keys are relative to the section's catalogue; `self.lang` reaches the other catalogues.
    """

    needs: str | None = None
    """The fact of the study (see `Report.facts`) without which the section is left out."""

    def __init__(self, run: Run, lang: Language, figures: Path) -> None:
        self.run = run
        self.sample = run.sample
        self.study = run.study
        self.settings = run.settings
        self.lang = lang
        self.name = type(self).__module__.rpartition(".")[2]
        self._figures = figures

    def results(self) -> object:
        """The frozen results behind the section, for `results.json`."""
        return None

    def models(self) -> Mapping[str, Any]:
        """The fitted models worth saving, by a name that is safe as a file name."""
        return {}

    def floats(self) -> Sequence[Table | Figure]:
        """Every table and figure of the section, built on the first call."""
        return self._floats

    @cached_property
    def _floats(self) -> list[Table | Figure]:
        floats = []
        for name in vars(type(self)):
            if name.endswith(("_table", "_figure")) and not name.startswith("_"):
                made = getattr(self, name)()
                floats += made if isinstance(made, list) else [made] if made else []
        return floats

    def other(self, kind: type["SomeSection"]) -> "SomeSection":
        """Another section of the same report, whose sentences this one reuses."""
        return kind(self.run, self.lang, self._figures)

    @property
    def responses(self) -> list[str]:
        """The responses as the reader knows them."""
        return self.labels(self.study.responses)

    def label(self, name: str, *, unit: bool = False) -> str:
        """`heating load (Y1)` for prose, or `Heating load (kWh/m²)` for an axis; else the name."""
        label = self.study.label(name, self.lang.code)
        if unit:
            label = name if label == name else opening(Phrase(label))
            return f"{label} ({self.study.units[name]})" if name in self.study.units else label
        return name if label == name else Phrase(f"{label} ({name})")

    def axis(self, name: str) -> str:
        """The label with its unit, cut to fit beside a panel."""
        return shorten(self.label(name, unit=True), 30)

    def labels(self, names: Iterable[str]) -> list[str]:
        """`label` for each name."""
        return [self.label(name) for name in names]

    def some(self, responses: Sequence[str]) -> list[str]:
        """`labels`, or `both responses` or `all responses` where a sentence is about them all."""
        if 1 < len(responses) == len(self.study.responses):
            return [
                Phrase(self.lang.text("common.responses", "both" if len(responses) == 2 else "all"))
            ]
        return self.labels(responses)

    def grouped(self, finding: Callable[[str], Finding]) -> dict[Finding, list[str]]:
        """The responses by their finding, so that one sentence serves all that agree."""
        groups: dict[Finding, list[str]] = {}
        for name in self.study.responses:
            groups.setdefault(finding(name), []).append(name)
        return groups

    def model_heading(self, model: str) -> str:
        """A linear model's name where it heads a row or a panel."""
        return self.lang.text("model_plots.model", model)

    def aligned(self, values: Iterable[float], digits: int = 4) -> str:
        """One format for `values`, which gives the largest `digits` significant digits."""
        decimals = self.lang.decimals(values, digits)
        return str(decimals) if decimals <= MOST_DECIMALS else f"{digits}s"

    def say(self, *key: Key, **values: object) -> Markdown:
        """A whole sentence; see `Language.say`."""
        return self.lang.say(self.name, *key, **values)

    def text(self, *key: Key, **values: object) -> str:
        """Plain words for a figure or a table cell; see `Language.text`."""
        return self.lang.text(self.name, *key, **values)

    def table(
        self,
        name: str,
        rows: Iterable[Sequence[object]],
        *,
        formats: Sequence[str] = ("",),
        more_columns: Iterable[str] = (),
        merge: int = 0,
        note: str = "",
        suffix: str = "",
        **values: object,
    ) -> Table:
        """`@tbl-<name><suffix>`, with the `caption` and `columns` of the entry `table.<name>`.

        `more_columns` are headers that come from the data, and `values` fill the caption.
        """
        header = [
            *map(Markdown, self.lang.entry(self.name, "table", name, "columns")),
            *more_columns,
        ]
        caption = self.say("table", name, "caption", **values)
        return Table(name + suffix, caption, header, list(rows), self.lang, formats, merge, note)

    def figure(self, name: str, draw: Draw, *, suffix: str = "", **values: object) -> Figure:
        """`@fig-<name><suffix>`, with the `caption` and `alt` of the entry `figure.<name>`."""
        caption = self.say("figure", name, "caption", **values)
        alt = self.text("figure", name, "alt", **values)
        return Figure(name + suffix, caption, alt, draw, self.lang, self._figures)

    @staticmethod
    def paragraph(*sentences: str) -> Markdown:
        """The non-empty sentences in a row."""
        return join(sentences)

    @staticmethod
    def paragraphs(*paragraphs: str) -> Markdown:
        """The non-empty paragraphs, one under another."""
        return join(paragraphs, "\n\n")


SomeSection = TypeVar("SomeSection", bound=Section)
