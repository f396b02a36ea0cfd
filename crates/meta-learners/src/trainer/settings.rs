use metarl_core::{Result, Reward, check};
use serde::{Deserialize, Serialize};

const MAX_UPDATES: usize = 10_000_000;
const MAX_LIFETIMES: usize = 10_000;

/// The settings of a [`Trainer`](crate::Trainer), which all meta-learners share.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TrainerSettings {
    /// The outer updates in the whole run.
    pub updates: usize,
    /// Lifetimes for each update.
    pub lifetimes: usize,
    /// How many of them share a task, and under a learned signal also a learner and its action noise. An
    /// agent with no critic then compares lifetimes within a group, which cancels the luck that they share.
    pub group_size: usize,
    /// Into how many parts the lifetimes are split, for threads or ranks to work on. Results depend
    /// on this, in their last bits, and never on the number of threads or ranks.
    pub shards: usize,
    /// The reward that the outer objective maximises.
    pub reward: Reward,
    /// τ: each problem's shaped reward is rescaled so that its mean size over training is this.
    pub reward_scale: f32,
    /// How many of the latest training lifetimes score the model. With 0, the latest model is the best.
    pub score_lifetimes: usize,
    /// How many of each one's last episodes count.
    pub score_episodes: usize,
    /// If above 0, the model is scored on the validation split instead, once in this many updates.
    pub validation_interval: usize,
    /// If above 0, training stops after this many updates with no new best score.
    pub patience: usize,
}

impl Default for TrainerSettings {
    fn default() -> Self {
        Self {
            updates: 100,
            lifetimes: 16,
            group_size: 1,
            shards: 4,
            reward: Reward::Shaped,
            reward_scale: 0.01,
            score_lifetimes: 64,
            score_episodes: 1,
            validation_interval: 0,
            patience: 0,
        }
    }
}

impl TrainerSettings {
    /// Checks that every setting is in range.
    pub fn check(&self) -> Result<()> {
        check::within("outer.updates", self.updates, 1..=MAX_UPDATES)?;
        check::within("outer.lifetimes", self.lifetimes, 1..=MAX_LIFETIMES)?;
        let fits = self.lifetimes.is_multiple_of(self.group_size);
        check::require(
            fits,
            "outer.group_size",
            format_args!("must divide the {} of `outer.lifetimes`", self.lifetimes),
        )?;
        check::within("outer.shards", self.shards, 1..=MAX_LIFETIMES)?;
        check::require(self.reward != Reward::Zero, "outer.reward", "must be `shaped` or `sparse`")?;
        check::positive("outer.reward_scale", self.reward_scale)?;
        check::within("outer.score_lifetimes", self.score_lifetimes, 0..=MAX_LIFETIMES)?;
        check::within("outer.score_episodes", self.score_episodes, 1..=MAX_LIFETIMES)?;
        check::within("outer.validation_interval", self.validation_interval, 0..=MAX_UPDATES)?;
        let is_scored = self.score_lifetimes > 0 || self.validation_interval > 0;
        let reason =
            "needs a score to wait for: set `outer.validation_interval` or `outer.score_lifetimes` too";
        check::require(self.patience == 0 || is_scored, "outer.patience", reason)?;
        check::within("outer.patience", self.patience, 0..=MAX_UPDATES)
    }
}
