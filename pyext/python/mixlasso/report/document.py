"""The object behind the chapters' cells: a study, a language, and its sections by name."""

import datetime
import importlib
import json
import os
import pkgutil
import sys
import warnings
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from .. import present
from ..analysis import cache
from ..analysis.run import Run
from ..data.sample import Sample, load_sample
from ..data.study import default_study
from ..language.language import Language
from ..language.markdown import Markdown, escape
from ..parallel import collect_garbage_rarely, run_tasks, stop_processes, use_processes
from ..present.figure import Figure
from ..present.section import Section
from ..present.table import Table

PRESENTING = ("plots/*.py", "present/*.py", "language/*.py", "language/*/*.toml")
NOTHING = Markdown("[]{.nothing}")  # Quarto would leave the code of an empty inline cell in place


class Report:
    """A study's report in one language, for the Quarto project in `project`.

    Figures go to the project's cache folder. So do results, unless `MIXLASSO_CACHE` names another.
    """

    def __init__(self, sample: Sample, lang: str = "id", project: Path = Path()) -> None:
        self.lang = Language(lang)
        self.study = sample.study
        self._project, self._folder = project, project / cache.FOLDER
        self.run = Run(sample, Path(os.environ.get("MIXLASSO_CACHE") or self._folder))
        self._sections: dict[str, Any] = {}

    @cached_property
    def facts(self) -> dict[str, bool]:
        """What a chapter may test with `::: {when="fact"}` or `::: {unless="fact"}`."""
        study = self.study
        roles = ("subject", "group", "focus", "treatment", "time", "appendices")
        return {
            **{role: bool(getattr(study, role)) for role in roles},
            **{subject: study.subject == subject for subject in ("energy", "simulated")},
            "several": len(study.responses) > 1,
        }

    def section(self, name: str) -> Any:
        """The presenter in `present/<name>.py`, or a blank if the study lacks what it needs."""
        if name not in self._sections:
            kind = _presenter(name)
            if kind is None:
                raise KeyError(f"present/{name}.py defines no section")
            wanted = kind.needs is None or self.facts[kind.needs]
            self._sections[name] = kind(self.run, self.lang, self._figures) if wanted else Blank()
        return self._sections[name]

    def sections(self) -> Iterator[Section]:
        """Every section that the study has."""
        names = (module.name for module in pkgutil.iter_modules(present.__path__))
        found = (self.section(name) for name in names if _presenter(name))
        return (section for section in found if isinstance(section, Section))

    def draw_figures(self, sections: Sequence[Section]) -> list[Path]:
        """The files of these sections' figures. Those still missing are drawn on every core."""
        waiting = [s.name for s in sections if not all(f.path.exists() for f in _figures(s))]
        if len(waiting) > 1:
            draw = partial(_draw, self.run.sample, self.lang.code, self._project)
            with use_processes():  # not a cluster's, whose files would be elsewhere
                run_tasks(draw, waiting, progress="Drawing")
        stop_processes()
        return [figure.file() for section in sections for figure in _figures(section)]

    def work_ahead(self) -> None:
        """On a first render, compute and draw everything now. Cells would draw on one core."""
        if not self._figures.exists():
            self.draw_figures(list(self.sections()))

    def title_page(self, title: str | None = None) -> Markdown:
        """The first page, with the study's facts for `conditions.lua`."""
        front = self.section("front")
        parts = {
            "title": title or front.title(),
            "kind": front.say("kind"),
            "author": self.study.author or "",
            "notice": front.notice(),
            "year": str(datetime.date.today().year),
        }
        cover = "".join(f"::: cover-{k}\n{escape(v)}\n:::\n\n" for k, v in parts.items() if v)
        facts = " ".join(f"{name}={value}" for name, value in self.facts.items())
        return Markdown(f"\n::: {{#study-facts {facts}}}\n:::\n\n::: {{#title-page}}\n{cover}:::\n")

    def markdown(self, value: object) -> Markdown:
        """How a cell's value enters the page: text escaped, numbers in the report's language."""
        if isinstance(value, bool | np.bool_):
            return Markdown(value)
        if isinstance(value, list) and all(isinstance(item, Table | Figure) for item in value):
            return Markdown("\n".join(item.markdown() for item in value)) or NOTHING
        return NOTHING if value is None else self.lang.markdown(value) or NOTHING

    @cached_property
    def _figures(self) -> Path:
        wording = (self.study.labels, self.study.units, self.study.subject, self.lang.code)
        key = cache.digest(self.run.key, cache.code_digest(PRESENTING), wording)
        return self._folder / "figures" / key


class Blank:
    """Stands in for a section that is left out: Quarto runs its cells all the same."""

    def __getattr__(self, name: str) -> "Blank":
        if name.startswith("_"):
            raise AttributeError(name)
        return self

    def __call__(self, *args: object, **kwargs: object) -> "Blank":
        return self

    def _repr_markdown_(self) -> Markdown:
        return Markdown(False)  # also a valid condition


def open_report() -> Report:
    """The report of the study at hand, in the document's language. For a document's first cell."""
    from IPython import get_ipython

    sys.stderr = sys.__stderr__  # the kernel's own stream would keep progress bars from the console
    warnings.filterwarnings(
        "ignore", "IProgress not found"
    )  # tqdm misses widgets that we never use
    collect_garbage_rarely()
    use_processes()
    document = json.loads(Path(os.environ["QUARTO_EXECUTE_INFO"]).read_text("utf-8"))
    report = Report(load_sample(default_study()), document["format"]["metadata"]["lang"])
    if report.facts["simulated"]:
        print("\n" + report.lang.text("front.console"), file=sys.stderr)
    formatter = get_ipython().display_formatter.formatters["text/markdown"]
    for kind in (str, int, float, np.number, np.bool_, list, tuple, type(None)):
        formatter.for_type(kind, report.markdown)
    return report


def _draw(sample: Sample, lang: str, project: Path, section: str) -> None:
    for figure in _figures(Report(sample, lang, project).section(section)):
        figure.file()


def _figures(section: Section) -> list[Figure]:
    return [item for item in section.floats() if isinstance(item, Figure)]


def _presenter(name: str) -> type[Section] | None:
    module = importlib.import_module(f"{present.__name__}.{name}")
    kinds = (kind for kind in vars(module).values() if isinstance(kind, type))
    own = (kind for kind in kinds if kind.__module__ == module.__name__)
    return next((kind for kind in own if Section in kind.__mro__[1:]), None)
