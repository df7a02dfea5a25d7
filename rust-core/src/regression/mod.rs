//! Elastic-net paths and their cross-validation, for every family, dense or sparse.
//!
//! [`walk`] goes down the penalties and calls [`newton`] at each, which takes its steps by the
//! exact quadratic solver or by conjugate gradients. They see the data only as a [`loss::Loss`]:
//! moments for tall least squares, else the rows. A fold is the same data under other weights.

mod conjugate_step;
mod data;
mod design;
mod exact_step;
mod family;
mod gram_loss;
mod group_step;
mod groups;
mod kernel;
mod loss;
mod memory;
mod moments;
mod newton;
mod row_loss;
mod scaling;
mod sparse;
#[cfg(test)]
mod tests;
mod tiles;
mod walk;

use rayon::prelude::*;

use crate::{Cancel, Error, Result};
use data::Shifts;
pub use data::{Data, Matrix, Sparse, Split};
pub use family::Family;
use gram_loss::GramLoss;
use loss::Loss;
use moments::Moments;
pub use moments::{Scatter, training_scatters};
use row_loss::RowLoss;
use walk::{Solution, Walk};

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
    let ((rows, columns), outputs) = (data.x.shape(), data.y.ncols());
    let lengths = [settings.factors.len(), settings.lower.len(), settings.upper.len()];
    Error::require(lengths == [columns; 3], "penalty factors and bounds need a value per column")?;
    let gaussian = settings.family == Family::Gaussian;
    let shifts = Shifts::new(&data, settings.intercept, settings.intercept && gaussian);
    let job = Job { settings, shifts: &shifts, cancel };
    let penalties = settings.grid.count();
    // All products of columns cost as much as columns / 30 passes over the rows.
    let tall = columns <= rows.max(64) && columns <= 500 + 30 * penalties;
    let dense = matches!(data.x, Matrix::Dense(_));
    if gaussian && tall && dense {
        let moments = Moments::new(data, &shifts, splits, cancel)?;
        let fit_fold = |fold, alphas: &[f64]| {
            let (train, test) = moments.of_fold(fold)?;
            let mut walk = job.start(GramLoss::new(&train, outputs))?;
            let solutions = walk.solve(alphas)?;
            let test_loss = Some(losses(GramLoss::new(&test, outputs), &solutions, columns + 1));
            Ok(Fit { test_loss, ..job.finish(walk, &solutions)? })
        };
        let walk = job.start(GramLoss::new(&moments.total, outputs))?;
        let fit_whole = |mut walk: Walk<_>, alphas: &[f64]| {
            walk.solve(alphas).and_then(|path| job.finish(walk, &path))
        };
        return side_by_side(walk, fit_whole, splits.len(), fit_fold);
    }
    let blocks = design::blocks(&data, &shifts);
    let start =
        |weights: &[f64]| job.start(RowLoss::new(&blocks, columns + 1, settings.family, weights));
    // An eigendecomposition costs about as much as rows / 10 passes, and Ctrl-C cannot stop it.
    let wide_ridge =
        settings.l1_ratio == 0.0 && dense && columns > rows && rows <= (100 * penalties).min(2000);
    let fit_rows = |mut walk: Walk<_>, weights: &[f64], alphas: &[f64]| {
        let solutions = match wide_ridge.then(|| walk.scaling.ridge_scales()).flatten() {
            Some(scales) => kernel::ridge_path(
                Data { weights, ..data },
                &shifts,
                &scales,
                settings,
                alphas,
                cancel,
            )?,
            None => walk.solve(alphas)?,
        };
        job.finish(walk, &solutions)
    };
    let fit_fold = |fold: usize, alphas: &[f64]| {
        let mut weights = vec![0.0; rows];
        splits[fold].train.iter().for_each(|&i| weights[i] += data.weights[i]);
        fit_rows(start(&weights)?, &weights, alphas)
    };
    side_by_side(
        start(data.weights)?,
        |walk, alphas| fit_rows(walk, data.weights, alphas),
        splits.len(),
        fit_fold,
    )
}

