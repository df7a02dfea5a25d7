//! How the penalty bears on each column, given the column's spread in the training rows.

use super::Settings;
use super::data::require_finite;
use super::groups::length;
use crate::Result;
use crate::penalty::Term;

/// A column whose variance is under this share of its mean square is constant.
const CONSTANT: f64 = 1e-12;
const FREE: Term = Term { l1: 0.0, l2: 0.0, lower: f64::NEG_INFINITY, upper: f64::INFINITY };
pub const PINNED: Term = Term { l1: 0.0, l2: 0.0, lower: 0.0, upper: 0.0 };

/// Column 0 is the intercept.
#[derive(Clone)]
pub struct Scaling {
    /// Each column's penalty per unit of l1 and of l2 strength.
    pub terms: Vec<Term>,
    /// One over each column's size; times these, gradients are comparable.
    pub units: Vec<f64>,
    /// The least that an l1 strength of 1 comes to, in those units.
    pub penalty_size: f64,
    /// Each predictor's standard deviation, or 0 if it is constant. The intercept has none.
    pub spreads: Vec<f64>,
}

impl Scaling {
    /// From each column's mean and mean square.
    pub fn new(moments: &[[f64; 2]], settings: &Settings) -> Result<Self> {
        require_finite(moments.iter().map(|[_, square]| *square))?;
        let spread = |&[mean, square]: &[f64; 2]| match square - mean * mean {
            variance if variance > CONSTANT * square => variance.sqrt(),
            _ if settings.intercept => 0.0,
            _ => square.sqrt(),
        };
        let spreads: Vec<f64> = moments[1..].iter().map(spread).collect();
        let mut terms = vec![if settings.intercept { FREE } else { PINNED }];
        let mut penalty_size = f64::INFINITY;
        for (j, &spread) in spreads.iter().enumerate() {
            let (scale, factor) =
                (if settings.standardize { spread } else { 1.0 }, settings.factors[j]);
            let (lower, upper) = (settings.lower[j], settings.upper[j]);
            let usable = spread > 0.0 && factor.is_finite();
            terms.push(if usable {
                Term { l1: factor * scale, l2: factor * scale * scale, lower, upper }
            } else {
                PINNED
            });
            if usable {
                penalty_size = penalty_size.min(scale / moments[j + 1][1].sqrt());
            }
        }
        let unit = |[_, square]: &[f64; 2]| square.max(f64::MIN_POSITIVE).sqrt().recip();
        Ok(Self { terms, units: moments.iter().map(unit).collect(), penalty_size, spreads })
    }

    /// The l1 strength below which column `j` would leave zero, given minus its gradient.
    pub fn score(&self, j: usize, gradient: &[f64], width: usize) -> f64 {
        let term = self.terms[j];
        if term.l1 == 0.0 {
            return 0.0;
        }
        let pulls = gradient.iter().map(|&g| Term { l1: 0.0, ..term }.pull(0.0, g));
        match width {
            1 => pulls.fold(0.0, |largest, pull| length(&[pull]).max(largest)) / term.l1,
            _ => pulls.map(|pull| pull * pull).sum::<f64>().sqrt() / term.l1,
        }
    }

    /// Where a ridge path starts.
    pub fn largest_ridge(&self) -> f64 {
        // No ridge gives zeros, but this one shrinks a lone column a thousandfold.
        let shrinkage = |(term, spread): (&Term, &f64)| {
            (term.l2 > 0.0).then(|| 1e3 * spread * spread / term.l2)
        };
        self.terms[1..].iter().zip(&self.spreads).filter_map(shrinkage).fold(0.0, f64::max)
    }

    /// One over the root of each predictor's ridge, if there are no bounds and it is even
    /// enough for the columns' products to be summed without loss.
    pub fn ridge_scales(&self) -> Option<Vec<f64>> {
        let (mut least, mut most) = (f64::INFINITY, 0.0f64);
        let mut scale = |(term, unit): (&Term, &f64)| {
            if term.lower == term.upper {
                return Some(0.0);
            }
            let size = term.l2 * unit * unit;
            (least, most) = (least.min(size), most.max(size));
            term.is_unbounded().then(|| term.l2.sqrt().recip())
        };
        let scales: Option<_> =
            self.terms.iter().zip(&self.units).skip(1).map(&mut scale).collect();
        scales.filter(|_| least <= most && most < 1e4 * least)
    }
}

pub fn is_unpenalised(term: &Term) -> bool {
    term.l1 == 0.0 && term.lower < term.upper
}
