//! Elastic-net paths and their cross-validation, for every family, dense or sparse.
//!
//! [`walk`] goes down the penalties and calls [`newton`] at each, which takes its steps by the
//! exact quadratic solver or by conjugate gradients. They see the data only as a [`loss::Loss`]:
//! moments for tall least squares, else the rows. A fold is the same data under other weights.
//! On sparse data, [`sweeps`] first brings several penalties close to their solutions.

mod conjugate_step;
mod data;
mod design;
mod exact_step;
mod family;
mod gram_loss;
mod group_sizes;
mod group_step;
mod groups;
mod hessian;
mod job;
mod kernel;
mod lanes;
mod loss;
mod moments;
mod newton;
mod part;
mod row_loss;
mod scaling;
mod selection;
mod sparse;
mod sweep_rows;
mod sweeps;
#[cfg(test)]
mod tests;
mod tiles;
mod walk;

use crate::{Cancel, Error, Result};
use data::Shifts;
pub use data::{Data, Matrix, Sparse, Split};
pub use family::Family;
use job::Job;
pub use moments::{Scatter, training_scatters};

#[derive(Debug, Clone, Copy)]
pub enum Grid<'a> {
    /// Descending and non-negative.
    Given(&'a [f64]),
    /// Evenly spaced in logs, from the largest useful penalty down to `ratio` times it.
    Automatic { count: usize, ratio: f64 },
}

impl Grid<'_> {
    pub fn count(&self) -> usize {
        match *self {
            Self::Given(alphas) => alphas.len(),
            Self::Automatic { count, .. } => count,
        }
    }
}

/// The objective is the weighted mean loss plus
/// alpha sum_j factor_j (l1_ratio |b_j| + (1 - l1_ratio) b_j^2 / 2).
#[derive(Debug, Clone, Copy)]
pub struct Settings<'a> {
    pub family: Family,
    pub grid: Grid<'a>,
    pub l1_ratio: f64,
    /// One per column: zero leaves it unpenalised, infinity leaves it out.
    pub factors: &'a [f64],
    /// One per column, in original units, with zero between them.
    pub lower: &'a [f64],
    pub upper: &'a [f64],
    /// Penalise coefficients times their column's standard deviation in the training rows.
    pub standardize: bool,
    pub intercept: bool,
    /// Also refit each penalty's support without penalty.
    pub relax: bool,
    /// The KKT violation allowed, as a share of the largest useful penalty.
    pub tolerance: f64,
}

/// Coefficients along a path, in original units.
#[derive(Debug, Clone)]
pub struct Path {
    /// The columns that are ever non-zero, ascending.
    pub columns: Vec<usize>,
    /// By penalty, output and entry of `columns`.
    pub coef: Vec<f64>,
    /// By penalty and output.
    pub intercept: Vec<f64>,
    /// The weighted mean loss on the training rows.
    pub loss: Vec<f64>,
    pub converged: Vec<bool>,
}

/// Everything fitted to one set of training rows.
#[derive(Debug, Clone)]
pub struct Fit {
    pub path: Path,
    pub relaxed: Option<Path>,
    pub null_loss: f64,
    /// Each column's standard deviation.
    pub spreads: Vec<f64>,
    /// The weighted mean loss on the test rows, where their moments gave it for free.
    pub test_loss: Option<Vec<f64>>,
}

#[derive(Debug, Clone)]
pub struct Fits {
    pub alphas: Vec<f64>,
    pub whole: Fit,
    pub folds: Vec<Fit>,
}

/// Fits the path to all rows and to each split's training rows, on the same penalties.
pub fn fit(data: Data, settings: &Settings, splits: &[Split], cancel: &Cancel) -> Result<Fits> {
    data.check(splits)?;
    let columns = data.x.shape().1;
    let lengths = [settings.factors.len(), settings.lower.len(), settings.upper.len()];
    Error::require(lengths == [columns; 3], "penalty factors and bounds need a value per column")?;
    let gaussian = settings.family == Family::Gaussian;
    let shifts = &Shifts::new(&data, settings.intercept, settings.intercept && gaussian);
    let job = Job { data, settings, splits, shifts, cancel };
    // All products of columns cost as much as columns / 30 passes over the rows.
    let few_columns = data.x.is_tall() && columns <= 500 + 30 * settings.grid.count();
    if gaussian && few_columns { job.by_moments() } else { job.by_rows() }
}
