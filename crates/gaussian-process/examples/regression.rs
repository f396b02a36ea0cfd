//! Fits noisy samples of a curve, and plots the mean, the 95% band and three posterior draws.
//!
//! `cargo run --release -p metarl-gaussian-process --example regression -- [regression.svg]`
#![expect(clippy::print_stdout, reason = "an example reports its results")]

use metarl_gaussian_process::nalgebra::DMatrix;
use metarl_gaussian_process::{Data, FitSettings, GaussianProcess};
use plotters::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let inputs = DMatrix::from_fn(25, 1, |_, _| rng.random_range(-4.0..4.0));
    let targets = inputs.map(|x: f64| (1.5 * x).sin() + 0.1 * rng.sample::<f64, _>(StandardNormal));

    let settings = FitSettings { restarts: 3, ..FitSettings::default() };
    let process = GaussianProcess::fit(Data::new(inputs.clone(), targets.clone())?, &settings)?;
    let grid = DMatrix::from_fn(201, 1, |row, _| -6.0 + 0.06 * row as f64);
    let prediction = process.predict(&grid)?;
    let draws = process.posterior().sample(&grid, 0, 3, &mut rng)?;

    let path = std::env::args().nth(1).unwrap_or("regression.svg".into());
    let canvas = SVGBackend::new(&path, (800, 450)).into_drawing_area();
    canvas.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&canvas)
        .caption("Mean, 95% band and three draws", ("sans-serif", 20))
        .margin(15)
        .set_left_and_bottom_label_area_size(40)
        .build_cartesian_2d(-6.0..6.0, -3.0..3.0)?;
    chart.configure_mesh().disable_mesh().draw()?;

    let curve = |values: &[f64]| Vec::from_iter(grid.iter().copied().zip(values.iter().copied()));
    let reach = prediction.variance.map(|variance| 1.96 * variance.sqrt());
    let mut band = curve((&prediction.mean + &reach).as_slice());
    band.extend(curve((&prediction.mean - &reach).as_slice()).into_iter().rev());
    chart.draw_series([Polygon::new(band, BLUE.mix(0.15))])?;
    for draw in draws.column_iter() {
        chart.draw_series(LineSeries::new(curve(draw.as_slice()), BLUE.mix(0.35)))?;
    }
    chart.draw_series(LineSeries::new(curve(prediction.mean.as_slice()), BLUE.stroke_width(2)))?;
    chart.draw_series(inputs.iter().zip(&targets).map(|(&x, &y)| Circle::new((x, y), 3, BLACK.filled())))?;
    canvas.present()?;

    let noise = process.hyperparameters()[0].log_noise_std.exp();
    println!("The fitted noise is {noise:.3}, where the true one is 0.1. The plot is in {path}.");
    Ok(())
}
