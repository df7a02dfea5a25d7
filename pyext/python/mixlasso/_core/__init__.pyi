from . import linear as linear
from . import mixture as mixture

__version__: str

__all__ = ["__version__", "linear", "mixture"]
