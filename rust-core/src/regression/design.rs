//! The one copy of the data that every fold shares: shifted, with a leading column of ones, and
//! cut into blocks of rows that fit the cache and spread over threads.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use rayon::prelude::*;

use super::data::{Data, Matrix, Shifts, Sparse};
use crate::simd::{self, inline};

const BLOCK_ROWS: usize = 512;
/// A sparse column needs about this many entries in a block to pay for its visit.
const BLOCK_ENTRIES: usize = 24;
/// Columns transposed together, so that whole cache lines of a row-major input are used.
const STRIPE: usize = 32;

enum Storage {
    Dense(Vec<f64>),
    Sparse { starts: Vec<usize>, indices: Vec<u32>, values: Vec<f64> },
}

pub struct Block {
    pub rows: Range<usize>,
    /// The responses, one after another.
    pub y: Vec<f64>,
    x: Storage,
}

pub fn blocks(data: &Data, shifts: &Shifts) -> Vec<Block> {
    let (rows, columns) = data.x.shape();
    let count = match data.x {
        Matrix::Dense(_) => rows / BLOCK_ROWS,
        Matrix::Sparse(x) => (rows / BLOCK_ROWS).min(x.values.len() / (BLOCK_ENTRIES * columns)),
    };
    let count = if count > 1 { count.next_multiple_of(2) } else { 1 };
    let block = |index: usize| {
        let rows = rows * index / count..rows * (index + 1) / count;
        let x = match data.x {
            Matrix::Dense(x) => copy_dense(x.get(rows.clone(), ..), &shifts.x),
            Matrix::Sparse(x) => copy_sparse(x, rows.clone(), &shifts.x),
        };
        let response = |(k, shift)| rows.clone().map(move |i| data.y[(i, k)] - shift);
        Block { y: shifts.y.iter().enumerate().flat_map(response).collect(), rows, x }
    };
    (0..count).into_par_iter().map(block).collect()
}

fn copy_dense(x: MatRef<f64>, shifts: &[f64]) -> Storage {
    let rows = x.nrows();
    let mut values = vec![0.0; rows * (x.ncols() + 1)];
    let (ones, rest) = values.split_at_mut(rows);
    ones.fill(1.0);
    rest.par_chunks_mut(rows * STRIPE).enumerate().for_each(|(stripe, out)| {
        for (j, out) in (stripe * STRIPE..).zip(out.chunks_mut(rows)) {
            out.iter_mut().zip(x.col(j).iter()).for_each(|(out, value)| *out = value - shifts[j]);
        }
    });
    Storage::Dense(values)
}

fn copy_sparse(x: Sparse, rows: Range<usize>, shifts: &[f64]) -> Storage {
    let within = |j: usize| {
        let (indices, values) = x.column(j);
        let [start, end] =
            [rows.start, rows.end].map(|row| indices.partition_point(|&i| (i as usize) < row));
        (&indices[start..end], &values[start..end])
    };
    let entries = rows.len() + (0..shifts.len()).map(|j| within(j).0.len()).sum::<usize>();
    let (mut indices, mut values) = (Vec::with_capacity(entries), Vec::with_capacity(entries));
    indices.extend(0..rows.len() as u32);
    values.resize(rows.len(), 1.0);
    let mut starts = vec![0, rows.len()];
    for (j, shift) in shifts.iter().enumerate() {
        let column = within(j);
        indices.extend(column.0.iter().map(|i| i - rows.start as u32));
        values.extend(column.1.iter().map(|value| value - shift));
        starts.push(values.len());
    }
    Storage::Sparse { starts, indices, values }
}

/// One column of a block.
#[derive(Clone, Copy)]
pub enum Column<'a> {
    Dense(&'a [f64]),
    Sparse(&'a [u32], &'a [f64]),
}

impl Column<'_> {
    /// The sum of `term(x_i, v_i)`, where `term(0, v)` is 0.
    #[inline(always)]
    pub fn sum_with(self, v: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
        match self {
            Self::Dense(x) => inline::sum_pairs(x, v, term),
            Self::Sparse(indices, values) => {
                let ((index_pairs, last_index), (value_pairs, last_value)) =
                    (indices.as_chunks::<2>(), values.as_chunks::<2>());
                let mut even =
                    last_index.first().map_or(0.0, |&i| term(last_value[0], v[i as usize]));
                let mut odd = 0.0;
                for (i, x) in index_pairs.iter().zip(value_pairs) {
                    even += term(x[0], v[i[0] as usize]);
                    odd += term(x[1], v[i[1] as usize]);
                }
                even + odd
            }
        }
    }

    #[inline(always)]
    pub fn dot(self, v: &[f64]) -> f64 {
        self.sum_with(v, |x, v| x * v)
    }
}

impl Block {
    #[inline(always)]
    pub fn column(&self, j: usize) -> Column<'_> {
        match &self.x {
            Storage::Dense(values) => {
                Column::Dense(&values[j * self.rows.len()..][..self.rows.len()])
            }
            Storage::Sparse { starts, indices, values } => {
                let range = starts[j]..starts[j + 1];
                Column::Sparse(&indices[range.clone()], &values[range])
            }
        }
    }

    pub fn is_dense(&self) -> bool {
        matches!(self.x, Storage::Dense(_))
    }

    /// The stored values of a column.
    pub fn values(&self, j: usize) -> &[f64] {
        let (Column::Dense(values) | Column::Sparse(_, values)) = self.column(j);
        values
    }

    /// `out` = the sum of factor * column over `terms`.
    pub fn combine(&self, terms: &[(usize, f64)], out: &mut [f64]) {
        out.fill(0.0);
        if self.is_dense() {
            return simd::add_columns(
                terms.iter().map(|&(j, factor)| (factor, self.values(j))),
                out,
            );
        }
        for &(j, factor) in terms {
            if let Column::Sparse(indices, values) = self.column(j) {
                indices.iter().zip(values).for_each(|(&i, x)| out[i as usize] += factor * x);
            }
        }
    }

    /// `out` += V' X[:, columns], where `vectors` holds V' and both are stored by columns.
    pub fn add_products(&self, columns: Range<usize>, vectors: MatRef<f64>, out: &mut [f64]) {
        let (count, rows) = vectors.shape();
        if let Storage::Dense(values) = &self.x {
            let x = MatRef::from_column_major_slice(
                &values[columns.start * rows..columns.end * rows],
                rows,
                columns.len(),
            );
            let out = MatMut::from_column_major_slice_mut(out, count, columns.len());
            return matmul(out, Accum::Add, vectors, x, 1.0, Par::Seq);
        }
        let vectors = vectors.try_as_col_major().expect("stored by columns");
        simd::vectorized(
            #[inline(always)]
            || {
                for (j, out) in columns.zip(out.chunks_mut(count)) {
                    if let Column::Sparse(indices, values) = self.column(j) {
                        let terms = indices
                            .iter()
                            .zip(values)
                            .map(|(&i, &x)| (x, vectors.col(i as usize).as_slice()));
                        inline::add_columns(terms, out);
                    }
                }
            },
        );
    }
}
