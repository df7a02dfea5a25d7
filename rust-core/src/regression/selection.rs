//! The working set: which columns a batch of fits may use, and whether any other was needed.

use rayon::prelude::*;

use super::groups::largest;
use super::loss::Loss;
use super::scaling::{Scaling, is_unpenalised};

#[derive(Clone)]
pub struct Selection {
    /// Ascending, and led by the intercept.
    pub columns: Vec<usize>,
    /// Each selected column's place in `columns`.
    slots: Vec<usize>,
    /// The l1 strength at which each column would enter, as of the last check.
    pub scores: Vec<f64>,
}

/// A fit's l1 strength, and the violation that it may leave.
pub struct Checkpoint {
    pub strength: f64,
    pub tolerance: f64,
}

impl Selection {
    /// None of `total` columns.
    pub fn new(total: usize) -> Self {
        Self { columns: Vec::new(), slots: vec![0; total], scores: Vec::new() }
    }

    pub fn total(&self) -> usize {
        self.slots.len()
    }

    pub fn is_complete(&self) -> bool {
        self.columns.len() == self.total()
    }

    #[inline]
    pub fn slot(&self, j: usize) -> Option<usize> {
        Some(self.slots[j]).filter(|&slot| self.columns.get(slot) == Some(&j))
    }

    /// Selects `columns`, the intercept and the columns of the variables `kept`, and renumbers those.
    pub fn set(&mut self, mut columns: Vec<usize>, kept: &mut [usize], outputs: usize) {
        columns.push(0);
        columns.extend(kept.iter().map(|variable| self.columns[variable / outputs]));
        columns.sort_unstable();
        columns.dedup();
        columns.iter().enumerate().for_each(|(slot, &j)| self.slots[j] = slot);
        for variable in kept {
            *variable =
                self.slots[self.columns[*variable / outputs]] * outputs + *variable % outputs;
        }
        self.columns = columns;
    }

    /// `columns` with the likeliest to join a model of `support` columns within a batch, or all if
    /// few would be left.
    pub fn widen(&self, mut columns: Vec<usize>, support: usize, scaling: &Scaling) -> Vec<usize> {
        let total = self.total();
        let spare = 64 + support / 2 + total / 64;
        if 4 * (columns.len() + spare) > 3 * total {
            return (0..total).collect();
        }
        let mut candidates: Vec<(f64, usize)> = self.scores.iter().copied().zip(0..).collect();
        columns.iter().for_each(|&j| candidates[j].0 = -1.0);
        columns.extend(largest(candidates, spare));
        columns.extend((0..total).filter(|&j| is_unpenalised(&scaling.terms[j])));
        columns
    }

    /// Scores every column at the loss's checkpoints, and finds the first at which one was wrongly
    /// left out. Groups have `width` variables.
    pub fn check(
        &mut self,
        loss: &impl Loss,
        scaling: &Scaling,
        width: usize,
        checkpoints: &[Checkpoint],
    ) -> Option<usize> {
        let (outputs, last) = (loss.outputs(), checkpoints.len() - 1);
        let bound = checkpoints[last].strength / (width as f64).sqrt();
        let mut scores = std::mem::take(&mut self.scores);
        let chunk = scores.len().div_ceil(4).clamp(32, 4096);
        let check_chunk = |(index, scores): (usize, &mut [f64])| {
            let columns: Vec<usize> = (index * chunk..).take(scores.len()).collect();
            let gradients = loss.gradients(&columns);
            let by_column = gradients.chunks_exact(checkpoints.len() * outputs);
            let mut failure = usize::MAX;
            for ((j, gradients), out) in columns.into_iter().zip(by_column).zip(scores) {
                let l1 = scaling.terms[j].l1;
                *out = scaling.score(j, &gradients[last * outputs..], width);
                // Most columns are too far from entering to need a look at every checkpoint.
                if gradients.iter().all(|g| g.abs() < l1 * bound) || self.slot(j).is_some() {
                    continue;
                }
                for (step, gradient) in gradients.chunks(outputs).enumerate() {
                    let Checkpoint { strength, tolerance } = checkpoints[step];
                    let score = scaling.score(j, gradient, width);
                    if (score - strength) * l1 * scaling.units[j] > tolerance {
                        failure = failure.min(step);
                        // A violator outranks every column that is merely close.
                        *out = out.max(score + checkpoints[0].strength);
                    }
                }
            }
            failure
        };
        let failure = scores.par_chunks_mut(chunk).enumerate().map(check_chunk).min();
        self.scores = scores;
        failure.filter(|&step| step <= last)
    }
}
