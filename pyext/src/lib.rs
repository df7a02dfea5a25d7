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
    use pyo3::prelude::*;

    /// Python finds an extension's submodules only in `sys.modules`.
    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        let modules = module.py().import("sys")?.getattr("modules")?;
        for name in ["linear", "mixture"] {
            modules.set_item(format!("{}.{name}", module.name()?), module.getattr(name)?)?;
        }
        Ok(())
    }
}
