use rand::{Rng as _, SeedableRng};
use rand_xoshiro::SplitMix64;

/// The random generator of every metarl crate. Its stream is the same on every platform.
pub type Rng = rand_xoshiro::Xoshiro256PlusPlus;

/// A node in a tree of independent random streams.
///
/// Work that derives its seed from its position, such as (run, update, lifetime), gives the same
/// result whichever thread does it and whatever ran before.
///
/// ```
/// use metarl_core::Seed;
///
/// let lifetime = Seed(7).named("training").child(12).child(3);
/// assert_eq!(lifetime.rng(), lifetime.rng());
/// assert_ne!(lifetime, Seed(7).named("training").child(3).child(12));
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Seed(pub u64);

impl Seed {
    /// The seed of the `index`-th part of this work.
    #[must_use]
    pub fn child(self, index: usize) -> Self {
        Self(scramble(scramble(self.0) ^ index as u64))
    }

    /// The seed of the part of this work called `name`.
    #[must_use]
    pub fn named(self, name: &str) -> Self {
        name.bytes().fold(self.child(usize::MAX), |seed, byte| seed.child(byte.into()))
    }

    /// A generator at the start of this seed's stream.
    pub fn rng(self) -> Rng {
        Rng::seed_from_u64(self.0)
    }
}

fn scramble(value: u64) -> u64 {
    SplitMix64::seed_from_u64(value).next_u64()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn nearby_positions_never_share_a_seed() {
        let mut seen = HashSet::new();
        for run in 0..20 {
            for update in 0..50 {
                assert!((0..50).all(|index| seen.insert(Seed(run).child(update).child(index))));
            }
        }
    }
}
