import numpy as np
from numpy.typing import NDArray

def solve_quadratic(
    gram: NDArray[np.float64],
    cross: NDArray[np.float64],
    l1: NDArray[np.float64],
    start: NDArray[np.float64] | None = None,
) -> NDArray[np.float64]: ...
