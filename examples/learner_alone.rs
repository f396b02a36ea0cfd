//! One learner on one environment, with no meta-learning: TRPO swings up a pendulum.
#![allow(clippy::print_stdout)]

use metarl::core::statistics::mean;
use metarl::core::{Environment, Result, Seed};
use metarl::envs_control::GymPendulum;
use metarl::policy_gradient::{Trpo, TrpoSettings, train};

fn main() -> Result<()> {
    let (mut pendulum, mut rng) = (GymPendulum::default(), Seed(0).rng());
    let settings = TrpoSettings { discount: 0.95, ..Default::default() };
    let mut trpo = Trpo::new(settings, &pendulum.spec(), &mut rng)?;

    let mut returns = Vec::new();
    for episodes in train(&mut trpo, &mut pendulum, 2000, &mut rng).take(60) {
        returns.push(mean(episodes?.iter().map(|episode| episode.shaped_return)));
    }
    println!("the mean return went from {:.0} to {:.0}", returns[0], returns[59]);
    assert!(returns[59] > returns[0] + 400.0);
    Ok(())
}
