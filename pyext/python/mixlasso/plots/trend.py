"""Drawings of a series' trends and cycles."""

from collections.abc import Mapping
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from ..language.language import Language
from . import theme

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_trends(
    ax: "Axes",
    times: np.ndarray,
    series: np.ndarray | None,
    curves: Mapping[str, np.ndarray],
    lang: Language,
) -> None:
    """Named trends over their `series`; without a series, named cycles around zero."""
    if series is None:
        ax.axhline(0, color=theme.GREY, linewidth=0.6)
    else:
        ax.plot(times, series, ".", color=theme.GREY, markersize=2, label=lang.text("trend.series"))
    for (name, curve), colour, line in zip(
        curves.items(), cycle(theme.COLOURS), cycle(theme.LINES)
    ):
        ax.plot(times, curve, line, color=colour, linewidth=1, label=name)
    title = lang.text("trend.cycle" if series is None else "trend.value")
    ax.set(xlabel=lang.text("trend.time"), ylabel=title)
    ax.legend()
