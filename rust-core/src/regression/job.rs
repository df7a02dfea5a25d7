//! The routes from data to fitted paths, and the way back to original units.

use rayon::prelude::*;

use super::data::Shifts;
use super::design::{self, Block};
use super::gram_loss::GramLoss;
use super::loss::{Loss, Smooth};
use super::moments::Moments;
use super::row_loss::RowLoss;
use super::walk::{Solution, Walk};
use super::{Data, Family, Fit, Fits, Path, Settings, Split, kernel};
use crate::{Cancel, Result};

/// On a shorter path, a second walk would fit most penalties anyway, to bridge its gaps.
const SHARED_PATH: usize = 32;

pub struct Job<'a> {
    pub data: Data<'a>,
    pub settings: &'a Settings<'a>,
    pub splits: &'a [Split<'a>],
    pub shifts: &'a Shifts,
    pub cancel: &'a Cancel,
}

impl<'a> Job<'a> {
    /// Least squares on tall data, after one pass over the rows.
    pub fn by_moments(&self) -> Result<Fits> {
        let (columns, outputs) = (self.data.x.shape().1 + 1, self.data.y.ncols());
        let moments = Moments::new(self.data, self.shifts, self.splits, self.cancel)?;
        let fit_fold = |fold, alphas: &[f64]| {
            let (train, test) = moments.of_fold(fold)?;
            let mut walk = self.start(GramLoss::new(&train, outputs))?;
            let solutions = walk.solve(alphas)?;
            let test_loss = Some(losses(GramLoss::new(&test, outputs), &solutions, columns));
            Ok(Fit { test_loss, ..self.finish(walk, &solutions)? })
        };
        let fit_whole = |mut walk: Walk<_>, alphas: &[f64]| {
            walk.solve(alphas).and_then(|path| self.finish(walk, &path))
        };
        let walk = self.start(GramLoss::new(&moments.total, outputs))?;
        side_by_side(walk, fit_whole, self.splits.len(), fit_fold)
    }

    /// Any family and any data, on one copy of the rows.
    pub fn by_rows(&self) -> Result<Fits> {
        let blocks = design::blocks(&self.data, self.shifts);
        let fit_fold = |fold: usize, alphas: &[f64]| {
            let mut weights = vec![0.0; self.data.weights.len()];
            self.splits[fold].train.iter().for_each(|&i| weights[i] += self.data.weights[i]);
            self.fit_rows(self.start_rows(&blocks, &weights)?, &weights, alphas)
        };
        let fit_whole = |walk, alphas: &[f64]| self.fit_rows(walk, self.data.weights, alphas);
        let walk = self.start_rows(&blocks, self.data.weights)?;
        side_by_side(walk, fit_whole, self.splits.len(), fit_fold)
    }

    fn start_rows<'b>(
        &self,
        blocks: &'b [Block],
        weights: &[f64],
    ) -> Result<Walk<'a, RowLoss<'b>>> {
        self.start(RowLoss::new(blocks, self.data.x.shape().1 + 1, self.settings.family, weights))
    }

    fn fit_rows(&self, mut walk: Walk<RowLoss>, weights: &[f64], alphas: &[f64]) -> Result<Fit> {
        let Self { data, settings, shifts, cancel, .. } = *self;
        let ((rows, columns), dense) = (data.x.shape(), data.x.is_dense());
        // An eigendecomposition costs about as much as rows / 10 passes, and Ctrl-C cannot stop it.
        let by_kernel = settings.l1_ratio == 0.0
            && dense
            && columns > rows
            && rows <= (100 * alphas.len()).min(2000);
        // Without folds, two threads share out the penalties, unless they can share out the rows
        // or one factor serves the whole path.
        let one_factor =
            settings.family == Family::Gaussian && data.y.ncols() == 1 && settings.l1_ratio == 1.0;
        let in_turns = self.splits.is_empty()
            && alphas.len() >= SHARED_PATH
            && !data.x.is_tall()
            && !(dense && one_factor);
        let solutions = match by_kernel.then(|| walk.scaling.ridge_scales()).flatten() {
            Some(scales) => {
                let data = Data { weights, ..data };
                kernel::ridge_path(data, shifts, &scales, settings, alphas, cancel)?
            }
            None if in_turns => walk.solve_in_turns(alphas)?,
            None => walk.solve(alphas)?,
        };
        self.finish(walk, &solutions)
    }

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
