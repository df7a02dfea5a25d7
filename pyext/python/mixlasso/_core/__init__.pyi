from . import linear as linear
from . import mixture as mixture

__version__: str
