"""Independent tasks (outer folds, subsamples, simulations), run through joblib."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits
from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")


def run_tasks(
    task: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    n_jobs: int | None = None,
    progress: str | None = None,
) -> list[Result]:
    """Apply `task` to every item, in order, on the backend of `joblib.parallel_config`.

    The default is one thread per core, since the Rust loops release the GIL. A task must be
    picklable, carry its own seed, and fit its models with `n_jobs=1`. `progress` labels a bar.
    """
    parallel = Parallel(n_jobs=n_jobs or -1, prefer="threads", return_as="generator")
    with threadpool_limits(1):
        # As an argument, an array would go to one Dask worker alone, and be lost with it.
        results = parallel(delayed(partial(task, item))() for item in items)
        return list(tqdm(results, total=len(items), desc=progress, disable=progress is None))
