//! Python bindings: arrays in, GIL released, typed errors out.

mod linear;
mod mixture;
mod runtime;

use pyo3::prelude::*;

#[pymodule]
mod _core {
    #[pymodule_export]
    #[expect(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    use crate::{linear::linear, mixture::mixture};
}
