//! Any family's loss, computed from the rows.

use std::ops::Range;

use faer::{Mat, MatMut, MatRef};
use rayon::prelude::*;

use super::Family;
use super::design::Block;
use super::loss::Loss;
use super::moments::{add_gram, sum_symmetric};
use crate::simd;

/// Under this many multiply-adds, waking another thread costs more than it saves.
const PARALLEL_WORK: usize = 100_000;
/// A sparse multiply-add takes about as long as this many dense ones.
const SPARSE_COST: f64 = 4.0;
/// A matrix product does this many multiply-adds in the time of one in a dot product.
const PRODUCT_SPEED: f64 = 3.0;

/// One fit's state on one block. Arrays hold one output after another.
struct Part<'a> {
    block: &'a Block,
    /// They sum to one over all parts; a held-out row has none.
    weights: Vec<f64>,
    means: Vec<f64>,
    frozen_means: Vec<f64>,
    residuals: Vec<f64>,
    changes: Vec<f64>,
    scratch: Vec<f64>,
    /// Past residuals, with a row per checkpoint and output.
    checkpoints: Mat<f64>,
    /// This part's share of the sums being computed.
    sums: Vec<f64>,
}

/// For each output, the columns with a non-zero coefficient.
type Terms = Vec<Vec<(usize, f64)>>;

impl Part<'_> {
    fn combine(block: &Block, terms: &Terms, out: &mut [f64]) {
        terms
            .iter()
            .zip(out.chunks_mut(block.rows.len()))
            .for_each(|(terms, out)| block.combine(terms, out));
    }

    /// Writes the product of each (column, output) with that output's vector.
    fn correlate(block: &Block, pairs: &[(usize, usize)], vectors: &[f64], out: &mut Vec<f64>) {
        let rows = block.rows.len();
        out.resize(pairs.len(), 0.0);
        simd::vectorized(
            #[inline(always)]
            || {
                for (out, &(j, k)) in out.iter_mut().zip(pairs) {
                    *out = block.column(j).dot(&vectors[k * rows..][..rows]);
                }
            },
        );
    }

    /// Adds `factor` Z'Z, where Z's column for (j, k) is column j times output k's `scales`.
    fn add_scaled_gram(
        &self,
        pairs: &[(usize, usize)],
        scales: &[f64],
        factor: f64,
        z: &mut Vec<f64>,
        out: MatMut<f64>,
    ) {
        let rows = self.weights.len();
        z.clear();
        simd::vectorized(
            #[inline(always)]
            || {
                for &(j, k) in pairs {
                    z.extend(
                        self.block
                            .values(j)
                            .iter()
                            .zip(&scales[k * rows..])
                            .map(|(x, scale)| x * scale),
                    );
                }
            },
        );
        add_gram(out, MatRef::from_column_major_slice(z, rows, pairs.len()), factor);
    }

    /// `value(weight, frozen mean)` for every row and output.
    fn map_frozen(&self, value: impl Fn(f64, f64) -> f64) -> Vec<f64> {
        let mut out = self.frozen_means.clone();
        simd::vectorized(
            #[inline(always)]
            || {
                for means in out.chunks_mut(self.weights.len()) {
                    means
                        .iter_mut()
                        .zip(&self.weights)
                        .for_each(|(mean, &weight)| *mean = value(weight, *mean));
                }
            },
        );
        out
    }
}

pub struct RowLoss<'a> {
    family: Family,
    outputs: usize,
    columns: usize,
    parts: Vec<Part<'a>>,
    /// The (column, output) of every selected variable.
    pairs: Vec<(usize, usize)>,
    /// Those of the variables last prepared.
    prepared: Vec<(usize, usize)>,
    /// The stored values of each column.
    entries: Vec<usize>,
    terms: Terms,
}

