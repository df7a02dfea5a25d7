//! Any family's loss, computed from the rows.

use faer::{Mat, MatMut, MatRef};
use rayon::prelude::*;

use super::Family;
use super::design::{Block, PARALLEL_WORK, SPARSE_COST};
use super::loss::{Layout, Loss};
use super::memory::Aligned;
use super::moments::{add_gram, sum_symmetric};
use crate::simd;

/// A matrix product does this many multiply-adds in the time of one with a vector.
const PRODUCT_SPEED: f64 = 2.0;

/// The Hessian gains this many columns in one pass over the data.
const NEW_AT_ONCE: usize = 4;

/// One fit's state on one block, with a vector per output.
struct Part<'a> {
    block: &'a Block,
    /// They sum to one over all parts; a held-out row has none.
    weights: Aligned,
    means: Aligned,
    frozen_means: Aligned,
    residuals: Aligned,
    changes: Aligned,
    scratch: Aligned,
    /// Past residuals.
    checkpoints: Vec<f64>,
    /// This part's share of the sums being computed.
    sums: Vec<f64>,
}

impl Part<'_> {
    /// Adds `factor` Z'Z, where Z's column for (j, k) is column j times output k's `scales`.
    fn add_scaled_gram(
        &self,
        pairs: &[(usize, usize)],
        scales: &[f64],
        factor: f64,
        z: &mut Vec<f64>,
        out: MatMut<f64>,
    ) {
        let height = self.block.height;
        z.resize(z.len().max(height * pairs.len()), 0.0);
        simd::vectorized(
            #[inline(always)]
            || {
                for (&(j, k), z) in pairs.iter().zip(z.chunks_mut(height)) {
                    for ((z, x), scale) in
                        z.iter_mut().zip(self.block.values(j)).zip(&scales[k * height..])
                    {
                        *z = x * scale;
                    }
                }
            },
        );
        add_gram(
            out,
            MatRef::from_column_major_slice(&z[..height * pairs.len()], height, pairs.len()),
            factor,
        );
    }

    /// `value(weight, frozen mean)` for every row and output.
    fn map_frozen(&self, value: impl Fn(f64, f64) -> f64) -> Vec<f64> {
        let mut out = self.frozen_means.to_vec();
        simd::vectorized(
            #[inline(always)]
            || {
                for means in out.chunks_mut(self.block.height) {
                    for (mean, &weight) in means.iter_mut().zip(self.weights.iter()) {
                        *mean = value(weight, *mean);
                    }
                }
            },
        );
        out
    }
}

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
        let (total, outputs) = (simd::sum(weights), blocks[0].y.len() / blocks[0].height);
        let part = |block: &'a Block| {
            let mut own = Aligned::zeros(block.height);
            own.iter_mut()
                .zip(&weights[block.rows.clone()])
                .for_each(|(own, weight)| *own = weight / total);
            let [means, frozen_means, residuals, changes] =
                [(); 4].map(|()| Aligned::zeros(block.y.len()));
            let (scratch, checkpoints, sums) =
                (Aligned::zeros(2 * block.height), Vec::new(), Vec::new());
            Part {
                block,
                weights: own,
                means,
                frozen_means,
                residuals,
                changes,
                scratch,
                checkpoints,
                sums,
            }
        };
        let parts: Vec<_> = blocks.iter().map(part).collect();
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

    /// The (column, output) of each variable.
    fn pairs(&self, variables: &[usize]) -> Vec<(usize, usize)> {
        variables.iter().map(|v| (self.selected[v / self.outputs], v % self.outputs)).collect()
    }

    /// Runs `visit` on every part, then adds up their `sums` in a fixed order.
    fn sum_parts(
        parts: &mut [Part<'a>],
        visit: impl Fn(&mut Part<'a>) + Sync + Send,
        out: &mut [f64],
    ) {
        parts.iter_mut().for_each(|part| part.sums.resize(out.len(), 0.0));
        if parts.len() > 1 && parts.len() * parts[0].block.height * (out.len() + 20) > PARALLEL_WORK
        {
            parts.par_iter_mut().for_each(visit);
        } else {
            parts.iter_mut().for_each(visit);
        }
        out.fill(0.0);
        simd::add_columns(parts.iter().map(|part| (1.0, &part.sums[..])), out);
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

fn sum_moments(shares: impl Iterator<Item = [f64; 2]>) -> [f64; 2] {
    shares.fold([0.0; 2], |total, share| [total[0] + share[0], total[1] + share[1]])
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

    fn evaluate(&mut self, coef: &[f64], gradient: &mut [f64]) -> f64 {
        let visit = |part: &mut Part| {
            let Part { block, weights, means, residuals, scratch, sums, .. } = part;
            block.combine(&self.selected, coef, means);
            let loss = self.family.evaluate(&block.y, weights, means, residuals, scratch);
            block.correlate(&self.selected, residuals, sums);
            sums.push(loss);
        };
        Self::sum_parts(&mut self.parts, visit, gradient);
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
            Self::sum_parts(&mut self.parts, visit, product);
        });
    }

    fn hessian(&mut self, variables: &[usize], first: usize) -> Mat<f64> {
        let pairs = self.pairs(variables);
        if first == 0 && self.parts[0].block.is_dense() {
            return self.dense_hessian(&pairs);
        }
        // Each new variable's column, times the rows' Hessians, meets all columns of one output.
        let (outputs, mut hessian) = (self.outputs, Mat::zeros(pairs.len(), pairs.len() - first));
        let rows_of =
            |k| (0..pairs.len()).filter(|&i| pairs[i].1 == k).map(|i| (i, pairs[i].0)).unzip();
        let by_output: Vec<(Vec<usize>, Vec<usize>)> = (0..outputs).map(rows_of).collect();
        for (index, new) in pairs[first..].chunks(NEW_AT_ONCE).enumerate() {
            let visit = |part: &mut Part| {
                let Part { block, weights, frozen_means, changes, scratch, sums, .. } = part;
                let (height, mut rest) = (block.height, &mut sums[..]);
                let mut vectors = Aligned::zeros(outputs * new.len() * height);
                for (position, &(j, k)) in new.iter().enumerate() {
                    changes.fill(0.0);
                    block.combine(&[j], &[1.0], &mut changes[k * height..][..height]);
                    self.family.curve(weights, frozen_means, changes, scratch);
                    for (k, change) in changes.chunks(height).enumerate() {
                        vectors[(k * new.len() + position) * height..][..height]
                            .copy_from_slice(change);
                    }
                }
                for ((_, columns), vectors) in
                    by_output.iter().zip(vectors.chunks(new.len() * height))
                {
                    let table = rest
                        .split_off_mut(..columns.len() * new.len())
                        .expect("a row per variable");
                    block.correlate(columns, vectors, table);
                }
            };
            let mut table = vec![0.0; pairs.len() * new.len()];
            Self::sum_parts(&mut self.parts, visit, &mut table);
            for (&i, row) in
                by_output.iter().flat_map(|(rows, _)| rows).zip(table.chunks(new.len()))
            {
                (index * NEW_AT_ONCE..).zip(row).for_each(|(j, &value)| hessian[(i, j)] = value);
            }
        }
        hessian
    }

    fn costs(&self, variables: &[usize]) -> [f64; 2] {
        let entries =
            variables.iter().map(|v| self.entries[self.selected[v / self.outputs]]).sum::<usize>()
                as f64;
        let (size, per_row) = (variables.len() as f64, (8 * self.outputs * self.entries[0]) as f64);
        if self.parts[0].block.is_dense() {
            [2.0 * entries + per_row, entries * (2.0 + 0.5 * size / PRODUCT_SPEED)]
        } else {
            [
                2.0 * SPARSE_COST as f64 * entries + per_row,
                size * (0.5 * SPARSE_COST as f64 * entries + per_row),
            ]
        }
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
