//! The rate of the networks' passes on one thread: `cargo bench -p metarl-nn`.
//!
//! Run it after touching a kernel. A loop that loses its vector instructions still passes every test.

#![allow(clippy::print_stdout)]

use std::hint::black_box;
use std::time::{Duration, Instant};

use metarl_core::{Result, Seed};
use metarl_nn::testing::noise;
use metarl_nn::{Activation, Adam, Device, Layout, Lstm, Mlp, Output, Tape};

/// Prints the fastest call of `work`, which does `products` multiply-adds.
fn report(name: &str, products: usize, mut work: impl FnMut() -> Result<()>) -> Result<()> {
    let (start, mut fastest) = (Instant::now(), Duration::MAX);
    while start.elapsed() < Duration::from_millis(400) {
        let call = Instant::now();
        work()?;
        fastest = fastest.min(call.elapsed());
    }
    let seconds = fastest.as_secs_f64();
    println!("{name:42} {:10.1} µs {:6.1} GFLOP/s", seconds * 1e6, 2e-9 * products as f64 / seconds);
    Ok(())
}

fn mlp(inputs: usize, hidden: &[usize], outputs: usize, rows: usize) -> Result<()> {
    let mut layout = Layout::default();
    let mlp = Mlp::new(&mut layout, "mlp", inputs, (hidden, Activation::Tanh), Output::small(outputs))?;
    let mut weights = layout.initialise(&mut Seed(0).rng());
    let (batch, gradient) = (noise(rows * inputs, 1), noise(rows * outputs, 2));
    let (mut frozen, mut adam) = (mlp.freeze(&weights)?, Adam::new(weights.len(), 1e-6, 0.5));
    let name = format!("MLP {inputs} {hidden:?} {outputs}");
    for rows in [1, rows] {
        report(&format!("{name}, {rows} rows"), rows * layout.size(), || {
            black_box(frozen.forward(&batch[..rows * inputs])?);
            Ok(())
        })?;
    }
    let skipped_input_gradient = inputs * hidden[0];
    report(&format!("{name}, training step"), rows * (3 * layout.size() - skipped_input_gradient), || {
        let mut tape = Tape::new(Device::Cpu, &weights)?;
        let batch = tape.input(&batch[..], inputs)?;
        let outputs = mlp.forward(&mut tape, batch)?;
        let gradient = tape.pull_back([(outputs, gradient.clone())])?;
        adam.step(&mut weights, &gradient)
    })
}

fn lstm(inputs: usize, units: usize, sequences: usize, steps: usize) -> Result<()> {
    let mut layout = Layout::default();
    let lstm = Lstm::new(&mut layout, "lstm", inputs, units)?;
    let (weights, rows) = (layout.initialise(&mut Seed(0).rng()), sequences * steps);
    let (batch, gradient, mut frozen) =
        (noise(rows * inputs, 1), noise(rows * units, 2), lstm.freeze(&weights)?);
    report(&format!("LSTM {units}, one step"), layout.size(), || frozen.step(&batch[..inputs]).map(|_| ()))?;
    report(&format!("LSTM {units}, gradient of {sequences} × {steps}"), 3 * rows * layout.size(), || {
        let mut tape = Tape::new(Device::Cpu, &weights)?;
        let batch = tape.input(&batch[..], inputs)?;
        let outputs = lstm.forward(&mut tape, batch, &mut lstm.start(sequences))?;
        black_box(tape.pull_back([(outputs, gradient.clone())])?);
        Ok(())
    })
}

fn main() -> Result<()> {
    mlp(39, &[64, 64], 4, 125)?;
    mlp(128, &[128, 128], 1, 2000)?;
    mlp(128, &[512], 1, 2000)?;
    lstm(32, 32, 4, 100)?;
    lstm(32, 128, 5, 400)?;
    lstm(32, 256, 5, 400)
}
