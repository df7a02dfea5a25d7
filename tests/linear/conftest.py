import numpy as np
import pytest
from scipy import sparse, special


def _simulate(family="gaussian", rows=80, columns=8, rho=0.5, seed=0):
    rng = np.random.default_rng(seed)
    X = np.sqrt(1 - rho) * rng.normal(size=(rows, columns))
    X += np.sqrt(rho) * rng.normal(size=(rows, 1))
    used = min(columns, 4)
    signal = X[:, :used] @ rng.normal(size=(used, 3))
    X = X * rng.uniform(0.5, 3, columns) + rng.normal(size=columns)
    noisy = signal + rng.gumbel(size=signal.shape)
    classes = noisy.argmax(axis=1)
    classes[:6] = [0, 1, 2, 0, 1, 2]
    y = {"gaussian": noisy[:, 0], "multiresponse": noisy, "multinomial": classes}
    return X, y.get(family, classes % 2)


def _kkt(path, X, y, weights=None, factors=1.0, lower=-np.inf, upper=np.inf, standardize=True):
    """The largest move of a proximal gradient step on the penalised scale, in plain NumPy."""
    X = X.toarray() if sparse.issparse(X) else np.asarray(X, dtype=float)
    shares = np.ones(len(X)) / len(X) if weights is None else weights / weights.sum()
    centred = X - shares @ X
    spread = np.sqrt(shares @ centred**2)
    scale = np.where(standardize & (spread > 1e-12), spread, 1)[:, None]
    Y = np.asarray(y, dtype=float).reshape(len(X), -1)
    if path.family == "multinomial":
        Y = (np.unique(Y) == Y).astype(float)
    factors = np.broadcast_to(factors, X.shape[1])[:, None]
    worst = 0.0
    for alpha, coef, intercept in zip(path.alphas, path.coef, path.intercept, strict=True):
        mean = X @ np.atleast_2d(coef).T + intercept
        if path.family in ("binomial", "multinomial"):
            mean = special.expit(mean) if path.family == "binomial" else special.softmax(mean, 1)
        residual = shares[:, None] * (Y - mean)
        b = np.atleast_2d(coef).T * scale
        z = b + centred.T @ residual / scale - alpha * (1 - path.l1_ratio) * factors * b
        z = np.where((b == 0) & (((z < 0) & (lower == 0)) | ((z > 0) & (upper == 0))), 0, z)
        size = (
            np.linalg.norm(z, axis=1, keepdims=True) if path.family == "multiresponse" else abs(z)
        )
        z = z * np.maximum(1 - alpha * path.l1_ratio * factors / np.maximum(size, 1e-300), 0)
        move = z.clip(lower * scale, upper * scale) - b
        worst = max(worst, abs(move).max(), abs(residual.sum(axis=0)).max())
    return worst


@pytest.fixture(scope="session")
def simulate():
    """Correlated columns on unequal scales, and a response of any family."""
    return _simulate


@pytest.fixture(scope="session")
def kkt():
    """The violation of the KKT conditions along a path."""
    return _kkt
