use std::path::PathBuf;

use metarl_envs_metaworld::{Goal, MetaWorld, Problem, SPEC, Variation};

use super::failure::{Failure, Result};
use super::output;
use super::threads::Threads;

/// Many times the size of a whole episode, however it is laid out.
const MAX_FILE_MIB: u64 = 4;

#[derive(clap::Args)]
pub struct Args {
    /// JSON with "problem", "params" (the variation), "goal_visible" and "actions" (rows of 4 values)
    file: PathBuf,
    #[command(flatten)]
    threads: Threads,
    /// Print every observation, reward, success and joint state, as one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(serde::Deserialize)]
struct Recording {
    problem: Problem,
    params: Vec<f64>,
    goal_visible: bool,
    actions: Vec<Vec<f32>>,
}

/// States have one more entry than steps, since the first is the reset's.
#[derive(Default, serde::Serialize)]
struct Trace {
    observations: Vec<Vec<f32>>,
    rewards: Vec<f64>,
    successes: Vec<bool>,
    qpos: Vec<Vec<f64>>,
    qvel: Vec<Vec<f64>>,
}

pub fn run(args: &Args) -> Result<()> {
    args.threads.start()?;
    let (variation, recording) = parse(&metarl::read_text(&args.file, MAX_FILE_MIB)?)
        .map_err(|error| Failure::bad_input(format_args!("{}: {error}", args.file.display())))?;
    let mut environment =
        MetaWorld::new(variation, if recording.goal_visible { Goal::Visible } else { Goal::Hidden })?;
    let (mut trace, mut observation) = (Trace::default(), [0.0; SPEC.observation_size]);
    environment.restart(&mut observation)?;
    trace.push_state(&environment, &observation);
    for action in &recording.actions {
        let outcome = environment.advance(action, &mut observation)?;
        trace.rewards.push(outcome.reward);
        trace.successes.push(outcome.success);
        trace.push_state(&environment, &observation);
    }

    if args.json {
        return output::json(&trace);
    }
    let total = trace.rewards.iter().fold(0.0, |total, reward| total + reward);
    let result = match trace.successes.iter().position(|&success| success) {
        Some(index) => format!("first success at step {}", index + 1),
        None => "no success".to_owned(),
    };
    output::line(format_args!("{} steps, return {total:.3}, {result}", trace.rewards.len()))
}

/// Reads a recording and checks all of it, before any simulation.
fn parse(text: &str) -> std::result::Result<(Variation, Recording), Box<dyn std::error::Error>> {
    let recording: Recording = serde_json::from_str(text).map_err(|error| {
        if error.is_data() { error.to_string() } else { format!("not valid JSON: {error}") }
    })?;
    let steps = recording.actions.len();
    if steps > SPEC.episode_steps {
        return Err(
            format!("there are {steps} actions, but an episode ends after {}", SPEC.episode_steps).into()
        );
    }
    for (index, action) in recording.actions.iter().enumerate() {
        SPEC.check_action(action).map_err(|error| format!("actions[{index}]: {error}"))?;
    }
    Ok((Variation::new(recording.problem, &recording.params)?, recording))
}

impl Trace {
    fn push_state(&mut self, environment: &MetaWorld, observation: &[f32]) {
        let motion = environment.save().motion;
        self.observations.push(observation.to_vec());
        self.qpos.push(motion.positions);
        self.qvel.push(motion.velocities);
    }
}
