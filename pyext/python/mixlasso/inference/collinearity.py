"""How far the columns of a design repeat one another."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..models.inputs import Floats, read_predictors
from ..models.summary import Summary
from ..plots.diagnostics import draw_vif
from .design import Basis, factorise

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LINES = 20


@dataclass(frozen=True)
class Relation:
    """An exact identity in original units: `column` = `constant` + sum of coefficient x term."""

    column: str
    terms: dict[str, float]
    constant: float

    def spelled(self, number: Callable[[float], str] = "{:.6g}".format) -> str:
        """The identity as text, such as `X2 = X3 + 2 X4`; `number` writes its numbers."""
        parts = [(value, f"{number(abs(value))} {name}") for name, value in self.terms.items()]
        parts = [(value, text.removeprefix(f"{number(1.0)} ")) for value, text in parts]
        if self.constant or not parts:
            parts.insert(0, (self.constant, number(abs(self.constant))))
        right = "".join(f" {'−' if value < 0 else '+'} {text}" for value, text in parts)
        return f"{self.column} = {'−' * (parts[0][0] < 0)}{right[3:]}"

    def __str__(self) -> str:
        return self.spelled()


@dataclass(frozen=True, eq=False)
class Collinearity:
    """What `collinearity` found.

    Attributes
    ----------
    n_rows, n_columns, rank : int
        The size of the encoded predictors and their rank once centred. With the intercept, the
        design has one column more and a rank one higher.
    condition_number : float
        Largest over smallest singular value of the standardised columns; infinite if singular.
    independent_condition_number : float
        The same among the singular values that are not zero.
    vif : Series
        Variance inflation factors, infinite for the columns that the others determine.
    relations : tuple of Relation
        One identity per lost rank. Empty if `saturated`.
    saturated : bool
        There are too few rows for the columns, so that identities hold whatever the data.
    """

    n_rows: int
    n_columns: int
    rank: int
    condition_number: float
    independent_condition_number: float
    vif: pd.Series
    relations: tuple[Relation, ...]
    saturated: bool

    @property
    def aliased(self) -> list[str]:
        """The columns that the others determine exactly."""
        return list(self.vif.index[np.isinf(self.vif)])

    def summary(self) -> Summary:
        """The rank, the exact relations and the largest VIFs, as text."""
        lines = [
            f"{self.n_columns} columns of rank {self.rank}, on {self.n_rows} rows",
            f"Condition number: {self.condition_number:.4g}",
            *(f"Exact relation: {relation}" for relation in self.relations[:_MOST_LINES]),
            *["The rows are too few to tell the columns apart."] * self.saturated,
            self.vif.nlargest(_MOST_LINES).to_frame().to_string(float_format="{:.2f}".format),
        ]
        return Summary("\n".join(lines))

    def plot(self, ax: "Axes | None" = None, lang: str = "en") -> "Axes":
        """Bars of the largest VIFs."""
        return draw_vif(ax, list(self.vif.index), self.vif.to_numpy(), lang)


def collinearity(X: ArrayLike) -> Collinearity:
    """Rank, condition number, variance inflation factors and exact linear relations of `X`.

    The model is taken to have an intercept, so no result depends on a column's units or origin.

    Parameters
    ----------
    X : array or DataFrame of shape (n, p)
        The predictors. Text and categorical columns become dummies.

    Examples
    --------
    >>> from mixlasso import datasets
    >>> found = collinearity(datasets.simulate_buildings()[["X2", "X3", "X4", "X7"]])
    >>> found.rank, str(found.relations[0])
    (3, 'X2 = X3 + 2 X4')
    """
    design, described = read_predictors(X)
    names = described.names
    basis = factorise(design)
    (rows, columns), rank = design.shape, basis.rank
    inverse = np.linalg.inv(basis.r[:, :rank])
    inflation = (inverse**2).sum(axis=1)
    # How each dependent column is made of the independent ones, without the rounding noise.
    recipes = inverse @ basis.r[:, rank:]
    recipes[np.abs(recipes) <= basis.tolerance * np.sqrt(inflation)[:, None]] = 0
    vif = np.full(columns, np.inf)
    vif[basis.order[:rank]] = np.where(recipes.any(axis=1), np.inf, inflation)
    saturated = rank == rows - 1 and rank < columns
    dependent = [] if saturated else np.argsort(basis.order[rank:]).tolist()
    singular = np.linalg.svd(basis.r, compute_uv=False)
    condition = float(singular[0] / singular[-1]) if rank else np.inf
    return Collinearity(
        n_rows=rows,
        n_columns=columns,
        rank=rank,
        condition_number=condition if rank == columns else np.inf,
        independent_condition_number=condition,
        vif=pd.Series(vif, index=names, name="VIF"),
        relations=tuple(
            _relation(basis, basis.order[rank + k], recipes[:, k], names) for k in dependent
        ),
        saturated=saturated,
    )


def _relation(basis: Basis, dependent: int, recipe: Floats, names: list[str]) -> Relation:
    if not recipe.any():
        return Relation(names[dependent], {}, float(basis.means[dependent]))
    weights = np.zeros(len(names))  # weights @ (x - means) = 0
    weights[basis.order[: basis.rank]] = recipe
    weights[dependent] = -1
    members = np.flatnonzero(weights)
    weights[members] /= basis.lengths[members]
    # A column that is alone on its side is a sum of the others, which reads best.
    sides = [members[weights[members] > 0], members[weights[members] < 0]]
    subject = max((side[0] for side in sides if len(side) == 1), default=members[-1])
    weights /= -weights[subject]
    constant = -float(weights @ basis.means)
    noise = basis.tolerance * float(np.abs(weights) @ np.abs(basis.means))
    terms = {names[j]: float(weights[j]) for j in members if j != subject}
    return Relation(names[subject], terms, constant if abs(constant) > noise else 0.0)
