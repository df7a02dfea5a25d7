//! A Cholesky factor that gains and loses variables in O(n^2) each.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::{MatMut, Par};

use crate::simd::{inline, vectorized};

/// A variable whose pivot is under this share of its diagonal depends on the others.
pub const DEPENDENT: f64 = 1e-11;

/// The lower triangle L of A = LL', by columns.
#[derive(Default)]
pub struct Cholesky {
    values: Vec<f64>,
    /// 1 / L_ii, since division would dominate a small solve.
    reciprocals: Vec<f64>,
    stride: usize,
    workspace: Option<MemBuffer>,
}

impl Cholesky {
    pub fn size(&self) -> usize {
        self.reciprocals.len()
    }

    pub fn clear(&mut self) {
        self.reciprocals.clear();
    }

    fn reserve(&mut self, capacity: usize) {
        if capacity <= self.stride {
            return;
        }
        // An odd multiple of 4 keeps a row from falling into one cache set.
        let stride = (capacity + capacity / 2).next_multiple_of(8) + 4;
        let mut values = vec![0.0; stride * stride];
        let size = self.size();
        for j in 0..size {
            values[j * stride..][j..size].copy_from_slice(&self.values[j * self.stride..][j..size]);
        }
        (self.values, self.stride, self.workspace) = (values, stride, None);
    }

    /// Factors a whole matrix; `fill(j, out)` writes column j from the diagonal down.
    /// A singular matrix leaves the factor empty and returns false.
    pub fn factor(&mut self, size: usize, fill: impl Fn(usize, &mut [f64])) -> bool {
        self.clear();
        self.reserve(size);
        let stride = self.stride;
        for j in 0..size {
            fill(j, &mut self.values[j * stride..][j..size]);
            self.reciprocals.push(self.values[j * stride + j]);
        }
        let workspace = self.workspace.get_or_insert_with(|| {
            MemBuffer::new(cholesky_in_place_scratch::<f64>(stride, Par::Seq, Default::default()))
        });
        let matrix = MatMut::from_column_major_slice_mut(&mut self.values, stride, stride)
            .submatrix_mut(0, 0, size, size);
        let stack = MemStack::new(workspace);
        let mut regular =
            cholesky_in_place(matrix, Default::default(), Par::Seq, stack, Default::default())
                .is_ok();
        for (j, entry) in self.reciprocals.iter_mut().enumerate() {
            let root = self.values[j * stride + j];
            regular &= root * root > DEPENDENT * *entry;
            *entry = root.recip();
        }
        if !regular {
            self.clear();
        }
        regular
    }

    /// Appends a variable, given its products with the others, which become L^-1 times them.
    /// A pivot under `share` of the diagonal is refused and returned.
    pub fn push(&mut self, products: &mut [f64], diagonal: f64, share: f64) -> Result<(), f64> {
        self.forward(products);
        let pivot = diagonal - crate::simd::dot(products, products);
        if pivot <= share * diagonal || pivot.is_nan() {
            return Err(pivot);
        }
        let size = self.size();
        self.reserve(size + 1);
        for (j, &value) in products.iter().enumerate() {
            self.values[j * self.stride + size] = value;
        }
        self.values[size * self.stride + size] = pivot.sqrt();
        self.reciprocals.push(pivot.sqrt().recip());
        Ok(())
    }

    /// Deletes a variable; Givens rotations fold its column into the later ones.
    pub fn remove(&mut self, position: usize) {
        let (size, stride) = (self.size(), self.stride);
        vectorized(
            #[inline(always)]
            || {
                for j in position..size - 1 {
                    let (left, right) = self.values[j * stride..].split_at_mut(stride);
                    let (left, right) = (&mut left[j + 1..size], &mut right[j + 1..size]);
                    let reciprocal = (left[0] * left[0] + right[0] * right[0]).sqrt().recip();
                    let (cos, sin) = (left[0] * reciprocal, right[0] * reciprocal);
                    for (a, b) in left.iter_mut().zip(right) {
                        (*a, *b) = (cos * *a + sin * *b, cos * *b - sin * *a);
                    }
                    self.reciprocals[j] = reciprocal;
                }
            },
        );
        for j in 0..size - 1 {
            let first = position.max(j);
            self.values[j * stride..].copy_within(first + 1..size, first);
        }
        self.reciprocals.pop();
    }

    /// x <- L^-1 x, four columns at a time.
    pub fn forward(&self, x: &mut [f64]) {
        let size = self.size();
        let column = |j: usize| &self.values[j * self.stride..][..size];
        // Leading zeros stay zero, and they are the rule just after variables were appended.
        let first = x.iter().position(|&value| value != 0.0).unwrap_or(size);
        vectorized(
            #[inline(always)]
            || {
                for start in (first..size).step_by(4) {
                    let end = size.min(start + 4);
                    let (head, tail) = x[..size].split_at_mut(end);
                    for j in start..end {
                        head[j] *= self.reciprocals[j];
                        for i in j + 1..end {
                            head[i] -= head[j] * column(j)[i];
                        }
                    }
                    inline::add_columns((start..end).map(|j| (-head[j], &column(j)[end..])), tail);
                }
            },
        );
    }

    /// x <- L'^-1 x, four columns at a time, so that their dot products overlap.
    pub fn backward(&self, x: &mut [f64]) {
        let size = self.size();
        let column = |j: usize| &self.values[j * self.stride..][..size];
        vectorized(
            #[inline(always)]
            || {
                for end in (1..=size).rev().step_by(4) {
                    let start = end.saturating_sub(4);
                    let (head, tail) = x[..size].split_at_mut(end);
                    for (j, value) in head.iter_mut().enumerate().skip(start) {
                        *value -= inline::dot(&column(j)[end..], tail);
                    }
                    for j in (start..end).rev() {
                        for i in j + 1..end {
                            head[j] -= head[i] * column(j)[i];
                        }
                        head[j] *= self.reciprocals[j];
                    }
                }
            },
        );
    }
}
