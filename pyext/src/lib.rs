//! Python bindings: arrays in, GIL released, typed errors out.

mod linear;
mod mixture;
mod runtime;

use pyo3::prelude::*;

#[pymodule]
mod _core {
    #[pymodule_export]
    use crate::{linear::linear, mixture::mixture};
}
