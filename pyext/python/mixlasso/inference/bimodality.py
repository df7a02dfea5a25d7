"""Four measures of whether a variable has more than one mode."""

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mixlasso.errors import InputError
from mixlasso.models.inputs import Floats, read_response
from mixlasso.models.summary import Summary

if TYPE_CHECKING:
    from matplotlib.axes import Axes

UNIFORM_COEFFICIENT = 5 / 9
LOWEST_PEAK = 0.05  # of the highest: lower bumps are single values in a tail
MOST_COMPONENTS = 4
FEWEST_VALUES = 4
_GRID_POINTS = 512
_GRID_BLOCK = 16
_MIXTURE_POINTS = 2_000
_SD_FLOOR = 0.01  # of sd(y), which keeps the likelihood finite on a spike of equal values


@dataclass(frozen=True, eq=False)
class Density:
    """A Gaussian kernel density on a grid, and the positions of its peaks."""

    grid: Floats
    values: Floats
    bandwidth: float
    peaks: Floats


@dataclass(frozen=True, eq=False)
class NormalMixture:
    """A mixture of normals, ordered by mean. A lower `bic` is better."""

    equal_variances: bool
    weights: Floats
    means: Floats
    sds: Floats
    log_likelihood: float
    bic: float

    @property
    def n_components(self) -> int:
        """The number of normals."""
        return len(self.means)


@dataclass(frozen=True, eq=False)
class Bimodality:
    """What `bimodality` found.

    Attributes
    ----------
    density : Density
        The kernel density; `n_peaks` counts its peaks.
    dip, dip_p : float
        Hartigan's dip, and its p-value against one mode.
    coefficient : float
        The bimodality coefficient, from `skewness` and excess `kurtosis`. A uniform has 5/9.
    mixture : NormalMixture
        The best of the `candidates` by BIC.
    """

    name: str
    n: int
    density: Density
    dip: float
    dip_p: float
    skewness: float
    kurtosis: float
    coefficient: float
    mixture: NormalMixture
    candidates: tuple[NormalMixture, ...]

    @property
    def n_peaks(self) -> int:
        """The number of peaks of the kernel density."""
        return len(self.density.peaks)

    def summary(self) -> Summary:
        """The four measures, as text."""

        def listed(values: Floats) -> str:
            return ", ".join(f"{value:.4g}" for value in values)

        mixture = self.mixture
        return Summary(
            f"Modes of {self.name} (n = {self.n})\n"
            f"Density peaks:          {self.n_peaks}, at {listed(self.density.peaks)}\n"
            f"Hartigan's dip:         {self.dip:.4f}, {p_text(self.dip_p)}\n"
            f"Bimodality coefficient: {self.coefficient:.4f} (a uniform has 0.5556)\n"
            f"Best normal mixture:    G = {mixture.n_components}, means {listed(mixture.means)}"
        )

    def plot(self, ax: "Axes | None" = None, lang: str = "en") -> "Axes":
        """The kernel density, with its peaks marked."""
        from mixlasso.plots.diagnostics import draw_density

        curve = self.density
        return draw_density(ax, curve.grid, curve.values, curve.peaks, self.name, lang)


def bimodality(y: ArrayLike) -> Bimodality:
    """Density peaks, Hartigan's dip, the bimodality coefficient and the best normal mixture.

    Parameters
    ----------
    y : array of shape (n,)
        At least four values, not all equal.

    Examples
    --------
    >>> from mixlasso import datasets
    >>> bimodality(datasets.simulate_buildings()["Y1"]).dip_p < 0.001
    True
    """
    values = read_response(y, len(np.atleast_1d(y)))
    if len(values) < FEWEST_VALUES or np.ptp(values) == 0:
        raise InputError(f"y needs at least {FEWEST_VALUES} values, and must not be constant.")
    n = len(values)
    scores = (values - values.mean()) / values.std()
    skewness, kurtosis = float(np.mean(scores**3)), float(np.mean(scores**4) - 3)
    dip, dip_p = dip_test(values)
    candidates = _normal_mixtures(values)
    return Bimodality(
        name=str(y.name) if isinstance(y, pd.Series) and y.name is not None else "y",
        n=n,
        density=kernel_density(values),
        dip=dip,
        dip_p=dip_p,
        skewness=skewness,
        kurtosis=kurtosis,
        coefficient=(skewness**2 + 1) / (kurtosis + 3 * (n - 1) ** 2 / ((n - 2) * (n - 3))),
        mixture=min(candidates, key=lambda mixture: mixture.bic),
        candidates=candidates,
    )


