"""The lasso's path and cross-validation curve against the fraction s."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..language.language import Language
from . import theme
from .path import draw_path

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_fraction_path(
    knots: np.ndarray,
    lines: np.ndarray,
    names: Sequence[str],
    chosen: float,
    ax: "Axes | None" = None,
    lang: str = "en",
) -> "Axes":
    """A line per column of `lines`, with the `chosen` fraction marked."""
    ax = draw_path(knots, lines, names, "norm", ax=ax, lang=lang)
    ax.axvline(chosen, **theme.GUIDE)
    ax.xaxis.label.set_text(Language(lang).text("model_plots.fraction"))
    return ax


def draw_fraction_cv(
    fractions: np.ndarray,
    mean: np.ndarray,
    se: np.ndarray,
    rules: tuple[float, float],
    ax: "Axes | None" = None,
    lang: str = "en",
) -> "Axes":
    """The error within a band of one standard error, and the fractions of both rules."""
    words = Language(lang)
    with theme.drawing(ax, words) as ax:
        ax.fill_between(fractions, mean - se, mean + se, color=theme.LIGHT, linewidth=0)
        ax.plot(fractions, mean, color=theme.BLUE)
        for rule, at, style in zip(("minimum", "one_se"), rules, ("--", ":"), strict=True):
            label = words.text("model_plots", rule, s=at)
            ax.axvline(at, color=theme.BLACK, linestyle=style, linewidth=0.9, label=label)
        ax.set(xlabel=words.text("model_plots.fraction"), ylabel=words.text("path.loss.mse"))
        ax.legend(loc="best", frameon=True, edgecolor="none", framealpha=0.9)
    return ax
