//! The caller's arrays, borrowed as they are.

use faer::MatRef;

use crate::{Error, Result};

/// A matrix in compressed sparse columns, with sorted rows and no duplicates.
#[derive(Debug, Clone, Copy)]
pub struct Sparse<'a> {
    pub rows: usize,
    pub starts: &'a [usize],
    pub indices: &'a [u32],
    pub values: &'a [f64],
}

impl<'a> Sparse<'a> {
    pub fn column(&self, j: usize) -> (&'a [u32], &'a [f64]) {
        let range = self.starts[j]..self.starts[j + 1];
        (&self.indices[range.clone()], &self.values[range])
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Matrix<'a> {
    /// Contiguous by rows or by columns.
    Dense(MatRef<'a, f64>),
    Sparse(Sparse<'a>),
}

impl Matrix<'_> {
    pub fn shape(&self) -> (usize, usize) {
        match self {
            Self::Dense(x) => x.shape(),
            Self::Sparse(x) => (x.rows, x.starts.len() - 1),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Data<'a> {
    pub x: Matrix<'a>,
    /// A column per response; for classes, 0/1 indicators (one column if binomial).
    pub y: MatRef<'a, f64>,
    /// Non-negative; only their ratios matter.
    pub weights: &'a [f64],
}

/// The rows of one cross-validation fold.
#[derive(Debug, Clone, Copy)]
pub struct Split<'a> {
    pub train: &'a [usize],
    pub test: &'a [usize],
}

impl Data<'_> {
    pub(super) fn check(&self, splits: &[Split]) -> Result<()> {
        let rows = self.weights.len();
        let matching = self.x.shape().0 == rows && self.y.nrows() == rows;
        Error::require(matching, "X, y and sample_weight differ in length")?;
        Error::require(self.weights.iter().any(|&w| w > 0.0), "sample_weight is all zero")?;
        splits.iter().try_for_each(|split| {
            let largest = split.train.iter().chain(split.test).fold(0, |a, &b| a.max(b));
            Error::require(largest < rows, "cv names a row that X does not have")?;
            let weighted = split.train.iter().any(|&i| self.weights[i] > 0.0);
            Error::require(weighted, "a training fold of cv has no row with positive sample_weight")
        })
    }
}

/// A typical value of each column, subtracted before any product is taken.
///
/// It is a median, not the mean: an offset of 1e9 must cost no digits, and neither may one huge
/// value that a fold has held out. Every fold can therefore share the same shifted data.
#[derive(Debug, Clone)]
pub struct Shifts {
    pub x: Vec<f64>,
    pub y: Vec<f64>,
}

impl Shifts {
    const SAMPLE: usize = 15;

    pub fn new(data: &Data, shift_x: bool, shift_y: bool) -> Self {
        let weighted = || (0..data.weights.len()).filter(|&i| data.weights[i] > 0.0);
        let sample: Vec<usize> =
            weighted().step_by(weighted().count().div_ceil(Self::SAMPLE)).collect();
        let median = |value: &dyn Fn(usize) -> f64| {
            let mut values = [0.0; Self::SAMPLE];
            values.iter_mut().zip(&sample).for_each(|(out, &i)| *out = value(i));
            *values[..sample.len()].select_nth_unstable_by(sample.len() / 2, f64::total_cmp).1
        };
        let of_x = |j| match data.x {
            Matrix::Dense(x) if shift_x => median(&|i| x[(i, j)]),
            // A column with any implicit zero has no large offset, and must stay sparse.
            Matrix::Sparse(x) if shift_x && x.column(j).1.len() == x.rows => {
                median(&|i| x.column(j).1[i])
            }
            _ => 0.0,
        };
        let of_y = |k| if shift_y { median(&|i| data.y[(i, k)]) } else { 0.0 };
        Self {
            x: (0..data.x.shape().1).map(of_x).collect(),
            y: (0..data.y.ncols()).map(of_y).collect(),
        }
    }
}

/// Any NaN or infinity in X reaches its sums of squares, so X needs no pass of its own.
pub(super) fn require_finite(mut squares: impl Iterator<Item = f64>) -> Result<()> {
    Error::require(
        squares.all(f64::is_finite),
        "X contains NaN or infinity, or X or y a value too large to square",
    )
}
