//! Any family's loss, computed from the rows.

use faer::Mat;
use rayon::prelude::*;

use super::data::is_tall_sparse;
use super::design::Block;
use super::group_sizes::Whitened;
use super::loss::{Layout, Loss, Smooth};
use super::part::{Part, sum_parts};
use super::sweep_rows::SparseRows;
use super::{Family, hessian};
use crate::memory::Aligned;
use crate::simd;

/// Beyond this many rows for each response, factoring a matrix of rows by rows costs too much.
const FEW_ROWS: usize = 64;

#[derive(Clone)]
pub struct RowLoss<'a> {
    family: Family,
    outputs: usize,
    parts: Vec<Part<'a>>,
    /// Each column's mean and mean square, and the number of its stored values.
    moments: Vec<[f64; 2]>,
    entries: Vec<usize>,
    selected: Vec<usize>,
    prepared: Layout,
}

impl<'a> RowLoss<'a> {
    /// `columns` counts the intercept.
    pub fn new(blocks: &'a [Block], columns: usize, family: Family, weights: &[f64]) -> Self {
        let (total, outputs) = (simd::sum(weights), blocks[0].outputs());
        let parts: Vec<_> = blocks.iter().map(|block| Part::new(block, weights, total)).collect();
        let moments =
            |j| sum_moments(parts.iter().map(|part| part.block.moments(j, &part.weights)));
        let entries = |j| blocks.iter().map(|block| block.values(j).len()).sum();
        Self {
            moments: (0..columns).into_par_iter().with_min_len(64).map(moments).collect(),
            entries: (0..columns).map(entries).collect(),
            selected: Vec::new(),
            prepared: Layout::default(),
            family,
            outputs,
            parts,
        }
    }

    /// The number of values that the variables' columns store.
    fn stored(&self, variables: &[usize]) -> f64 {
        variables.iter().map(|v| self.entries[self.selected[v / self.outputs]] as f64).sum()
    }

    /// The (column, output) of each variable.
    fn pairs(&self, variables: &[usize]) -> Vec<(usize, usize)> {
        variables.iter().map(|v| (self.selected[v / self.outputs], v % self.outputs)).collect()
    }
}

fn sum_moments(shares: impl Iterator<Item = [f64; 2]>) -> [f64; 2] {
    shares.fold([0.0; 2], |total, share| [total[0] + share[0], total[1] + share[1]])
}

impl Loss for RowLoss<'_> {
    const SCREENS: bool = true;

    fn family(&self) -> Family {
        self.family
    }

    fn is_cheap(&self) -> bool {
        self.entries[0] * self.entries.len() * self.outputs <= 10_000 && self.entries[0] <= 256
    }

    fn column_moments(&self) -> Vec<[f64; 2]> {
        self.moments.clone()
    }

    fn response_means(&self) -> Vec<f64> {
        let share =
            |part: &Part, k| simd::dot(&part.block.y[k * part.block.height..], &part.weights);
        (0..self.outputs).map(|k| self.parts.iter().map(|part| share(part, k)).sum()).collect()
    }

    fn select(&mut self, columns: &[usize]) {
        columns.clone_into(&mut self.selected);
    }

    fn sparse_rows(&self) -> Option<Vec<SparseRows<'_>>> {
        if self.outputs > 1
            || self.parts[0].block.is_dense()
            || self.is_cheap()
            || is_tall_sparse(self.entries.len() - 1, self.entries[1..].iter().sum())
        {
            return None;
        }
        let parts = self.parts.iter().map(|Part { block, weights, .. }| {
            Some(SparseRows { x: block.sparse()?, y: &block.y, weights, count: block.rows.len() })
        });
        parts.collect()
    }

    fn whitened(&self, intercept: bool, coefficients: usize) -> Option<Whitened> {
        let [Part { block, weights, .. }] = &self.parts[..] else { return None };
        let height = block.height;
        if !block.is_dense() || height > coefficients.min(FEW_ROWS * self.outputs) {
            return None;
        }
        let roots: Vec<f64> = weights.iter().map(|weight| weight.sqrt()).collect();
        let (mut x, mut y) = (Aligned::zeros(self.selected.len() * height), block.y.clone());
        for (&j, column) in self.selected.iter().zip(x.chunks_mut(height)) {
            column.copy_from_slice(block.values(j));
        }
        let whiten = |column: &mut [f64]| {
            let mean = if intercept { simd::dot(column, weights) } else { 0.0 };
            column.iter_mut().zip(&roots).for_each(|(value, root)| *value = (*value - mean) * root);
            mean
        };
        let means = x.chunks_mut(height).chain(y.chunks_mut(height)).map(whiten).collect();
        Some(Whitened { x, y, height, means })
    }

    fn checkpoint(&mut self, index: usize) {
        for part in &mut self.parts {
            part.checkpoints.truncate(index * part.residuals.len());
            part.checkpoints.extend_from_slice(&part.residuals);
        }
    }

    fn gradients(&self, columns: &[usize]) -> Vec<f64> {
        let share = |part: &Part| {
            let mut table = vec![0.0; columns.len() * (part.checkpoints.len() / part.block.height)];
            part.block.correlate(columns, &part.checkpoints, &mut table);
            table
        };
        let mut total = share(&self.parts[0]);
        self.parts[1..].iter().for_each(|part| simd::axpy(1.0, &share(part), &mut total));
        total
    }
}

