//! Cuts on one column, judged by a least-squares fit on each side.

use super::rows::{Gram, Rows};
use crate::simd;

/// Only this many of the gate's columns, the first ones, are searched.
const COLUMNS: usize = 32;
/// Cuts lie near the quantiles that make this many bins.
const BINS: usize = 8;

#[derive(Clone, Copy)]
pub struct Stump {
    pub term: usize,
    pub cut: f64,
    /// The fall in the summed standard error of prediction.
    pub gain: f64,
}

/// Each gate column's best cut that leaves `min_size` on both sides, the best first.
pub fn ranked_stumps(rows: &Rows, min_size: f64) -> Vec<Stump> {
    let mut stumps: Vec<Stump> = Vec::new();
    let mut members = vec![Vec::new(); BINS];
    let mut scorer = Scorer { rows, min_size, work: Vec::new(), pivot_column: Vec::new() };
    let (mut whole, mut bin, mut low, mut high): (Gram, Gram, Gram, Gram) = Default::default();
    rows.gram(&rows.weights.iter().copied().enumerate().collect::<Vec<_>>(), &mut whole);
    let undivided = scorer.error(&whole);
    for &term in rows.gate_terms.iter().skip(1).take(COLUMNS) {
        let cuts = quantile_cuts(rows.column(term));
        members.iter_mut().for_each(Vec::clear);
        for (i, &value) in rows.column(term).iter().enumerate() {
            members[cuts.iter().filter(|&&cut| cut < value).count()].push((i, rows.weights[i]));
        }
        rows.gram(&[], &mut low);
        rows.gram(&[], &mut high);
        high.sums.copy_from_slice(&whole.sums);
        let scored = cuts.iter().zip(&members).map(|(&cut, entries)| {
            rows.gram(entries, &mut bin);
            simd::axpy(1.0, &bin.sums, &mut low.sums);
            simd::axpy(-1.0, &bin.sums, &mut high.sums);
            Stump { term, cut, gain: undivided - scorer.error(&low) - scorer.error(&high) }
        });
        let feasible = scored.filter(|stump| stump.gain.is_finite());
        stumps.extend(feasible.max_by(|a, b| a.gain.total_cmp(&b.gain)));
    }
    stumps.sort_by(|a, b| b.gain.total_cmp(&a.gain));
    // Collinear columns offer the same cut several times.
    stumps.dedup_by(|a, b| (a.gain - b.gain).abs() < 1e-6 * b.gain.abs());
    stumps
}

/// Distinct cuts that leave rows on both sides.
fn quantile_cuts(column: &[f64]) -> Vec<f64> {
    let mut sample: Vec<f64> = column.iter().step_by(1 + column.len() / 1024).copied().collect();
    sample.sort_unstable_by(f64::total_cmp);
    let below_top = sample.partition_point(|value| *value < sample[sample.len() - 1]);
    let Some(highest) = below_top.checked_sub(1) else { return Vec::new() };
    let quantile = |bin: usize| sample[(bin * sample.len() / BINS).min(highest)];
    let mut cuts: Vec<f64> = (1..BINS).map(quantile).collect();
    cuts.dedup();
    cuts
}

struct Scorer<'a> {
    rows: &'a Rows,
    min_size: f64,
    work: Vec<f64>,
    pivot_column: Vec<f64>,
}

impl Scorer<'_> {
    /// The rows' weight times the root of Akaike's final prediction error of least squares.
    fn error(&mut self, gram: &Gram) -> f64 {
        let (size, stride, y) = (gram.at(0, 0), gram.stride, self.rows.terms());
        if size < self.min_size {
            return f64::INFINITY;
        }
        self.work.clone_from(&gram.sums);
        self.pivot_column.resize(stride, 0.0);
        let (work, column) = (&mut self.work, &mut self.pivot_column);
        let mut rank = 0.0;
        // Eliminating every independent column leaves the residual sum of squares in y's corner.
        simd::vectorized(
            #[inline(always)]
            || {
                for &j in [0].iter().chain(&self.rows.expert_terms) {
                    let pivot = work[j * stride + j];
                    if pivot <= 1e-9 * (gram.at(j, j) + size) {
                        continue;
                    }
                    rank += 1.0;
                    (j + 1..=y).for_each(|a| column[a] = work[a * stride + j]);
                    for a in j + 1..=y {
                        // Whole groups of four; the cells beyond the triangle are never read.
                        let span = j / 4 * 4..(a + 1).next_multiple_of(4);
                        let line = work[a * stride..][span.clone()].as_chunks_mut::<4>().0;
                        let factor = column[a] / pivot;
                        for (cells, by) in line.iter_mut().zip(column[span].as_chunks::<4>().0) {
                            *cells = std::array::from_fn(|i| cells[i] - factor * by[i]);
                        }
                    }
                }
            },
        );
        if size < rank + 3.0 {
            return f64::INFINITY;
        }
        (size * work[y * stride + y].max(0.0) * (size + rank) / (size - rank)).sqrt()
    }
}