/// Takes the penalties from the walk on all rows, then finishes it while the folds are fitted.
fn side_by_side<'a, L: Loss>(
    walk: Walk<'a, L>,
    fit_whole: impl FnOnce(Walk<'a, L>, &[f64]) -> Result<Fit> + Send,
    folds: usize,
    fit_fold: impl Fn(usize, &[f64]) -> Result<Fit> + Sync,
) -> Result<Fits> {
    let alphas = walk.grid();
    let each_fold = (0..folds).into_par_iter().with_max_len(1).map(|fold| fit_fold(fold, &alphas));
    let (whole, folds) =
        rayon::join(|| fit_whole(walk, &alphas), || each_fold.collect::<Result<_>>());
    Ok(Fits { whole: whole?, folds: folds?, alphas })
}

/// The loss of each solution.
fn losses(mut loss: GramLoss, solutions: &[Solution], columns: usize) -> Vec<f64> {
    let [mut coef, mut gradient] = [(); 2].map(|()| vec![0.0; columns * loss.outputs()]);
    let of_solution = |solution: &Solution| {
        coef.fill(0.0);
        solution.entries.iter().for_each(|&(index, value)| coef[index] = value);
        loss.evaluate(&coef, &mut gradient)
    };
    solutions.iter().map(of_solution).collect()
}

struct Job<'a> {
    settings: &'a Settings<'a>,
    shifts: &'a Shifts,
    cancel: &'a Cancel,
}

impl<'a> Job<'a> {
    fn start<L: Loss>(&self, loss: L) -> Result<Walk<'a, L>> {
        Walk::new(loss, self.settings, self.cancel)
    }

    fn finish(&self, mut walk: Walk<impl Loss>, solutions: &[Solution]) -> Result<Fit> {
        let relaxed = self.settings.relax.then(|| walk.relax(solutions)).transpose()?;
        Ok(Fit {
            path: self.unshift(solutions),
            relaxed: relaxed.map(|refits| self.unshift(&refits)),
            null_loss: walk.null_loss,
            spreads: walk.scaling.spreads,
            test_loss: None,
        })
    }

    fn unshift(&self, solutions: &[Solution]) -> Path {
        let outputs = self.shifts.y.len();
        let mut used = vec![false; (self.shifts.x.len() + 1) * outputs];
        solutions
            .iter()
            .flat_map(|solution| &solution.entries)
            .for_each(|entry| used[entry.0] = true);
        let is_used = |j: &usize| used[(j + 1) * outputs..][..outputs].contains(&true);
        let columns: Vec<usize> = (0..self.shifts.x.len()).filter(is_used).collect();
        let mut coef = vec![0.0; solutions.len() * outputs * columns.len()];
        let mut intercept = self.shifts.y.repeat(solutions.len());
        for (step, (solution, intercept)) in
            solutions.iter().zip(intercept.chunks_mut(outputs)).enumerate()
        {
            let mut position = 0;
            for &(index, value) in &solution.entries {
                if index < outputs {
                    intercept[index] += value;
                    continue;
                }
                while (columns[position] + 2) * outputs <= index {
                    position += 1;
                }
                let k = index - (columns[position] + 1) * outputs;
                coef[(step * outputs + k) * columns.len() + position] = value;
                intercept[k] -= value * self.shifts.x[columns[position]];
            }
            if self.settings.family == Family::Multinomial {
                let mean = intercept.iter().sum::<f64>() / outputs as f64;
                intercept.iter_mut().for_each(|value| *value -= mean);
            }
        }
        let loss = solutions.iter().map(|solution| solution.loss).collect();
        let converged = solutions.iter().map(|solution| solution.converged).collect();
        Path { columns, coef, intercept, loss, converged }
    }
}