impl Smooth for RowLoss<'_> {
    fn is_quadratic(&self) -> bool {
        self.family == Family::Gaussian
    }

    fn outputs(&self) -> usize {
        self.outputs
    }

    fn evaluate(&mut self, coef: &[f64], gradient: &mut [f64]) -> f64 {
        let visit = |part: &mut Part| {
            let Part { block, weights, means, residuals, scratch, sums, .. } = part;
            block.combine(&self.selected, coef, means);
            let loss = self.family.evaluate(&block.y, weights, means, residuals, scratch);
            block.correlate(&self.selected, residuals, sums);
            sums.push(loss);
        };
        sum_parts(&mut self.parts, visit, gradient);
        self.parts.iter().map(|part| part.sums[gradient.len()]).sum()
    }

    fn freeze(&mut self) {
        if self.family != Family::Gaussian {
            self.parts.iter_mut().for_each(|part| part.frozen_means.copy_from_slice(&part.means));
        }
    }

    fn prepare(&mut self, variables: &[usize]) -> Vec<[f64; 2]> {
        self.prepared = Layout::new(variables, self.outputs, |slot| self.selected[slot]);
        let pairs = self.pairs(variables);
        if self.family == Family::Gaussian {
            return pairs.iter().map(|&(j, _)| self.moments[j]).collect();
        }
        let of_part = |part: &Part| {
            let weights = part.map_frozen(|weight, mean| weight * self.family.variance(mean));
            pairs
                .iter()
                .map(|&(j, k)| part.block.moments(j, &weights[k * part.block.height..]))
                .collect()
        };
        let shares: Vec<Vec<_>> = self.parts.par_iter().map(of_part).collect();
        (0..pairs.len())
            .map(|position| sum_moments(shares.iter().map(|share| share[position])))
            .collect()
    }

    fn multiply(&mut self, vector: &[f64], out: &mut [f64]) {
        self.prepared.apply(vector, out, |columns, table, product| {
            let visit = |part: &mut Part| {
                let Part { block, weights, frozen_means, changes, scratch, sums, .. } = part;
                block.combine(columns, table, changes);
                self.family.curve(weights, frozen_means, changes, scratch);
                block.correlate(columns, changes, sums);
            };
            sum_parts(&mut self.parts, visit, product);
        });
    }

    fn hessian(&mut self, variables: &[usize], first: usize) -> Mat<f64> {
        let (pairs, entries) = (self.pairs(variables), self.stored(variables));
        hessian::columns(&mut self.parts, self.family, &pairs, first, entries)
    }

    fn costs(&self, variables: &[usize]) -> [f64; 2] {
        hessian::costs(&self.parts, variables.len() as f64, self.stored(variables))
    }
}
