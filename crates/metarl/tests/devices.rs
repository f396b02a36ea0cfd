//! Every back end that is compiled in agrees with the CPU, and any other is refused with the remedy.

mod support;

use metarl::core::{Result, Spec};
use metarl::nn::testing::{assert_close, noise};
use metarl::nn::{Activation, Device, GaussianTensors, Layout, Lstm, Mlp, Output, Tape, read};
use metarl::policy_gradient::{Actor, Heads, Objective, Samples, Surrogate};
use support::{Folder, assert_fails, result};

const OTHER_DEVICES: [(Device, bool); 2] =
    [(Device::Ndarray, cfg!(feature = "ndarray")), (Device::Wgpu, cfg!(feature = "wgpu"))];
const ROWS: usize = 35;

fn samples() -> Result<Samples> {
    Samples::new(
        (&noise(3 * ROWS, 1), 3),
        (&noise(2 * ROWS, 2), 2),
        &[-2.0; ROWS],
        noise(ROWS, 3),
        &noise(ROWS, 4),
    )
}

/// The PPO loss of a recurrent actor and critic, and its gradient.
fn recurrent_ppo(device: Device) -> Result<[Vec<f32>; 2]> {
    let (mut layout, samples) = (Layout::default(), samples()?);
    let encoder =
        Mlp::new(&mut layout, "encoder", 3, (&[], Activation::Relu), Output::hidden(9, Activation::Relu))?;
    let lstm = Lstm::new(&mut layout, "lstm", 9, 11)?;
    let mut head = |name, output| Mlp::new(&mut layout, name, 11, (&[7], Activation::Tanh), output);
    let heads = [
        head("mean", Output::hidden(2, Activation::Arctan))?,
        head("log_std", Output::small(2))?,
        head("value", Output::value())?,
    ];

    let weights = noise(layout.size(), 0);
    let mut tape = Tape::new(device, &weights)?;
    let encoded = tape.input(samples.inputs(), 3).and_then(|inputs| encoder.forward(&mut tape, inputs))?;
    let memory = lstm.forward(&mut tape, encoded, &mut lstm.start(5))?;
    let [mean, log_std, value] = heads.map(|head| head.forward(&mut tape, memory.clone()));
    let heads = Heads { policy: GaussianTensors { mean: mean?, log_std: log_std? }, value: Some(value?) };
    let objective = Objective { clip: 0.2, value_weight: 0.25, entropy_weight: 0.01 };
    let (terms, gradient) = objective.gradient(tape, heads, samples.iter().enumerate(), ROWS)?;
    Ok([vec![terms.policy, terms.value, terms.entropy, terms.kl], gradient])
}

/// The outputs and the gradient of an LSTM's second chunk, with more gates than a GPU has threads.
fn carried_state(device: Device) -> Result<[Vec<f32>; 2]> {
    let mut layout = Layout::default();
    let lstm = Lstm::new(&mut layout, "lstm", 3, 261)?;
    let weights: Vec<_> = noise(layout.size(), 0).iter().map(|weight| 0.1 * weight).collect();
    let mut state = lstm.start(5);
    let mut chunk = |seed| {
        let mut tape = Tape::new(device, &weights)?;
        let inputs = tape.input(noise(3 * ROWS, seed), 3)?;
        let outputs = lstm.forward(&mut tape, inputs, &mut state)?;
        Ok([read(outputs.clone())?, tape.gradient(outputs.square().sum())?])
    };
    chunk(1).and(chunk(2))
}

/// TRPO's gradient, and a product with its Fisher matrix.
fn trust_region(device: Device) -> Result<[Vec<f32>; 2]> {
    let (mut layout, samples) = (Layout::default(), samples()?);
    let spec = Spec { observation_size: 3, action_size: 2, episode_steps: 1 };
    let actor = Actor::with_spread_network(&mut layout, &spec, &[9, 7], &[5])?;
    let weights = noise(layout.size(), 0);
    let surrogate = Surrogate::new(&actor, &weights, &samples, device)?;
    Ok([surrogate.gradient()?, surrogate.fisher_product(&noise(layout.size(), 5))?])
}

#[test]
fn a_device_agrees_with_the_cpu_or_says_how_to_get_it() -> Result<()> {
    for (device, is_compiled_in) in OTHER_DEVICES {
        if !is_compiled_in {
            let arguments = format!("train rl2 --benchmark point-goal --device {device}");
            assert_fails(Folder::new().run(&arguments), 2, &format!("--features {device}"));
            continue;
        }
        for compute in [recurrent_ppo, carried_state, trust_region] {
            for (found, expected) in compute(device)?.iter().zip(compute(Device::Cpu)?) {
                assert_close(found, &expected, 1e-4);
            }
        }
    }
    Ok(())
}

#[test]
#[ignore = "a long learning run on a software GPU"]
fn point_goal_is_learned_on_each_device_and_goes_on_elsewhere() {
    let devices =
        OTHER_DEVICES.into_iter().filter_map(|(device, is_compiled_in)| is_compiled_in.then_some(device));
    for device in devices.chain([Device::Cpu]) {
        let folder = Folder::new();
        let settings = "--preset quick --set outer.epochs=1 --set outer.learning_rate=0.02 --set test_runs=0";
        folder.text(&format!(
            "train learned-advantage --benchmark point-goal {settings} --updates 1 --out run"
        ));
        folder.text(&format!("resume run --updates 15 --device {device}"));
        let success = |options: &str| {
            result(folder.run(&format!("eval run --runs 2 --json {options}")))["sampled"]["success"]
                .as_f64()
                .unwrap()
        };
        let (trained, untrained) = (success("--weights latest"), success("--control untrained"));
        println!("{device}: {trained:.2}, against {untrained:.2} untrained");
        assert!(trained > untrained + 0.1);
    }
}
