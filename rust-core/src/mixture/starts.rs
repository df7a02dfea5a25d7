//! Varied ways to cut one component's rows in two.

use faer::linalg::solvers::{Llt, Solve};
use faer::{Mat, Side};

use super::rows::{Entry, Gram, Rows};
use super::stump::ranked_stumps;
use crate::simd;

/// `count` labellings with 0 and 1 of rows whose single regression has the coefficients `coef`.
///
/// They suit different regimes: a cut on one column finds those that the predictors separate,
/// the residual's sign finds parallel ones, and its sign flipped across a plane finds those that cross.
pub fn two_way_labels(
    rows: &Rows,
    coef: &Mat<f64>,
    count: usize,
    random: &mut fastrand::Rng,
) -> Vec<Vec<usize>> {
    let mut residuals = Mat::zeros(rows.count(), 1);
    rows.predict(coef, &mut residuals);
    let residuals: Vec<f64> =
        rows.y().iter().zip(residuals.col_as_slice(0)).map(|(y, m)| y - m).collect();
    let above =
        |values: &[f64], cut: f64| values.iter().map(|&v| usize::from(v > cut)).collect::<Vec<_>>();
    let signs = above(&residuals, 0.0);
    let crossing = |direction: &Mat<f64>| {
        let mut side = Mat::zeros(rows.count(), 1);
        rows.predict(direction, &mut side);
        above(side.col_as_slice(0), 0.0).iter().zip(&signs).map(|(a, b)| a ^ b).collect()
    };
    (0..count)
        .map(|start| match start {
            0 => crossing(&widest_direction(rows, &residuals)),
            1 => signs.clone(),
            2 => match ranked_stumps(rows, 0.0).first() {
                Some(stump) => above(rows.column(stump.term), stump.cut),
                None => above(&residuals, 0.0),
            },
            3 => above(rows.y(), mean(rows, rows.y())),
            _ => crossing(&Mat::from_fn(rows.terms(), 1, |_, _| random.f64() - 0.5)),
        })
        .collect()
}

fn mean(rows: &Rows, values: &[f64]) -> f64 {
    simd::dot(&rows.weights, values) / simd::sum(&rows.weights)
}

/// The linear predictor along which the squared residuals grow most. Two regressions that cross
/// leave residuals of plus or minus half their difference, so this estimates that difference.
fn widest_direction(rows: &Rows, residuals: &[f64]) -> Mat<f64> {
    let terms: Vec<usize> = [0].iter().chain(&rows.expert_terms).copied().collect();
    let block = |weight: &dyn Fn(usize) -> f64| {
        let mut sums = Gram::default();
        let entries: Vec<Entry> = (0..rows.count()).map(|i| (i, weight(i))).collect();
        rows.gram(&entries, &mut sums);
        Mat::from_fn(terms.len(), terms.len(), |a, b| sums.at(terms[a], terms[b]))
    };
    let mut plain = block(&|i| rows.weights[i]);
    let ridge = 1e-7 * plain[(0, 0)];
    plain.diagonal_mut().column_vector_mut().iter_mut().for_each(|cell| *cell += ridge);
    let stressed = block(&|i| rows.weights[i] * residuals[i].abs());
    let mut direction = Mat::zeros(rows.terms(), 1);
    let Ok(factor) = Llt::new(plain.as_ref(), Side::Lower) else { return direction };
    let operator = factor.solve(&stressed);
    let mut vector = Mat::<f64>::ones(plain.nrows(), 1);
    for _ in 0..25 {
        vector = &operator * &vector;
        vector /= vector.norm_l2().max(f64::MIN_POSITIVE);
    }
    for (position, &term) in terms.iter().enumerate() {
        direction[(term, 0)] = vector[(position, 0)];
    }
    direction
}
