//! Reading the reference cases, whose format `oracle_cases/README.md` describes.

use std::path::Path;

use metarl_pilco::gaussian_process::{Data, GaussianProcess, Hyperparameters, NetworkParameters};
use metarl_pilco::nalgebra::{DMatrix, DVector};
use metarl_pilco::{Controller, Cost, Gaussian, Interface, Parameters, Problem};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// The cases that come with the crate.
pub const BUNDLED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/oracle_cases");

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

pub fn read(path: impl AsRef<Path>) -> Outcome<Value> {
    let path = path.as_ref();
    let bytes = std::fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    Ok(serde_json::from_slice(&bytes)?)
}

pub fn field<T: DeserializeOwned>(object: &Value, key: &str) -> Outcome<T> {
    Ok(T::deserialize(&object[key]).map_err(|error| format!("`{key}`: {error}"))?)
}

pub fn vector(object: &Value, key: &str) -> Outcome<DVector<f64>> {
    Ok(field::<Vec<f64>>(object, key)?.into())
}

pub fn matrix(object: &Value, key: &str) -> Outcome<DMatrix<f64>> {
    let rows: Vec<Vec<f64>> = field(object, key)?;
    let columns = rows.first().map_or(0, Vec::len);
    if rows.iter().any(|row| row.len() != columns) {
        return Err(format!("the rows of `{key}` differ in length").into());
    }
    Ok(DMatrix::from_row_slice(rows.len(), columns, &rows.concat()))
}

/// The numbers of a nested array, in order.
pub fn numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(items) => items.iter().flat_map(numbers).collect(),
        other => other.as_f64().into_iter().collect(),
    }
}

pub fn gaussian(object: &Value) -> Outcome<Gaussian> {
    Ok(Gaussian { mean: vector(object, "mean")?, covariance: matrix(object, "covariance")? })
}

pub fn data(object: &Value) -> Outcome<Data> {
    Ok(Data::new(matrix(object, "inputs")?, matrix(object, "targets")?)?)
}

/// The model, or the same on its rows ⌊i n / points⌋.
pub fn model(object: &Value, points: Option<usize>) -> Outcome<GaussianProcess> {
    let all = data(object)?;
    let points = points.unwrap_or(all.points());
    let rows: Vec<usize> = (0..points).map(|row| row * all.points() / points).collect();
    let data = Data::new(all.inputs().select_rows(&rows), all.targets().select_rows(&rows))?;
    let (signal, noise) = (vector(object, "log_signal_std")?, vector(object, "log_noise_std")?);
    let scales = matrix(object, "log_lengthscales")?;
    let hyperparameters =
        scales.row_iter().zip(signal.iter().zip(&noise)).map(|(scales, (&signal, &noise))| Hyperparameters {
            log_length_scales: scales.transpose(),
            log_signal_std: signal,
            log_noise_std: noise,
        });
    let inducing = object.get("inducing_inputs").map(|_| matrix(object, "inducing_inputs")).transpose()?;
    Ok(GaussianProcess::new(data, hyperparameters.collect(), inducing)?)
}

/// A controller's parameters, or their gradient.
pub fn parameters(object: &Value) -> Outcome<Parameters> {
    if object.get("weights").is_some() {
        return Ok(Parameters::Linear { weights: matrix(object, "weights")?, bias: vector(object, "bias")? });
    }
    Ok(Parameters::RadialBasis(NetworkParameters {
        centres: matrix(object, "centres")?,
        targets: matrix(object, "targets")?,
        log_length_scales: matrix(object, "log_lengthscales")?,
    }))
}

/// A controller that sees all of `inputs` values.
pub fn plain_controller(object: &Value, inputs: usize) -> Outcome<Controller> {
    let (policy_inputs, max_action) = ((0..inputs).collect(), field(object, "max_action")?);
    let interface = Interface { state_size: inputs, angles: vec![], policy_inputs, max_action };
    Ok(Controller::new(interface, parameters(&object["parameters"])?)?)
}

pub fn cost(object: &Value) -> Outcome<Cost> {
    Ok(Cost {
        target: vector(object, "target")?,
        weight: matrix(object, "weight")?,
        widths: field(object, "widths")?,
        exploration: field(object, "exploration")?,
    })
}

/// The input of a `policy_*` case.
pub struct Policy {
    pub problem: Problem,
    pub model: GaussianProcess,
    pub controller: Controller,
}

impl Policy {
    pub fn new(input: &Value, points: Option<usize>) -> Outcome<Self> {
        let problem = Problem {
            start: Gaussian {
                mean: vector(input, "initial_mean")?,
                covariance: matrix(input, "initial_covariance")?,
            },
            horizon: field(input, "horizon")?,
            discount: field(input, "discount")?,
            angles: field(input, "angle_indices")?,
            model_inputs: field(input, "model_input_indices")?,
            policy_inputs: field(input, "policy_input_indices")?,
            max_action: field(&input["controller"], "max_action")?,
            cost: cost(&input["cost"])?,
        };
        let controller =
            Controller::new(problem.interface(), parameters(&input["controller"]["parameters"])?)?;
        Ok(Self { problem, model: model(&input["model"], points)?, controller })
    }

    /// Compares a total cost and its gradient with those that the `case` expects.
    pub fn check(case: &Value, value: f64, gradient: &DVector<f64>) -> Outcome {
        let (expected, tolerance) = (&case["expected"], &case["tolerance"]);
        compare("value", &[value], &numbers(&expected["value"]), field(tolerance, "value")?, 1.0)?;
        let reference = parameters(&expected["gradient"])?.flatten();
        compare("gradient", gradient.as_slice(), reference.as_slice(), field(tolerance, "gradient")?, 0.0)
    }
}

/// Requires max |found − expected| ≤ tolerance · max(least scale, max |expected|).
pub fn compare(what: &str, found: &[f64], expected: &[f64], tolerance: f64, least_scale: f64) -> Outcome {
    if found.len() != expected.len() {
        return Err(format!("{what} has {} values, but {} are expected", found.len(), expected.len()).into());
    }
    let bound = tolerance * expected.iter().fold(least_scale, |scale, value| scale.max(value.abs()));
    match found.iter().zip(expected).find(|(a, b)| (*a - *b).abs() > bound || a.is_nan()) {
        Some((a, b)) => Err(format!("{what} has {a:e} for {b:e}, further than {bound:e}").into()),
        None => Ok(()),
    }
}
