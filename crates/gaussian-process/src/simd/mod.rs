//! The loops that take the time, compiled for each instruction set and chosen at run time.

mod distances;
mod exp;
mod pair_sums;

pub(crate) use distances::{subtract_half_squares, weighted_squares};
pub(crate) use exp::exp_in_place;
pub(crate) use pair_sums::{PairKernel, PairSums, Side, Triangle};

/// Vectors in flight at once: two multiply-add units with a latency of four cycles need eight.
const TILE: usize = 8;