def p_text(p: float) -> str:
    """A p-value for a summary; a tiny one is a bound."""
    return "p < 0.0001" if p < 1e-4 else f"p = {p:.4f}"


def dip_test(values: Floats) -> tuple[float, float]:
    """Hartigan's dip and its p-value, interpolated in the table of uniform samples."""
    import diptest

    with warnings.catch_warnings():
        # Past the table's largest sample size its asymptotic row is used, which is as it should be.
        warnings.filterwarnings("ignore", "Sample size exceeds")
        dip, p = diptest.diptest(values - np.median(values))
    return float(dip), float(p)


def kernel_density(values: Floats, widen: float = 1.0) -> Density:
    """The density at `widen` times Silverman's bandwidth, three bandwidths past the data."""
    sd, iqr = values.std(ddof=1), np.ptp(np.percentile(values, [25, 75]))
    bandwidth = float(widen * 0.9 * (min(sd, iqr / 1.34) or sd or 1.0) * len(values) ** -0.2)
    scaled = (values - values.min()) / bandwidth
    # Pooling values within a hundredth of a bandwidth makes the cost independent of n.
    _, pool, counts = np.unique(np.round(100 * scaled), return_inverse=True, return_counts=True)
    centres = np.bincount(pool, scaled) / counts
    grid = np.linspace(-3, scaled.max() + 3, _GRID_POINTS)
    if grid[1] - grid[0] > 1:  # Far outliers: an even grid would step over the bulk.
        near = np.unique(np.round(centres))[:, None] + np.arange(-4, 4.1, 0.25)
        grid = np.unique(near)
    heights = np.empty(len(grid))
    for first in range(0, len(grid), _GRID_BLOCK):
        points = grid[first : first + _GRID_BLOCK]
        reach = slice(*np.searchsorted(centres, [points[0] - 8, points[-1] + 8]))
        kernel = np.exp(-0.5 * np.subtract.outer(points, centres[reach]) ** 2)
        heights[first : first + _GRID_BLOCK] = kernel @ counts[reach]
    inner = heights[1:-1]
    is_peak = (inner > heights[:-2]) & (inner >= heights[2:]) & (inner >= LOWEST_PEAK * inner.max())
    grid = values.min() + bandwidth * grid
    area = len(values) * bandwidth * np.sqrt(2 * np.pi)
    return Density(grid, heights / area, bandwidth, grid[1:-1][is_peak])


def _normal_mixtures(values: Floats) -> tuple[NormalMixture, ...]:
    """Mixtures of 1 to 4 normals, fitted to evenly spaced quantiles and scored on all values."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    n, mean, sd = len(values), values.mean(), values.std()
    scores = np.sort((values - mean) / sd)[:, None]
    count = min(n, _MIXTURE_POINTS)
    points = scores[((np.arange(count) + 0.5) * n / count).astype(int)]
    found = []
    for size in range(1, min(MOST_COMPONENTS, len(np.unique(points)), max(1, n // 5)) + 1):
        for equal in (True, False)[:size]:
            model = GaussianMixture(
                size,
                covariance_type="tied" if equal else "spherical",
                reg_covar=_SD_FLOOR**2,
                tol=1e-5,
                random_state=0,
            )
            with warnings.catch_warnings():
                # A surplus component creeps along a flat ridge, and BIC rejects it anyway.
                warnings.simplefilter("ignore", ConvergenceWarning)
                model.fit(points if size > 1 else scores)
            # One or two values alone make a spike of high likelihood, not a component.
            if not equal and n * model.weights_.min() < 3:
                continue
            order = model.means_[:, 0].argsort()
            variances = np.broadcast_to(model.covariances_.ravel(), size)
            log_likelihood = float(n * (model.score(scores) - np.log(sd)))
            parameters = 2 * size if equal else 3 * size - 1
            found.append(
                NormalMixture(
                    equal_variances=equal,
                    weights=model.weights_[order],
                    means=mean + sd * model.means_[order, 0],
                    sds=sd * np.sqrt(variances[order]),
                    log_likelihood=log_likelihood,
                    bic=float(-2 * log_likelihood + parameters * np.log(n)),
                )
            )
    return tuple(found)
