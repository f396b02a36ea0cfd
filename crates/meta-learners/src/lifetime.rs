use std::borrow::Cow;

use metarl_core::statistics::mean;
use metarl_core::{
    Environment, Episode, Mode, Outcome, Policy, PolicyWeights, Reward, Rng, Rollout, Seed, Spec, Trajectory,
    check, named_enum,
};
use metarl_nn::Layout;
use serde::{Deserialize, Serialize};

use crate::Result;

/// The most steps in one lifetime.
const MAX_STEPS: usize = 1_000_000;

/// How long a lifetime is, and what it may see.
///
/// It adapts after each of `updates` batches. Episodes run on across batches. Then it starts afresh for
/// `final_episodes` episodes, which give its score.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LifetimeSettings {
    /// How many times it adapts.
    pub updates: usize,
    /// Steps before each adaptation.
    pub batch_steps: usize,
    /// Episodes after the last adaptation.
    pub final_episodes: usize,
    /// A time limit that is no longer than the environment's own.
    pub episode_steps: Option<usize>,
    /// The reward that everything inside the lifetime sees.
    pub reward: Reward,
}

impl Default for LifetimeSettings {
    fn default() -> Self {
        Self { updates: 4, batch_steps: 500, final_episodes: 1, episode_steps: None, reward: Reward::Sparse }
    }
}

impl LifetimeSettings {
    /// Checks that every setting is in range, for environments of this `spec`.
    pub fn check(&self, spec: &Spec) -> metarl_core::Result<()> {
        check::within("lifetime.updates", self.updates, 1..=MAX_STEPS)?;
        check::within("lifetime.batch_steps", self.batch_steps, 1..=MAX_STEPS)?;
        check::within("lifetime.final_episodes", self.final_episodes, 1..=MAX_STEPS)?;
        check::within("lifetime.episode_steps", self.time_limit(spec), 1..=spec.episode_steps)?;
        let steps = self.max_steps(spec);
        check::require(
            steps <= MAX_STEPS,
            "lifetime",
            format_args!("has {steps} steps, and the limit is {MAX_STEPS}"),
        )
    }

    /// The steps before the final episodes.
    pub fn adaptation_steps(&self) -> usize {
        self.updates.saturating_mul(self.batch_steps)
    }

    /// The steps of a lifetime in which no episode ends early.
    pub fn max_steps(&self, spec: &Spec) -> usize {
        self.adaptation_steps().saturating_add(self.final_episodes.saturating_mul(self.time_limit(spec)))
    }

    fn time_limit(&self, spec: &Spec) -> usize {
        self.episode_steps.unwrap_or(spec.episode_steps)
    }
}

named_enum! {
    /// A handicap in evaluation, which shows what a method's score rests on.
    pub enum Control as "control" {
        /// Each lifetime gets fresh random weights in place of the meta-learned ones.
        Untrained = "untrained",
        /// The recurrent agent, or the teacher, forgets everything after each step.
        NoMemory = "no-memory",
        /// The reward inside the lifetime is always zero.
        NoSparseInput = "no-sparse-input",
        /// Each batch's signal reaches the learner in a random order.
        Shuffled = "shuffled",
        /// The learner keeps its meta-learned start, but trains on the sparse reward.
        SparseSignal = "sparse-signal",
    }
}

/// What a lifetime is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// An outer update. This seeds the meta-learner's own exploration, such as a signal's noise, which
    /// differs between lifetimes even where they share every other random number.
    Train(Seed),
    /// A score. A learned signal gives its mean, and one more episode tries the mean action.
    Evaluate(Option<Control>),
}

impl Purpose {
    pub(crate) fn is_training(self) -> bool {
        matches!(self, Self::Train(_))
    }

    /// The seed for what is meta-learned, in a lifetime that has `seed`.
    pub(crate) fn exploration(self, seed: Seed) -> Seed {
        if let Self::Train(exploration) = self { exploration } else { seed }
    }

    pub(crate) fn has(self, control: Control) -> bool {
        self == Self::Evaluate(Some(control))
    }

    /// Refuses a control that would change nothing, since the method has no `missing` part.
    pub(crate) fn refuse(self, control: Control, missing: &str) -> metarl_core::Result<()> {
        check::require(
            !self.has(control),
            "control",
            format_args!("cannot be `{control}`: this method has no {missing}"),
        )
    }

