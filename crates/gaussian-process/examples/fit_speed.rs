//! Fits the data in a JSON file on one thread, and prints the time, the optimum and some predictions.
//!
//! `tests/peers/sklearn_side_by_side.py` writes that file, runs this and compares.
#![expect(clippy::print_stdout, reason = "an example reports its results")]

use cpu_time::ProcessTime;
use metarl_gaussian_process::nalgebra::DMatrix;
use metarl_gaussian_process::{Data, FitSettings, GaussianProcess, negative_log_likelihood};
use serde::Deserialize;
use serde_json::json;

/// Matrices are in nalgebra's form: `[values by column, rows, columns]`.
#[derive(Deserialize)]
struct Request {
    data: Data,
    penalised: bool,
    test_inputs: DMatrix<f64>,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("usage: fit_speed REQUEST.json")?;
    let Request { data, penalised, test_inputs } = serde_json::from_slice(&std::fs::read(path)?)?;
    let settings = if penalised { FitSettings::default() } else { FitSettings::unpenalised() };
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;

    let start = ProcessTime::now();
    let process = GaussianProcess::fit(data, &settings)?;
    let seconds = start.elapsed().as_secs_f64();

    let (fitted, prediction) = (&process.hyperparameters()[0], process.predict(&test_inputs)?);
    let report = json!({
        "seconds": seconds,
        "negative_log_likelihood": negative_log_likelihood(process.data(), 0, fitted)?.0,
        "log_length_scales": fitted.log_length_scales.as_slice(),
        "signal_variance": fitted.signal_variance(),
        "noise_variance": fitted.noise_variance(),
        "mean": prediction.mean.as_slice(),
        "variance": prediction.variance.as_slice(),
    });
    println!("{report}");
    Ok(())
}
