//! Every learner learns, alone, through the public interface.
#![expect(clippy::print_stdout, reason = "the long runs report what they measured")]

use metarl_core::statistics::mean;
use metarl_core::{
    Advantages, End, Environment, Feedback, LearnerFactory, Mode, Result, Reward, Rewards, Rng, Rollout,
    Seed, Spec, Step,
};
use metarl_envs_control::GymPendulum;
use metarl_policy_gradient::{
    LearnerSettings, PpoSettings, RebelSettings, SacSettings, TrpoSettings, VpgSettings, train,
};
use rand::RngExt;
use rand::seq::SliceRandom;

/// One step: the action should repeat a cue of ±0.7. No policy that ignores the cue earns over −0.49.
struct Echo(f32);

impl Environment for Echo {
    fn spec(&self) -> Spec {
        Spec { observation_size: 1, action_size: 1, episode_steps: 1 }
    }

    fn reset(&mut self, rng: &mut Rng, observation: &mut [f32]) -> Result<()> {
        self.0 = if rng.random() { 0.7 } else { -0.7 };
        observation[0] = self.0;
        Ok(())
    }

    fn step(&mut self, action: &[f32], _: &mut [f32]) -> Result<Step> {
        let reward = -(action[0].clamp(-1.0, 1.0) - self.0).powi(2);
        Ok(Step { reward, success: false, end: Some(End::Terminated) })
    }
}

/// The mean action's reward after training. The control gets each batch's rewards in a random order.
fn echo_score<F: Feedback>(factory: &dyn LearnerFactory<F>, seed: u64, is_control: bool) -> Result<f64> {
    let (mut echo, mut rng) = (Echo(0.0), Seed(seed).rng());
    let mut learner = factory.build(&echo.spec(), &mut rng)?;
    let mut rollout = Rollout::new(&mut echo, Reward::Shaped);
    for _ in 0..12 {
        let (trajectory, mut outcome) =
            rollout.steps(400, &mut *learner.policy()?, Mode::Sampled, &mut rng)?;
        if is_control {
            outcome.shaped_rewards.shuffle(&mut rng);
        }
        learner.update(&trajectory, &F::from(outcome.shaped_rewards), &mut rng)?;
    }
    Ok(mean(rollout.steps(200, &mut *learner.policy()?, Mode::Mean, &mut rng)?.1.shaped_rewards))
}

fn assert_learns<F: Feedback>(settings: &LearnerSettings) -> Result<()>
where
    LearnerSettings: LearnerFactory<F>,
{
    let scores = |is_control| {
        (0..3).map(|seed| echo_score::<F>(settings, seed, is_control)).collect::<Result<Vec<_>>>()
    };
    let (learned, control) = (scores(false)?, scores(true)?);
    assert!(learned.iter().all(|&score| score > -0.12), "{settings:?} scored {learned:?}");
    assert!(mean(control.iter().copied()) < -0.25, "the control of {settings:?} scored {control:?}");
    Ok(())
}

#[test]
fn on_policy_learners_learn_from_rewards_and_from_advantages() -> Result<()> {
    let hidden = || vec![16];
    for settings in [
        LearnerSettings::Ppo(PpoSettings { hidden: hidden(), learning_rate: 1e-3, ..Default::default() }),
        LearnerSettings::Trpo(TrpoSettings { hidden: hidden(), ..Default::default() }),
        LearnerSettings::Vpg(VpgSettings { hidden: hidden(), learning_rate: 0.02, ..Default::default() }),
        LearnerSettings::Rebel(RebelSettings { hidden: hidden(), learning_rate: 3e-3, ..Default::default() }),
    ] {
        assert_learns::<Rewards>(&settings)?;
        assert_learns::<Advantages>(&settings)?;
    }
    Ok(())
}

#[test]
fn sac_learns_from_rewards_and_refuses_advantages() -> Result<()> {
    let settings = LearnerSettings::Sac(SacSettings {
        hidden: vec![16],
        learning_rate: 0.01,
        minibatch_size: 64,
        replay_ratio: 0.1,
        ..Default::default()
    });
    assert!(settings.check::<Advantages>().unwrap_err().to_string().contains("needs their rewards"));
    assert_learns::<Rewards>(&settings)
}

/// Trains on the pendulum on three seeds. Each must then average −200 over 100 new episodes.
fn assert_swings_up(settings: LearnerSettings, steps: usize, batch_steps: usize) -> Result<()> {
    for seed in 0..3 {
        let (mut pendulum, mut rng) = (GymPendulum::default(), Seed(seed).rng());
        let mut learner = settings.build(&pendulum.spec(), &mut rng)?;
        train(&mut *learner, &mut pendulum, batch_steps, &mut rng)
            .take(steps / batch_steps)
            .try_for_each(|batch| batch.map(drop))?;
        let mut rollout = Rollout::new(&mut pendulum, Reward::Shaped);
        let (_, outcome) = rollout.episodes(100, &mut *learner.policy()?, Mode::Mean, &mut rng)?;
        let score = mean(outcome.episodes.iter().map(|episode| episode.shaped_return));
        println!("{}, seed {seed}: mean return {score:.0} after {steps} steps", settings.algorithm());
        assert!(score >= -200.0);
    }
    Ok(())
}

#[test]
#[ignore = "a long learning run"]
fn ppo_swings_up_the_pendulum() -> Result<()> {
    let settings = PpoSettings { discount: 0.9, learning_rate: 1e-3, ..Default::default() };
    assert_swings_up(LearnerSettings::Ppo(settings), 300_000, 2000)
}

#[test]
#[ignore = "a long learning run"]
fn trpo_swings_up_the_pendulum() -> Result<()> {
    assert_swings_up(
        LearnerSettings::Trpo(TrpoSettings { discount: 0.95, ..Default::default() }),
        300_000,
        2000,
    )
}

#[test]
#[ignore = "a long learning run"]
fn rebel_swings_up_the_pendulum() -> Result<()> {
    let settings = RebelSettings { discount: 0.9, advantage_scale: 0.1, ..Default::default() };
    assert_swings_up(LearnerSettings::Rebel(settings), 300_000, 2000)
}

#[test]
#[ignore = "a long learning run"]
fn sac_swings_up_the_pendulum() -> Result<()> {
    assert_swings_up(LearnerSettings::Sac(SacSettings::default()), 20_000, 1)
}
