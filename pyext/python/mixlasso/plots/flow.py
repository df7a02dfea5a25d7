"""A flow diagram: stages from top to bottom, each a row of boxes."""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from . import theme

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STAGE_INCHES = 0.56
_HALF_HEIGHT = 0.31
_GAP = 0.02
_LINE = 88  # characters across the figure


def draw_flow(figure: "Figure", stages: Sequence[Sequence[str]]) -> None:
    """Every box leads to every box of the next stage, along a shared bar."""
    from matplotlib.patches import Rectangle

    figure.set_layout_engine("none")
    figure.set_size_inches(theme.WIDTH, _STAGE_INCHES * len(stages))
    ax = figure.add_axes((0, 0, 1, 1), xlim=(0, 1), ylim=(len(stages) - 0.6, -0.4))
    ax.set_axis_off()
    line: dict[str, Any] = {"color": theme.BLACK, "linewidth": 0.8}
    above: list[float] = []
    for row, boxes in enumerate(stages):
        width = min(1 / len(boxes), 0.7)
        centres = [0.5 + (i - (len(boxes) - 1) / 2) * width for i in range(len(boxes))]
        top, bar = row - _HALF_HEIGHT, row - 0.58
        for x, text in zip(centres, boxes, strict=True):
            corner, size = (x - (width - _GAP) / 2, top), (width - _GAP, 2 * _HALF_HEIGHT)
            ax.add_patch(Rectangle(corner, *size, facecolor=theme.LIGHT, edgecolor=theme.BLUE))
            ax.text(
                x, row, textwrap.fill(text, int(_LINE * width)), ha="center", va="center", size=7.5
            )
            if above:
                arrow = {"arrowstyle": "-|>", "shrinkA": 0, "shrinkB": 0, **line}
                ax.annotate("", (x, top), (x, bar), arrowprops=arrow)
        if above:
            ax.vlines(above, row - 1 + _HALF_HEIGHT, bar, **line)
            ax.hlines(bar, min(above + centres), max(above + centres), **line)
        above = centres
