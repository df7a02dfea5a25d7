"""The checked input of the diagnostics, and the factorisation that they share."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from mixlasso.data.encoding import Encoder
from mixlasso.errors import InputError

RANK_TOLERANCE = 1e-8

Floats = NDArray[np.float64]


def checked_response(y: ArrayLike, least: int) -> Floats:
    """`y` as a finite vector of at least `least` values."""
    try:
        values = np.asarray(y, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"y must hold numbers: {error}") from error
    values = values[:, 0] if values.shape[1:] == (1,) else values
    if values.ndim != 1 or len(values) < least:
        raise InputError(f"y must be a vector of at least {least} values, not {values.shape}.")
    if not np.isfinite(values).all():
        raise InputError("y holds NaN or infinity.")
    return values


def checked_design(X: ArrayLike) -> tuple[Floats, list[str]]:
    """`X` encoded, and the names of its columns."""
    if not isinstance(X, pd.DataFrame):
        if np.ndim(X) != 2:
            raise InputError("X must have two dimensions: rows and columns.")
        X = pd.DataFrame(X, copy=False).add_prefix("x")
    encoder = Encoder()
    design = encoder.fit_transform(X)
    if len(design) < 2 or not design.size:
        raise InputError(f"X must have at least 2 rows and 1 column, not {design.shape}.")
    if not np.isfinite(design).all():
        raise InputError("X holds NaN or infinity.")
    return design, encoder.columns_


@dataclass(frozen=True)
class Basis:
    """A pivoted QR factorisation of the centred, unit-length columns, cut at their rank.

    `order` lists the columns as pivoted: its first `rank` are independent and span the rest.
    """

    q: Floats
    r: Floats
    order: NDArray[np.intp]
    means: Floats
    lengths: Floats
    tolerance: float

    @property
    def rank(self) -> int:
        """The rank of the centred columns."""
        return len(self.r)


def factorise(design: Floats) -> Basis:
    """The `Basis` of a design, which no change of units or origin affects."""
    from scipy.linalg import qr

    means = design.mean(axis=0)
    columns = np.subtract(design, means, order="F")
    columns -= columns.mean(axis=0)  # what rounding left of a large offset
    lengths = np.sqrt(np.einsum("ij,ij->j", columns, columns))
    rounding = 4 * np.finfo(float).eps * np.abs(means) * np.sqrt(len(design))
    varies = lengths > rounding
    columns /= np.where(varies, lengths, np.inf)
    # Far from zero, a column's own digits limit how exactly a relation can hold.
    coarseness = np.linalg.norm(rounding[varies] / lengths[varies])
    tolerance = float(np.clip(coarseness, RANK_TOLERANCE, 1e-4))
    q, r, order = qr(columns, overwrite_a=True, mode="economic", pivoting=True, check_finite=False)
    rank = min(int((np.abs(r.diagonal()) > tolerance).sum()), len(design) - 1)
    return Basis(q[:, :rank], r[:rank], order, means, np.where(varies, lengths, 0.0), tolerance)
