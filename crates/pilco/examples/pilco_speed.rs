//! Times one value-and-gradient of a policy case on one thread, as `tests/peers/pilco_baseline.py` does in JAX.
//!
//! `cargo run --release -p metarl-pilco --example pilco_speed -- CASE.json [--points N]`
#![expect(clippy::print_stdout, reason = "an example reports its results")]

#[expect(dead_code, reason = "the tests read other kinds of case too")]
#[path = "../tests/support/case.rs"]
mod case;

use case::{Outcome, Policy};
use cpu_time::ProcessTime;
use metarl_core::statistics::quantile;
use metarl_pilco::Planner;
use serde_json::json;

const REPEATS: usize = 7;

fn main() -> Outcome {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (path, points) = match &arguments[..] {
        [path] => (path, None),
        [path, flag, points] | [flag, points, path] if flag == "--points" => (path, Some(points.parse()?)),
        _ => return Err("usage: pilco_speed CASE.json [--points N]".into()),
    };
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;

    let case = case::read(path)?;
    let Policy { problem, model, controller } = Policy::new(&case["input"], points)?;
    let planner = Planner::new(&problem, model.posterior())?;
    // As in a policy search, each evaluation starts from the parameters and solves for the network's weights.
    let values = controller.parameters().flatten();
    let evaluate = || planner.forecast_with_gradient(&controller.with_values(&values)?);

    let (forecast, gradient) = evaluate()?;
    let points = model.data().points();
    let checked = points == case::data(&case["input"]["model"])?.points();
    if checked {
        Policy::check(&case, forecast.total_cost, &gradient)?;
    }
    let mut seconds = [0.0; REPEATS];
    for slot in &mut seconds {
        let start = ProcessTime::now();
        std::hint::black_box(evaluate()?);
        *slot = start.elapsed().as_secs_f64();
    }
    let (value, median) = (forecast.total_cost, quantile(&seconds, 0.5));
    println!(
        "{}",
        json!({"points": points, "checked": checked, "value": value, "seconds_per_evaluation": median})
    );
    Ok(())
}
