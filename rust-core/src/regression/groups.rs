//! The penalty on the selected variables, which come in groups of equal width.
//!
//! A group's l1 part is its Euclidean length. The width is 1, the plain elastic net, except for
//! several Gaussian responses, where a group is one column's coefficients.

use crate::penalty::Term;

#[inline]
pub fn length(values: &[f64]) -> f64 {
    match values {
        [value] => value.abs(),
        _ => inner(values, values).sqrt(),
    }
}

/// A dot product of a group's few values.
#[inline]
pub fn inner(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Coefficients, with the loss and minus its gradient there.
#[derive(Default, Clone)]
pub struct Point {
    pub coef: Vec<f64>,
    pub gradient: Vec<f64>,
    pub loss: f64,
}

#[derive(Clone)]
pub struct Groups {
    pub width: usize,
    pub terms: Vec<Term>,
    /// One over the size of each group's column, which makes gradients comparable.
    pub units: Vec<f64>,
}

impl Groups {
    /// Writes the steepest feasible descent, and returns the largest violation of the KKT
    /// conditions, in comparable units.
    pub fn pulls(&self, point: &Point, pulls: &mut Vec<f64>) -> f64 {
        pulls.clone_from(&point.gradient);
        let mut worst = 0.0;
        let groups = pulls.chunks_exact_mut(self.width).zip(point.coef.chunks_exact(self.width));
        for (((pulls, coef), term), unit) in groups.zip(&self.terms).zip(&self.units) {
            if let ([pull], [b]) = (&mut *pulls, coef) {
                *pull = term.pull(*b, *pull);
            } else {
                // Away from zero the length is smooth, and acts as a ridge of l1 / length.
                let size = length(coef);
                let ridge = if size > 0.0 { term.l2 + term.l1 / size } else { 0.0 };
                let smooth = Term { l1: 0.0, l2: ridge, ..*term };
                pulls.iter_mut().zip(coef).for_each(|(pull, &b)| *pull = smooth.pull(b, *pull));
                if size == 0.0 {
                    let excess = (1.0 - term.l1 / length(pulls)).max(0.0);
                    pulls.iter_mut().for_each(|pull| *pull *= excess);
                }
            }
            let violation = length(pulls) * unit;
            worst = if violation > worst { violation } else { worst };
        }
        worst
    }

    /// The penalty at `to` less that at `from`, accurate however close they are.
    pub fn change(&self, from: &[f64], to: &[f64]) -> f64 {
        let groups =
            from.chunks_exact(self.width).zip(to.chunks_exact(self.width)).zip(&self.terms);
        let change = |((from, to), term): ((&[f64], &[f64]), &Term)| {
            let squares: f64 = from.iter().zip(to).map(|(a, b)| (b - a) * (b + a)).sum();
            if squares == 0.0 {
                0.0
            } else {
                squares * (term.l1 / (length(from) + length(to)) + 0.5 * term.l2)
            }
        };
        groups.map(change).sum()
    }

    /// Brings `coef` within the bounds, and stops at zero any penalised group that has turned
    /// against its `heading`.
    pub fn confine(&self, coef: &mut [f64], heading: Option<&[f64]>) {
        for (group, (coef, term)) in coef.chunks_exact_mut(self.width).zip(&self.terms).enumerate()
        {
            coef.iter_mut().for_each(|b| *b = b.max(term.lower).min(term.upper));
            if term.l1 > 0.0
                && heading.is_some_and(|heading| inner(coef, &heading[group * self.width..]) <= 0.0)
            {
                coef.fill(0.0);
            }
        }
    }

    /// The groups at zero that should move now. Correlated columns violate together though few
    /// will stay, so of the penalised ones only the worst are listed.
    pub fn entering(&self, coef: &[f64], pulls: &[f64]) -> Vec<usize> {
        let (mut entering, mut violators, mut support) = (Vec::new(), Vec::new(), 0);
        for (group, (coef, pulls)) in
            coef.chunks_exact(self.width).zip(pulls.chunks_exact(self.width)).enumerate()
        {
            if length(coef) > 0.0 {
                support += 1;
            } else if length(pulls) > 0.0 && self.terms[group].l1 == 0.0 {
                entering.push(group);
            } else if length(pulls) > 0.0 {
                violators.push((length(pulls) * self.units[group], group));
            }
        }
        entering.extend(largest(violators, 10 + support / 4));
        entering
    }
}

/// The items with the `count` largest scores, in no particular order.
pub fn largest(mut scored: Vec<(f64, usize)>, count: usize) -> impl Iterator<Item = usize> {
    if scored.len() > count {
        scored.select_nth_unstable_by(count, |a, b| b.0.total_cmp(&a.0));
        scored.truncate(count);
    }
    scored.into_iter().map(|(_, item)| item)
}
