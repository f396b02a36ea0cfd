use std::f64::consts::PI;

use metarl_core::{Environment, Error, Result, Rng, Seed, Spec, Split, Step, Task, TaskDistribution, names};
use rand::RngExt;

use crate::clock::Clock;

const PROBLEM: &str = "point-goal";
const GOALS_PER_SPLIT: usize = 50;
const SPEC: Spec = Spec { observation_size: 2, action_size: 2, episode_steps: 4 };
/// The distance covered along an axis in one step at full speed.
const STRIDE: f64 = 0.4;
const SUCCESS_RADIUS: f64 = 0.5;

/// A small task family for tests and examples: a point must land near a hidden goal.
///
/// The point starts at the centre of the unit disc, and the goal lies on the upper half of the rim. The
/// observation is the position and the action a velocity. The point stays where it first meets the rim,
/// and succeeds at every step that it rests there within 0.5 of the goal. The shaped reward is
/// exp(−distance to the goal). Episodes last 4 steps.
///
/// The rim holds the point so that no sweep can visit several goals: a policy that does not know the goal
/// succeeds on about a third of the tasks at best, while random actions succeed about one time in twenty-five.
#[derive(Debug, Clone)]
pub struct PointGoal {
    seed: Seed,
}

impl PointGoal {
    /// The family whose 50 training, 50 validation and 50 test goals derive from `seed`.
    pub fn new(seed: u64) -> Self {
        Self { seed: Seed(seed).named(PROBLEM) }
    }

    /// The position of a task's goal, which its environment hides.
    pub fn goal(&self, task: &Task) -> Result<[f64; 2]> {
        names::find("problem", &task.problem, [(PROBLEM, ())])?;
        if task.variation >= GOALS_PER_SPLIT {
            let reason = format!("must be below {GOALS_PER_SPLIT}, but is {}", task.variation);
            return Err(Error::setting("variation", reason));
        }
        // One goal in each of 50 equal arcs, so that no seed bunches them. The stride is coprime to 50,
        // which spreads any first few variations over the half circle too.
        let arc = task.variation * 19 % GOALS_PER_SPLIT;
        let offset: f64 = self.seed.named(task.split.name()).child(task.variation).rng().random();
        let angle = PI * (arc as f64 + offset) / GOALS_PER_SPLIT as f64;
        Ok([angle.cos(), angle.sin()])
    }
}

impl TaskDistribution for PointGoal {
    fn spec(&self) -> Spec {
        SPEC
    }

    fn tasks(&self, split: Split) -> Vec<Task> {
        (0..GOALS_PER_SPLIT).map(|variation| Task { problem: PROBLEM.into(), split, variation }).collect()
    }

    fn build(&self, task: &Task) -> Result<Box<dyn Environment>> {
        let goal = self.goal(task)?;
        Ok(Box::new(Point { goal, position: [0.0; 2], landed: false, clock: Clock::new(SPEC) }))
    }
}

struct Point {
    goal: [f64; 2],
    position: [f64; 2],
    landed: bool,
    clock: Clock,
}

impl Environment for Point {
    fn spec(&self) -> Spec {
        SPEC
    }

    fn reset(&mut self, _: &mut Rng, observation: &mut [f32]) -> Result<()> {
        self.clock.start(observation)?;
        (self.position, self.landed) = ([0.0; 2], false);
        observation.fill(0.0);
        Ok(())
    }

    fn step(&mut self, action: &[f32], observation: &mut [f32]) -> Result<Step> {
        let (velocity, end) = self.clock.tick::<[f64; 2]>(action, observation)?;
        if !self.landed {
            let [x, y] = [0, 1].map(|axis| self.position[axis] + STRIDE * velocity[axis]);
            let radius = x.hypot(y);
            self.landed = radius >= 1.0;
            self.position = [x, y].map(|coordinate| coordinate / radius.max(1.0));
        }
        observation.copy_from_slice(&self.position.map(|coordinate| coordinate as f32));
        let distance = (self.position[0] - self.goal[0]).hypot(self.position[1] - self.goal[1]);
        Ok(Step { reward: (-distance).exp() as f32, success: self.landed && distance < SUCCESS_RADIUS, end })
    }
}