    /// The meta-learned `weights`, unless the control replaces them.
    pub(crate) fn weights<'a>(self, layout: &Layout, weights: &'a [f32], seed: Seed) -> Cow<'a, [f32]> {
        match self.has(Control::Untrained) {
            true => layout.initialise(&mut seed.named("untrained").rng()).into(),
            false => weights.into(),
        }
    }
}

/// A stretch of a [`Lifetime`] under one policy.
#[derive(Debug, Clone, PartialEq)]
pub struct Batch {
    /// What the lifetime saw.
    pub trajectory: Trajectory,
    /// How it really went.
    pub outcome: Outcome,
    /// What the learner then trained on, if anything.
    pub feedback: Vec<f32>,
}

/// Everything that happened to one learner on one task.
#[derive(Debug, Clone, PartialEq)]
pub struct Lifetime {
    /// One batch for each adaptation.
    pub adaptation: Vec<Batch>,
    /// The final episodes.
    pub last: Batch,
    /// Whole episodes from before any adaptation.
    pub before: Vec<Episode>,
    /// An episode of mean actions after the last adaptation. Only evaluation runs one.
    pub mean_action: Vec<Episode>,
    /// The adapted policy, in evaluation, if the learner gives its weights.
    pub policy: Option<PolicyWeights>,
}

impl Lifetime {
    /// The batches of adaptation, and then the final episodes.
    pub fn batches(&self) -> impl Iterator<Item = &Batch> {
        self.adaptation.iter().chain([&self.last])
    }
}

/// The share of `episodes` that succeeded.
pub(crate) fn success(episodes: &[Episode]) -> f64 {
    mean(episodes.iter().map(|episode| episode.success))
}

/// Whatever acts and adapts inside a lifetime.
pub(crate) trait Subject {
    /// The policy that lives the lifetime.
    fn policy(&mut self) -> &mut dyn Policy;

    /// A copy of that policy, for an episode that must leave no trace.
    fn double(&self) -> Result<Box<dyn Policy>>;

    /// Whether the policy adapts as it acts, so that only its first episode comes before adaptation.
    fn remembers(&self) -> bool {
        false
    }

    /// Adapts to a batch, and returns the feedback that it trained on.
    fn adapt(&mut self, trajectory: &Trajectory, rng: &mut Rng) -> Result<Vec<f32>>;
}

/// The one lifetime loop.
pub(crate) fn live(
    subject: &mut dyn Subject,
    environment: &mut dyn Environment,
    settings: &LifetimeSettings,
    purpose: Purpose,
    seed: Seed,
) -> Result<Lifetime> {
    let spec = environment.spec();
    settings.check(&spec)?;
    purpose.refuse(Control::SparseSignal, "meta-learned start that a signal adapts")?;
    let visible = if purpose.has(Control::NoSparseInput) { Reward::Zero } else { settings.reward };
    let mut rollout = Rollout::new(environment, visible).with_time_limit(settings.time_limit(&spec));
    let [mut acting, mut adapting, mut aside] =
        ["acting", "adapting", "aside"].map(|name| seed.named(name).rng());
    let is_evaluation = !purpose.is_training();

    // Counting every episode that fits in the first batch would favour those that end early.
    let sure_to_fit = settings.batch_steps / settings.time_limit(&spec);
    let unadapted = if subject.remembers() { sure_to_fit.min(1) } else { sure_to_fit };
    let mut before = Vec::new();
    if unadapted == 0 && is_evaluation {
        before = rollout.episodes(1, &mut *subject.double()?, Mode::Sampled, &mut aside)?.1.episodes;
    }

    let mut adaptation = Vec::with_capacity(settings.updates);
    for _ in 0..settings.updates {
        let (trajectory, outcome) =
            rollout.steps(settings.batch_steps, subject.policy(), Mode::Sampled, &mut acting)?;
        let feedback = subject.adapt(&trajectory, &mut adapting)?;
        adaptation.push(Batch { trajectory, outcome, feedback });
    }
    before.extend(&adaptation[0].outcome.episodes[..unadapted]);

    let mut mean_action = Vec::new();
    if is_evaluation {
        mean_action = rollout.episodes(1, &mut *subject.double()?, Mode::Mean, &mut aside)?.1.episodes;
    }
    let (trajectory, outcome) =
        rollout.episodes(settings.final_episodes, subject.policy(), Mode::Sampled, &mut acting)?;
    Ok(Lifetime {
        adaptation,
        last: Batch { trajectory, outcome, feedback: Vec::new() },
        before,
        mean_action,
        policy: None,
    })
}
