//! Running the core on behalf of Python.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::LazyLock;
use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::time::Duration;

use mixlasso_core::{Cancel, Error};
use pyo3::exceptions::{PyKeyboardInterrupt, PyRuntimeError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

pyo3::import_exception!(mixlasso.errors, InputError);

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// Jobs under these sizes gain nothing from threads, and end before Ctrl-C is missed.
const TINY: usize = 2_000_000;
const BRIEF: usize = 100_000_000;

static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

thread_local! {
    /// Each Python thread keeps its own pool, so that fits with `n_jobs=1` run side by side.
    /// The number is the process that started it.
    static POOL: RefCell<Option<(u32, Rc<ThreadPool>)>> = const { RefCell::new(None) };
}

/// Runs `work` without the GIL, on a rayon pool of `n_jobs` threads (`None` or -1: every core;
/// -2: all but one). Ctrl-C raises the cancel flag, and a panic becomes a `RuntimeError`.
pub fn run<T: Send>(
    py: Python<'_>,
    n_jobs: Option<isize>,
    work: impl FnOnce(&Cancel) -> mixlasso_core::Result<T> + Send,
) -> PyResult<T> {
    let threads = match n_jobs.unwrap_or(-1) {
        0 => return Err(InputError::new_err("n_jobs must not be 0; None uses every core")),
        count if count < 0 => CORES.saturating_add_signed(count + 1).max(1),
        count => count.unsigned_abs(),
    };
    let cancel = &Cancel::default();
    let outcome = py.detach(|| {
        pool(threads)?.in_place_scope(|scope| {
            let (sender, receiver) = sync_channel(1);
            scope.spawn(move |_| {
                let _ = sender.send(catch_unwind(AssertUnwindSafe(|| work(cancel))));
            });
            loop {
                match receiver.recv_timeout(SIGNAL_INTERVAL) {
                    Ok(outcome) => return Ok(outcome),
                    Err(RecvTimeoutError::Timeout) => {
                        Python::attach(|py| py.check_signals()).inspect_err(|_| cancel.cancel())?;
                    }
                    Err(error) => return Err(PyRuntimeError::new_err(error.to_string())),
                }
            }
        })
    })?;
    translate(outcome)
}

/// Like [`run`], but a job of so few multiply-adds (`size`) that it needs neither threads nor
/// Ctrl-C stays on the calling thread: on busy cores a hand-over would take longer than the job.
pub fn run_sized<T: Send>(
    py: Python<'_>,
    n_jobs: Option<isize>,
    size: usize,
    work: impl FnOnce(&Cancel) -> mixlasso_core::Result<T> + Send,
) -> PyResult<T> {
    let limit = match n_jobs {
        Some(0) => 0,
        Some(1) => BRIEF,
        _ => TINY,
    };
    if size >= limit {
        return run(py, n_jobs, work);
    }
    if rayon::current_thread_index().is_none() {
        // This makes the calling thread, for good, the only worker behind its parallel iterators.
        let pool = ThreadPoolBuilder::new().num_threads(1).use_current_thread().build();
        std::mem::forget(pool.map_err(|error| PyRuntimeError::new_err(error.to_string()))?);
    }
    translate(py.detach(|| catch_unwind(AssertUnwindSafe(|| work(&Cancel::default())))))
}

fn translate<T>(outcome: std::thread::Result<mixlasso_core::Result<T>>) -> PyResult<T> {
    let outcome = outcome.map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("unknown cause");
        PyRuntimeError::new_err(format!("internal error in mixlasso, please report it: {text}"))
    })?;
    outcome.map_err(to_python)
}

pub fn to_python(error: Error) -> PyErr {
    match error {
        Error::Input(message) => InputError::new_err(message),
        Error::Cancelled => PyKeyboardInterrupt::new_err(()),
    }
}

fn pool(threads: usize) -> PyResult<Rc<ThreadPool>> {
    POOL.with_borrow_mut(|slot| {
        let process = std::process::id();
        // A forked child has none of its parent's threads, so it can neither use nor stop them.
        std::mem::forget(slot.take_if(|(owner, _)| *owner != process));
        if let Some((_, pool)) = slot.as_ref().filter(|(_, p)| p.current_num_threads() == threads) {
            return Ok(pool.clone());
        }
        let pool = ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = Rc::new(pool.map_err(|error| PyRuntimeError::new_err(error.to_string()))?);
        *slot = Some((process, pool.clone()));
        Ok(pool)
    })
}
