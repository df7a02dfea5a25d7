use pyo3::prelude::*;

#[pymodule]
pub mod linear {
    use mixlasso_core::Error;
    use mixlasso_core::quadratic::{Problem, Solver};
    use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
    use pyo3::prelude::*;

    use crate::runtime::run;

    /// The b that minimises b'Gb/2 - c'b + sum l1_j |b_j|.
    #[pyfunction]
    #[pyo3(signature = (gram, cross, l1, start=None))]
    fn solve_quadratic<'py>(
        py: Python<'py>,
        gram: PyReadonlyArray2<f64>,
        cross: PyReadonlyArray1<f64>,
        l1: PyReadonlyArray1<f64>,
        start: Option<PyReadonlyArray1<f64>>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let problem = Problem::lasso(gram.as_slice()?, cross.as_slice()?, l1.as_slice()?);
        let size = problem.cross.len();
        let mut coef = start.map_or_else(|| vec![0.0; size], |start| start.as_array().to_vec());
        run(py, Some(1), |_| {
            let sizes = [problem.gram.len(), problem.l1.len(), coef.len()];
            Error::require(
                sizes == [size * size, size, size],
                "gram, cross, l1 and start differ in size",
            )?;
            let solved = Solver::new().solve(&problem, &mut coef);
            Error::require(solved, "the problem has no minimum; is gram positive semidefinite?")
        })?;
        Ok(PyArray1::from_vec(py, coef))
    }
}
