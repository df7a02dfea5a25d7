"""What the sections on fitted models share: names, decimals, long lists and verdict sentences."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from enum import Enum
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..analysis.estimation import Estimate, estimate
from ..analysis.fitting import HARD, Model
from ..analysis.scores import models_of
from ..language.language import Phrase, opening
from ..language.markdown import Markdown
from ..plots import theme
from .figure import Figure
from .section import Section
from .table import Cell, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_ROWS = 30  # per response, in a table with a row per variable or column
SHARED_ROWS = 60  # what the responses share of such a table, once it is cut
LONG_TICK = 1e5
MOST_CITED = 3  # more floats are cited by the first and the last


class ModelSection(Section):
    """A section that reads the fitted models. Their names are in the catalogue `models`."""

    def each_response(self, write: Callable[[str], Iterable[str]]) -> Markdown:
        """A paragraph per response, from the sentences that `write` gives for it."""
        return self.paragraphs(*(self.paragraph(*write(name)) for name in self.study.responses))

    def alike(self, write: Callable[[str, Any], Markdown]) -> list[Markdown]:
        """A text per response, written once for the responses of which the same is said.

        `write` takes a response, and the words for all those that the text is about.
        """
        groups = self.grouped(lambda name: write(name, "")).values()
        return [write(names[0], self.some(names)) for names in groups]

    def each_alike(self, write: Callable[[str, Any], Iterable[str]]) -> Markdown:
        """As `each_response`, with paragraphs shared as in `alike`."""
        return self.paragraphs(*self.alike(lambda name, words: self.paragraph(*write(name, words))))

    def model(self, model: Model) -> Markdown:
        """A model's name in the middle of a sentence."""
        return self.lang.say("models.prose", model)

    def subjects(self, response: str, mixtures: Iterable[Model]) -> Iterator[tuple[Model, Phrase]]:
        """The mixtures as successive sentences name them: only the first names the response."""
        for position, mixture in enumerate(mixtures):
            name = self.lang.text("models.prose", mixture)
            if position == 0:
                name = self.lang.text("models.subject", model=name, response=self.label(response))
            yield mixture, Phrase(name)

    def heading(self, model: Model, *, soft: bool = False) -> str:
        """A model's name in a table or a figure; `soft` tells a mixture from its hard form."""
        return self.lang.text("models", "soft" if soft and model in HARD else "name", model)

    def estimate(self, response: str) -> Estimate:
        """The lasso and the mixtures of one response on the holdout's training rows."""
        return estimate(self.run, response)

    def column(self, column: str, variable: str) -> str:
        """A numeric column by its label, a dummy by its variable's label and its level."""
        label = self.label(variable)
        if column == variable:
            return label
        return type(label)(f"{label} = {level_of(column, variable)}")  # a Phrase stays one

    def spec(self, response: str, digits: int = 3) -> str:
        """The format that gives the lasso's residual spread `digits` significant digits.

        All amounts in a response's unit then line up, whether it is kWh or rupiah.
        """
        return self.aligned([self.estimate(response).lasso.sigma], digits)

    def amount(self, response: str, value: float) -> str:
        """A value in the unit of `response`, for prose."""
        return self.lang.format(value, self.spec(response))

    def cells(self, response: str, values: Iterable[float | None], digits: int = 3) -> list[Cell]:
        """Values in the unit of `response`, for a table."""
        return [Cell(value, self.spec(response, digits)) for value in values]

    def with_value(self, model: Model, value: str) -> Markdown:
        """A model's name with a value in brackets."""
        return self.lang.say("models.with_value", model=self.model(model), value=value)

    def by_verdict(
        self, key: str, verdicts: Mapping[Model, Enum], value: Callable[[Model], str]
    ) -> list[Markdown]:
        """A sentence `key.<verdict>` for each verdict that occurs, listing its models."""
        kinds = {type(verdict) for verdict in verdicts.values()}
        found = [verdict for kind in kinds for verdict in kind if verdict in verdicts.values()]
        return [
            self.lang.say(
                key,
                verdict,
                models=[self.with_value(m, value(m)) for m in verdicts if verdicts[m] is verdict],
            )
            for verdict in found
        ]

    def leading(self, importance: pd.Series) -> list[str]:
        """All names if they are few, else the most important ones; always in their own order."""
        if len(importance) <= MOST_ROWS:
            return list(importance.index)
        kept = importance.nlargest(self._most_rows)
        kept = kept[kept > 0] if kept.any() else kept[:1]
        return list(importance.index[importance.index.isin(kept.index)])

    def note(self, note: str = "", *, of: int = 0) -> Markdown:
        """A table's note, which says so if `leading` left some `of` its rows out."""
        cut = self.lang.say("models.cut", total=of, most=self._most_rows) if of > MOST_ROWS else ""
        return self.paragraph(self.say("note", note) if note else "", cut)

    def blocks(self, name: str, rows: list, *, merge: int = 1, **options: Any) -> Table:
        """A table whose rows begin with their response, which a study of one leaves out."""
        table = self.table(name, rows, merge=merge, **options)
        if len(self.study.responses) > 1:
            return table
        rest, formats = [row[1:] for row in rows], table.formats[1:] or table.formats
        return replace(table, header=table.header[1:], rows=rest, formats=formats, merge=merge - 1)

    def cite(self, floats: Iterable[Table | Figure]) -> Markdown:
        """References to successive tables or figures whose number depends on the results."""
        cited = [Markdown(f"@{'tbl' if isinstance(f, Table) else 'fig'}-{f.name}") for f in floats]
        if len(cited) > MOST_CITED:
            return self.lang.say("models.through", first=cited[0], last=cited[-1])
        return self.lang.markdown(cited)

    def title(self, response: str) -> str:
        """A response's name above a panel."""
        return theme.shorten(opening(self.label(response)), 34)

    def draw_boxes(
        self, ax: "Axes", values: pd.DataFrame, label: str, *, soft: bool = False
    ) -> None:
        """A horizontal box per model, from a row per fold."""
        ax.boxplot(
            values.to_numpy(),
            orientation="horizontal",
            tick_labels=[self.heading(model, soft=soft) for model in models_of(values.columns)],
            widths=0.6,
            patch_artist=True,
            boxprops={"facecolor": theme.LIGHT, "linewidth": 0.7},
            medianprops={"color": theme.BLACK},
            flierprops={"markersize": 2.5, "markeredgewidth": 0.5},
        )
        ax.set_ylim(values.shape[1] + 0.5, 0.5)
        ax.set_xlabel(label)
        ax.grid(axis="x")
        space_ticks(ax, 4)

    @property
    def _most_rows(self) -> int:
        return min(MOST_ROWS, math.ceil(SHARED_ROWS / len(self.study.responses)))


def space_ticks(ax: "Axes", count: int) -> None:
    """About `count` steps along x, slanted where the numbers are long, as in rupiah."""
    ax.locator_params(axis="x", nbins=count)
    if max(map(abs, ax.get_xlim())) >= LONG_TICK:
        ax.tick_params(axis="x", labelrotation=40, labelsize=6.5)


def level_of(dummy: str, variable: str) -> str:
    """The level of `variable` that the column `dummy` stands for."""
    return dummy.removeprefix(f"{variable}_")


def spans(numbers: Iterable[int]) -> str:
    """Ascending whole numbers, with runs of three or more contracted.

    Examples
    --------
    >>> spans([1, 2, 3, 5, 7, 8])
    '1–3, 5, 7, 8'
    """
    runs: list[list[int]] = []
    for number in numbers:
        if runs and number == runs[-1][-1] + 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    return ", ".join(f"{r[0]}–{r[-1]}" if len(r) > 2 else ", ".join(map(str, r)) for r in runs)
