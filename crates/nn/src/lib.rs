//! Small neural networks on Burn.