impl<'a> RowLoss<'a> {
    /// `columns` counts the intercept.
    pub fn new(blocks: &'a [Block], columns: usize, family: Family, weights: &[f64]) -> Self {
        let (total, outputs) = (simd::sum(weights), blocks[0].y.len() / blocks[0].rows.len());
        let part = |block: &'a Block| Part {
            block,
            weights: weights[block.rows.clone()].iter().map(|weight| weight / total).collect(),
            means: vec![0.0; block.y.len()],
            frozen_means: vec![0.0; block.y.len()],
            residuals: vec![0.0; block.y.len()],
            changes: vec![0.0; block.y.len()],
            scratch: vec![0.0; 2 * block.rows.len()],
            checkpoints: Mat::new(),
            sums: Vec::new(),
        };
        let entries = (0..columns).map(|j| blocks.iter().map(|block| block.values(j).len()).sum());
        Self {
            family,
            outputs,
            columns,
            parts: blocks.iter().map(part).collect(),
            pairs: Vec::new(),
            prepared: Vec::new(),
            entries: entries.collect(),
            terms: vec![Vec::new(); outputs],
        }
    }

    fn pairs_of(&self, variables: &[usize]) -> Vec<(usize, usize)> {
        variables.iter().map(|&variable| self.pairs[variable]).collect()
    }

    fn set_terms(terms: &mut Terms, pairs: &[(usize, usize)], values: &[f64]) {
        terms.iter_mut().for_each(Vec::clear);
        for (&(j, k), &value) in pairs.iter().zip(values).filter(|(_, value)| **value != 0.0) {
            terms[k].push((j, value));
        }
    }

    /// Runs `visit` on every part, then adds up their `sums` in a fixed order.
    fn sum_parts(
        parts: &mut [Part<'a>],
        visit: impl Fn(&mut Part<'a>) + Sync + Send,
        out: &mut [f64],
    ) {
        if parts.len() > 1
            && parts.len() * parts[0].weights.len() * (out.len() + 20) > PARALLEL_WORK
        {
            parts.par_iter_mut().for_each(visit);
        } else {
            parts.iter_mut().for_each(visit);
        }
        out.fill(0.0);
        simd::add_columns(parts.iter().map(|part| (1.0, &part.sums[..])), out);
    }

    /// The weighted sum and sum of squares of each (column, output), by that output's weights.
    fn two_moments(
        &self,
        pairs: &[(usize, usize)],
        weights: impl Fn(&Part) -> Vec<f64> + Sync,
    ) -> Vec<[f64; 2]> {
        let of_part = |part: &Part| {
            let (weights, rows) = (weights(part), part.weights.len());
            let mut sums = Vec::with_capacity(pairs.len());
            simd::vectorized(
                #[inline(always)]
                || {
                    for &(j, k) in pairs {
                        let (column, weights) =
                            (part.block.column(j), &weights[k * rows..][..rows]);
                        sums.push([
                            column.dot(weights),
                            column.sum_with(weights, |x, w| x * w * x),
                        ]);
                    }
                },
            );
            sums
        };
        let shares: Vec<_> = self.parts.par_iter().map(of_part).collect();
        let mut total = vec![[0.0; 2]; pairs.len()];
        simd::add_columns(
            shares.iter().map(|sums| (1.0, sums.as_flattened())),
            total.as_flattened_mut(),
        );
        total
    }

    /// The whole Hessian of dense columns, as matrix products.
    fn dense_hessian(&self, pairs: &[(usize, usize)]) -> Mat<f64> {
        let (size, family) = (pairs.len(), self.family);
        let mut order: Vec<usize> = (0..size).collect();
        order.sort_by_key(|&position| pairs[position].1);
        let sorted: Vec<_> = order.iter().map(|&position| pairs[position]).collect();
        let total = sum_symmetric(size, &self.parts, self.entries[0], |parts, mut total| {
            let mut z = Vec::new();
            if family == Family::Multinomial {
                for part in parts {
                    let scales = part.map_frozen(|weight, mean| weight.sqrt() * mean);
                    part.add_scaled_gram(&sorted, &scales, -1.0, &mut z, total.as_mut());
                }
            }
            // Within an output, p (1 - p) is applied directly, since p - p^2 would cancel.
            for (index, part) in parts.iter().enumerate() {
                let scales =
                    part.map_frozen(|weight, mean| (weight * family.variance(mean)).sqrt());
                let mut start = 0;
                for pairs in sorted.chunk_by(|a, b| a.1 == b.1) {
                    let mut within =
                        total.as_mut().submatrix_mut(start, start, pairs.len(), pairs.len());
                    if index == 0 {
                        within.fill(0.0);
                    }
                    part.add_scaled_gram(pairs, &scales, 1.0, &mut z, within);
                    start += pairs.len();
                }
            }
        });
        let mut ranks = vec![0; size];
        order.iter().enumerate().for_each(|(rank, &position)| ranks[position] = rank);
        Mat::from_fn(size, size, |i, j| total[(ranks[i], ranks[j])])
    }
}

impl Loss for RowLoss<'_> {
    const SCREENS: bool = true;

    fn family(&self) -> Family {
        self.family
    }

    fn outputs(&self) -> usize {
        self.outputs
    }

    fn is_cheap(&self) -> bool {
        self.entries[0] * self.columns * self.outputs <= 10_000
    }

    fn column_moments(&self) -> Vec<[f64; 2]> {
        let pairs: Vec<_> = (0..self.columns).map(|j| (j, 0)).collect();
        self.two_moments(&pairs, |part| part.weights.clone())
    }

    fn response_means(&self) -> Vec<f64> {
        let share =
            |part: &Part, k| simd::dot(&part.block.y[k * part.weights.len()..], &part.weights);
        (0..self.outputs).map(|k| self.parts.iter().map(|part| share(part, k)).sum()).collect()
    }

    fn select(&mut self, columns: &[usize]) {
        self.pairs = columns.iter().flat_map(|&j| (0..self.outputs).map(move |k| (j, k))).collect();
    }

    fn evaluate(&mut self, coef: &[f64], gradient: &mut [f64]) -> f64 {
        Self::set_terms(&mut self.terms, &self.pairs, coef);
        let visit = |part: &mut Part| {
            Part::combine(part.block, &self.terms, &mut part.means);
            let loss = self.family.evaluate(
                &part.block.y,
                &part.weights,
                &mut part.means,
                &mut part.residuals,
                &mut part.scratch,
            );
            Part::correlate(part.block, &self.pairs, &part.residuals, &mut part.sums);
            part.sums.push(loss);
        };
        Self::sum_parts(&mut self.parts, visit, gradient);
        self.parts.iter().map(|part| part.sums[gradient.len()]).sum()
    }

    fn freeze(&mut self) {
        self.parts.iter_mut().for_each(|part| part.frozen_means.copy_from_slice(&part.means));
    }

    fn prepare(&mut self, variables: &[usize]) -> Vec<[f64; 2]> {
        self.prepared = self.pairs_of(variables);
        self.two_moments(&self.prepared, |part| {
            part.map_frozen(|weight, mean| weight * self.family.variance(mean))
        })
    }

    fn multiply(&mut self, _: &[usize], vector: &[f64], out: &mut [f64]) {
        Self::set_terms(&mut self.terms, &self.prepared, vector);
        let visit = |part: &mut Part| {
            Part::combine(part.block, &self.terms, &mut part.changes);
            self.family.curve(
                &part.weights,
                &part.frozen_means,
                &mut part.changes,
                &mut part.scratch,
            );
            Part::correlate(part.block, &self.prepared, &part.changes, &mut part.sums);
        };
        Self::sum_parts(&mut self.parts, visit, out);
    }

    fn hessian(&mut self, variables: &[usize], first: usize) -> Mat<f64> {
        self.prepared = self.pairs_of(variables);
        if first == 0 && self.parts[0].block.is_dense() {
            return self.dense_hessian(&self.prepared);
        }
        let mut hessian = Mat::zeros(variables.len(), variables.len() - first);
        let mut unit = vec![0.0; variables.len()];
        for j in first..variables.len() {
            unit[j] = 1.0;
            self.multiply(variables, &unit, hessian.col_as_slice_mut(j - first));
            unit[j] = 0.0;
        }
        hessian
    }

    fn costs(&self, variables: &[usize]) -> [f64; 2] {
        let entries =
            variables.iter().map(|&variable| self.entries[self.pairs[variable].0]).sum::<usize>()
                as f64;
        let (size, per_row) = (variables.len() as f64, (8 * self.outputs * self.entries[0]) as f64);
        if self.parts[0].block.is_dense() {
            [2.0 * entries + per_row, entries * (2.0 + 0.5 * size / PRODUCT_SPEED)]
        } else {
            [2.0 * SPARSE_COST * entries + per_row, size * (SPARSE_COST * entries + per_row)]
        }
    }

    fn checkpoint(&mut self, index: usize) {
        for part in &mut self.parts {
            let (rows, outputs) = (part.weights.len(), self.outputs);
            part.checkpoints.resize_with((index + 1) * outputs, rows, |_, _| 0.0);
            let residuals = MatRef::from_row_major_slice(&part.residuals, outputs, rows);
            part.checkpoints.subrows_mut(index * outputs, outputs).copy_from(residuals);
        }
    }

    fn gradients(&self, columns: Range<usize>) -> Vec<f64> {
        let mut out = vec![0.0; columns.len() * self.parts[0].checkpoints.nrows()];
        for part in &self.parts {
            part.block.add_products(columns.clone(), part.checkpoints.as_ref(), &mut out);
        }
        out
    }
}
