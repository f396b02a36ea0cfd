//! Where truncated backpropagation cuts a lifetime.

use std::ops::Range;

use metarl_core::Rng;
use rand::seq::SliceRandom;

/// For each epoch in turn, consecutive runs that make up 0..`steps`.
///
/// With k = `chunk_steps` there are ⌊`steps`/k⌋ of them. The first has a random length of 1 to k, which
/// differs between epochs so that no dependency is always cut. The others share the rest equally.
pub(super) fn epochs(
    steps: usize,
    chunk_steps: usize,
    rng: &mut Rng,
) -> impl Iterator<Item = Vec<Range<usize>>> + use<> {
    let mut offsets: Vec<usize> = (1..=chunk_steps.min(steps)).collect();
    offsets.shuffle(rng);
    offsets.into_iter().cycle().map(move |offset| cut(steps, (steps / chunk_steps).saturating_sub(1), offset))
}

fn cut(steps: usize, later_chunks: usize, offset: usize) -> Vec<Range<usize>> {
    let border = |index: usize| match later_chunks {
        0 => steps,
        _ => offset + index * ((steps - offset) / later_chunks) + index.min((steps - offset) % later_chunks),
    };
    std::iter::once(0..border(0))
        .chain((0..later_chunks).map(|index| border(index)..border(index + 1)))
        .collect()
}

#[cfg(test)]
mod tests {
    use metarl_core::Seed;

    use super::*;

    #[test]
    fn the_longer_chunks_come_first() {
        assert_eq!(cut(13, 3, 2), [0..2, 2..6, 6..10, 10..13]);
    }

    #[test]
    fn chunks_cover_every_step_once_and_offsets_do_not_repeat() {
        for (steps, chunk_steps, count) in
            [(4000, 400, 10), (4500, 400, 11), (799, 400, 1), (3, 400, 1), (5, 1, 5)]
        {
            for chunks in epochs(steps, chunk_steps, &mut Seed(0).rng()).take(12) {
                assert!(chunks.len() == count && chunks.iter().all(|chunk| !chunk.is_empty()));
                assert!(chunks.into_iter().flatten().eq(0..steps));
            }
        }
        let mut offsets: Vec<_> =
            epochs(40, 4, &mut Seed(0).rng()).take(4).map(|chunks| chunks[0].end).collect();
        offsets.sort_unstable();
        assert_eq!(offsets, [1, 2, 3, 4]);
    }
}
