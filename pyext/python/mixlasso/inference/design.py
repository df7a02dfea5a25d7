"""The factorisation that the diagnostics share."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import qr

from ..models.inputs import Floats

RANK_TOLERANCE = 1e-8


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
