//! Drawing. These tests need EGL: on Debian, `libegl1` and `libgl1-mesa-dri`.

#![cfg(feature = "render")]

use metarl_core::Seed;
use metarl_envs_metaworld::{Clip, Error, Goal, MetaWorld, Problem, Renderer, Variation};

fn door(x: f64) -> Variation {
    Variation::new(Problem::DoorOpen, &[x, 0.9, 0.15]).unwrap()
}

#[test]
#[ignore = "needs EGL"]
fn a_picture_follows_the_arm_and_the_fixture() {
    let picture = |variation, steps| {
        let (mut environment, mut observation) =
            (MetaWorld::new(variation, Goal::Hidden).unwrap(), [0.0; 39]);
        environment.restart(&mut observation).unwrap();
        (0..steps).for_each(|_| _ = environment.advance(&[1.0, 0.0, 0.0, 0.0], &mut observation).unwrap());
        Renderer::new(variation, 80, 60).unwrap().draw(&environment.save()).unwrap().to_vec()
    };
    let first = picture(door(0.0), 0);
    let changed = |other: Vec<u8>| first.chunks(3).zip(other.chunks(3)).filter(|(a, b)| a != b).count();
    assert_eq!(first.len(), 80 * 60 * 3);
    assert_eq!(changed(picture(door(0.0), 0)), 0);
    assert!(changed(picture(door(0.0), 20)) > 200);
    assert!(changed(picture(door(0.1), 0)) > 200);
}

#[test]
#[ignore = "needs EGL"]
fn clips_stand_side_by_side_for_as_long_as_the_longest() {
    let mut renderer = Renderer::new(door(0.0), 80, 60).unwrap();
    let clip = |caption, actions| Clip { caption, actions };
    let mut bytes = Vec::new();
    renderer.write_gif(&[clip("before", &[]), clip("after", &[1.0; 4 * 10])], &mut bytes).unwrap();
    let decoder = gif::Decoder::new(&bytes[..]).unwrap();
    assert_eq!((decoder.width(), decoder.height()), (160, 60));
    assert_eq!(decoder.into_iter().count(), 1 + 10_usize.div_ceil(4));

    for bad in [clip("ñ", &[]), clip("", &[0.0; 5]), clip("", &[f32::NAN; 4]), clip("", &[0.0; 4 * 501])] {
        assert!(renderer.write_gif(&[bad], Vec::new()).is_err());
    }
    assert!(renderer.write_gif(&[], Vec::new()).is_err());
}

#[test]
fn an_impossible_size_is_refused() {
    let variation = Variation::sample(Problem::Reach, &mut Seed(0).rng());
    for (width, height) in [(0, 60), (80, 5000)] {
        assert!(matches!(
            Renderer::new(variation, width, height),
            Err(Error::Core(metarl_core::Error::Setting { .. }))
        ));
    }
}
