"""The Mixture Lasso."""

from .estimator import MixtureLasso

__all__ = ["MixtureLasso"]
