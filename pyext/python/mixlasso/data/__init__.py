"""Read a table, describe a study, encode a design."""

import lazy_loader

# `mixlasso.datasets` is looked up as an attribute of this package.
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, ["datasets"])
