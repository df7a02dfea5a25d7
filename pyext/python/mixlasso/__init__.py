"""Regression on collinear data whose response falls into regimes."""

import lazy_loader

# Names load on first use, from `__init__.pyi`, so the command line starts at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
