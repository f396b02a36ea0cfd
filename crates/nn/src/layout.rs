use std::ops::Range;

use metarl_core::{Error, Result, Rng};
use nalgebra::DMatrix;
use rand::RngExt;
use rand_distr::StandardNormal;

/// How an array's values start.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Start {
    /// All equal.
    Constant(f32),
    /// A random matrix with orthonormal rows or columns, times this gain.
    Orthogonal(f32),
}

/// One named array inside a flat vector of weights.
#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    /// The name that it is saved under.
    pub name: String,
    /// Its dimensions. Matrices are row-major, as inputs × outputs.
    pub shape: Vec<usize>,
    /// Its place in the flat vector.
    pub range: Range<usize>,
    start: Start,
}

/// The arrays of a model, laid end to end in one flat vector.
///
/// Networks hold only their place in a layout. The weights are a plain `[f32]`, which optimisers,
/// trust regions and checkpoints handle without knowing the architecture.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Layout {
    entries: Vec<Entry>,
}

impl Layout {
    /// Appends an array and returns its place.
    pub fn add(&mut self, name: impl Into<String>, shape: &[usize], start: Start) -> Range<usize> {
        let range = self.size()..self.size() + shape.iter().product::<usize>();
        self.entries.push(Entry { name: name.into(), shape: shape.to_vec(), range: range.clone(), start });
        range
    }

    /// The number of weights.
    pub fn size(&self) -> usize {
        self.entries.last().map_or(0, |entry| entry.range.end)
    }

    /// The arrays, in order.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Fresh weights.
    pub fn initialise(&self, rng: &mut Rng) -> Vec<f32> {
        let mut weights = Vec::with_capacity(self.size());
        for Entry { shape, range, start, .. } in self.entries.iter().filter(|entry| !entry.range.is_empty()) {
            match *start {
                Start::Constant(value) => weights.resize(range.end, value),
                Start::Orthogonal(gain) => {
                    let columns = shape.last().copied().unwrap_or(1);
                    // nalgebra is column-major, so the transpose's storage is our row-major order.
                    weights.extend(orthogonal(columns, range.len() / columns, rng).iter().map(|x| gain * x));
                }
            }
        }
        weights
    }

    /// One place in `weights`, or an error if they belong to a smaller layout.
    pub fn part<'a>(weights: &'a [f32], range: &Range<usize>) -> Result<&'a [f32]> {
        weights.get(range.clone()).ok_or(Error::Length {
            what: "weight vector",
            expected: range.end,
            found: weights.len(),
        })
    }
}

/// Q of the QR factorisation of a normal matrix. Making R's diagonal positive makes Q uniform.
fn orthogonal(rows: usize, columns: usize, rng: &mut Rng) -> DMatrix<f32> {
    if rows < columns {
        return orthogonal(columns, rows, rng).transpose();
    }
    let (mut q, r) = DMatrix::<f32>::from_fn(rows, columns, |_, _| rng.sample(StandardNormal)).qr().unpack();
    for (mut column, pivot) in q.column_iter_mut().zip(&r.diagonal()) {
        column *= pivot.signum();
    }
    q
}

#[cfg(test)]
mod tests {
    use metarl_core::Seed;

    use super::*;

    #[test]
    fn the_shorter_side_of_a_matrix_is_orthonormal_times_the_gain() {
        for (rows, columns) in [(7, 3), (3, 7), (5, 5), (6, 1)] {
            let mut layout = Layout::default();
            layout.add("matrix", &[rows, columns], Start::Orthogonal(2.0));
            let matrix = DMatrix::from_row_slice(rows, columns, &layout.initialise(&mut Seed(0).rng()));
            let gram =
                if rows < columns { &matrix * matrix.transpose() } else { matrix.transpose() * &matrix };
            assert!((&gram - 4.0 * DMatrix::<f32>::identity(gram.nrows(), gram.nrows())).amax() < 1e-5);
        }
    }
}
