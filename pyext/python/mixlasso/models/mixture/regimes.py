"""Saying in words what each component is."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..folds import Rows
from ..inputs import Floats

_MOST_CONDITIONS = 6
# Another condition must raise the F1 score by this much.
_LEAST_GAIN = 0.02
_CUTS = 32


class Condition(NamedTuple):
    """`column operator threshold`, on an encoded column; the operator is "<=" or ">"."""

    column: str
    operator: str
    threshold: float

    def __str__(self) -> str:
        return f"{self.column} {self.operator} {self.threshold:g}"


class Rule(NamedTuple):
    """Conditions that together pick about the rows that the gate sends to one component.

    `rows` counts those rows, and `agreement` is the F1 score of the conditions against them.
    """

    conditions: list[Condition]
    rows: int
    agreement: float

    def __str__(self) -> str:
        if not self.rows:
            return "never the likeliest component"
        if not self.conditions:
            return (
                "the likeliest component for nearly all rows"
                if self.agreement > 0.9
                else "no simple rule"
            )
        text = " and ".join(map(str, self.conditions))
        return text if self.agreement == 1 else f"roughly {text} (F1 {self.agreement:.2f})"


def find_rules(x: Floats, names: list[str], usable: Rows, labels: Rows, count: int) -> list[Rule]:
    """For each label, a box on the `usable` columns, narrowed greedily."""
    cuts = {j: _cuts(x[:, j]) for j in usable}
    bins = {j: np.searchsorted(cuts[j], x[:, j]) for j in usable if len(cuts[j])}
    rules = []
    for label in range(count):
        wanted = labels == label
        total, inside = int(wanted.sum()), np.arange(len(labels))
        agreement = 2 * total / (total + len(labels))
        sides: dict[tuple[int, bool], int] = {}
        while total and bins and len(sides) < _MOST_CONDITIONS:
            offers = [(*_best_cut(bins[j][inside], wanted[inside], total), j) for j in bins]
            score, below, cut, j = max(offers, key=lambda offer: offer[0])
            if score < min(agreement + _LEAST_GAIN, 1) or agreement == 1:
                break
            agreement, sides[j, below] = score, cut
            inside = inside[(bins[j][inside] <= cut) == below]
        conditions = [
            Condition(names[j], "<=" if below else ">", float(cuts[j][cut]))
            for (j, below), cut in sorted(sides.items())
        ]
        rules.append(Rule(conditions, total, agreement))
    return rules


def equation(intercept: float, coef: Floats, names: list[str]) -> str:
    terms = (f" {'-' if b < 0 else '+'} {abs(b):.4g} {names[j]}" for j, b in enumerate(coef) if b)
    return f"y = {intercept:.4g}" + "".join(terms)


def _cuts(column: Floats) -> Floats:
    """Thresholds between neighbouring values, as round as the gap allows."""
    values = np.unique(column)
    if len(values) > _CUTS:
        lows = np.unique(np.quantile(column, np.arange(1, _CUTS) / _CUTS, method="lower"))
    else:
        lows = values
    lows = lows[lows < values[-1]]
    highs = values[np.searchsorted(values, lows, side="right")]
    decimals = np.ceil(-np.log10((highs - lows) / 2)).astype(int)
    return np.array([*map(round, ((lows + highs) / 2).tolist(), decimals.tolist())])


def _best_cut(bins: Rows, wanted: NDArray[np.bool_], total: int) -> tuple[float, bool, int]:
    """The best F1 score, whether its side is the lower one, and its last lower bin."""
    rows, hits = np.bincount(bins).cumsum(), np.bincount(bins, wanted).cumsum()
    lower = 2 * hits / (rows + total)
    upper = 2 * (hits[-1] - hits) / (rows[-1] - rows + total)
    scores = lower if lower.max() >= upper.max() else upper
    return float(scores.max()), scores is lower, int(scores.argmax())
