//! The CPU kernels, on plain slices. Each picks its vector instructions at run time, up to AVX-512.

pub(crate) mod dense;
pub(crate) mod elementwise;
pub(crate) mod lstm;
pub(crate) mod product;

/// Runs `work` compiled for the widest vectors that this CPU has.
///
/// Mark the closure `#[inline(always)]`, or it is compiled for the oldest CPU. The `FnOnce` bound
/// matters too: a closure passed straight to `dispatch` can silently lose its target features.
#[inline(always)]
pub(crate) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}
