//! Checks every reference case in `tests/oracle_cases`, or in the folder that `METARL_ORACLE_DIR` names.

#[path = "support/case.rs"]
mod case;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use case::{Outcome, Policy, compare, field, matrix, numbers, vector};
use metarl_envs_control::{CartPole, Pendulum, System};
use metarl_pilco::gaussian_process::{
    Data, FitSettings, GaussianProcess, Hyperparameters, Moments, negative_log_likelihood,
    sparse_negative_log_likelihood,
};
use metarl_pilco::nalgebra::{DMatrix, DVector};
use metarl_pilco::{Cost, Forecast, Gaussian, Parameters, Planner, Sines};
use serde_json::Value;

type Check = fn(&Case) -> Outcome;

const KINDS: [(&str, Check); 12] = [
    ("gp_nlml_", likelihood),
    ("gp_fit_", fit),
    ("gp_moments_", model_moments),
    ("fitc_moments_", sparse_moments),
    ("trig_", sines),
    ("controller_linear_", controller),
    ("controller_rbf_", controller),
    ("cost_saturating_", cost_moments),
    ("cost_pendulum_", step_cost),
    ("cost_cartpole_", step_cost),
    ("dynamics_", dynamics),
    ("policy_", policy),
];

#[test]
fn every_case_matches() {
    // Cargo runs tests in the crate's folder, but a relative path is meant from where cargo was called.
    let caller = PathBuf::from(std::env::var_os("PWD").unwrap_or_default());
    let folder =
        std::env::var_os("METARL_ORACLE_DIR").map_or(case::BUNDLED.into(), |folder| caller.join(folder));
    check_folder(&folder).unwrap_or_else(|error| panic!("{error}"));
}

#[test]
fn an_empty_folder_an_unknown_kind_and_a_wrong_value_fail() {
    let folder = tempfile::tempdir().unwrap();
    let failure = || check_folder(folder.path()).unwrap_err().to_string();
    assert!(failure().contains("no cases"));

    let mut case = case::read(Path::new(case::BUNDLED).join("trig_1.json")).unwrap();
    std::fs::write(folder.path().join("mystery_1.json"), case.to_string()).unwrap();
    assert!(failure().contains("mystery_1.json: unknown kind"));

    let entry = &mut case["expected"]["jacobians"]["V"]["mean"][0][0][0];
    *entry = (entry.as_f64().unwrap() + 1e-6).into();
    std::fs::write(folder.path().join("trig_1.json"), case.to_string()).unwrap();
    assert!(failure().contains("trig_1.json: /jacobians/V/mean"));
}

fn check_folder(folder: &Path) -> Outcome {
    let entries = folder.read_dir().map_err(|error| format!("cannot read {}: {error}", folder.display()))?;
    let mut paths: Vec<PathBuf> = entries.map(|entry| Ok(entry?.path())).collect::<Outcome<_>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    paths.sort();
    if paths.is_empty() {
        return Err(format!("no cases in {}", folder.display()).into());
    }
    let failure = |path: &PathBuf| check_file(path).err().map(|error| format!("{}: {error}", path.display()));
    let failures: Vec<String> = paths.iter().filter_map(failure).collect();
    if failures.is_empty() {
        return Ok(());
    }
    Err(format!("{} of {} cases failed:\n{}", failures.len(), paths.len(), failures.join("\n")).into())
}

fn check_file(path: &Path) -> Outcome {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let (_, check) = KINDS.iter().find(|(prefix, _)| name.starts_with(prefix)).ok_or("unknown kind")?;
    let whole = case::read(path)?;
    check(&Case { input: &whole["input"], whole: &whole })
}

struct Case<'a> {
    whole: &'a Value,
    input: &'a Value,
}

/// The gradients of one scalar, each under its name in the case and row by row.
type Gradients = Vec<(&'static str, Vec<f64>)>;

impl Case<'_> {
    /// Compares with the expected array at a JSON pointer, at the tolerance of that name.
    fn expect(&self, pointer: &str, tolerance: &str, found: &[f64]) -> Outcome {
        let expected = self.whole["expected"].pointer(pointer).ok_or(format!("{pointer} is missing"))?;
        compare(pointer, found, &numbers(expected), field(&self.whole["tolerance"], tolerance)?, 1.0)
    }

    fn expect_gradient(&self, pointer: &str, gradient: &Gaussian) -> Outcome {
        named(gradient)
            .iter()
            .try_for_each(|(name, part)| self.expect(&format!("{pointer}/{name}"), "gradient", part))
    }

    fn expect_moments(&self, pointer: &str, moments: &Moments) -> Outcome {
        self.expect(&format!("{pointer}/M"), "value", moments.mean.as_slice())?;
        self.expect(&format!("{pointer}/S"), "value", &by_rows(&moments.covariance))?;
        self.expect(&format!("{pointer}/V"), "value", &by_rows(&moments.slope))
    }

    /// Checks the moments, and their Jacobians, which it builds from one unit cotangent for each entry.
    fn expect_jacobians(
        &self,
        moments: &Moments,
        backward: impl Fn(&Moments) -> Outcome<Gradients>,
    ) -> Outcome {
        self.expect_moments("", moments)?;
        let (inputs, outputs) = moments.slope.shape();
        let mut jacobians: BTreeMap<String, Vec<f64>> = BTreeMap::new();
        for (output, rows) in [("M", 1), ("S", outputs), ("V", inputs)] {
            for entry in (0..rows).flat_map(|row| (0..outputs).map(move |column| (row, column))) {
                let mut unit = Moments::zeros(inputs, outputs);
                match output {
                    "M" => unit.mean[entry.1] = 1.0,
                    "S" => unit.covariance[entry] = 1.0,
                    _ => unit.slope[entry] = 1.0,
                }
                for (input, gradient) in backward(&unit)? {
                    jacobians.entry(format!("/jacobians/{output}/{input}")).or_default().extend(gradient);
                }
            }
        }
        jacobians.iter().try_for_each(|(pointer, jacobian)| self.expect(pointer, "gradient", jacobian))
    }
}

fn by_rows(matrix: &DMatrix<f64>) -> Vec<f64> {
    matrix.transpose().data.into()
}

fn named(gradient: &Gaussian) -> Gradients {
    vec![("mean", gradient.mean.as_slice().into()), ("covariance", by_rows(&gradient.covariance))]
}

fn flat(hyperparameters: &Hyperparameters) -> DVector<f64> {
    hyperparameters.log_length_scales.push(hyperparameters.log_signal_std).push(hyperparameters.log_noise_std)
}

fn likelihood(case: &Case) -> Outcome {
    let (targets, logs) = (vector(case.input, "targets")?, vector(case.input, "log_hyperparameters")?);
    let data = Data::new(matrix(case.input, "inputs")?, DMatrix::from_columns(&[targets]))?;
    let &[ref scales @ .., log_signal_std, log_noise_std] = logs.as_slice() else {
        return Err("too few hyperparameters".into());
    };
    let hyperparameters =
        Hyperparameters { log_length_scales: scales.to_vec().into(), log_signal_std, log_noise_std };

    let (value, gradient) = negative_log_likelihood(&data, 0, &hyperparameters)?;
    case.expect("/nlml", "value", &[value])?;
    case.expect("/nlml_gradient", "gradient", flat(&gradient).as_slice())?;
    let (penalty, penalty_gradient) = FitSettings::default().penalty(&data, &hyperparameters)?;
    case.expect("/penalised_nlml", "value", &[value + penalty])?;
    case.expect(
        "/penalised_nlml_gradient",
        "gradient",
        (flat(&gradient) + flat(&penalty_gradient)).as_slice(),
    )?;

    let noise = hyperparameters.noise_variance();
    let prediction = GaussianProcess::new(data, vec![hyperparameters], None)?
        .predict(&matrix(case.input, "test_inputs")?)?;
    case.expect("/test_mean", "value", prediction.mean.as_slice())?;
    case.expect("/test_variance_with_noise", "value", prediction.variance.add_scalar(noise).as_slice())
}

fn fit(case: &Case) -> Outcome {
    let (data, settings) = (case::data(case.input)?, FitSettings::default());
    let reference = vector(&case.whole["expected"], "penalised_nlml")?;
    let mut reached = Vec::new();
    for (output, fitted) in
        GaussianProcess::fit(data.clone(), &settings)?.hyperparameters().iter().enumerate()
    {
        let value = negative_log_likelihood(&data, output, fitted)?.0 + settings.penalty(&data, fitted)?.0;
        // A lower optimum than the reference's is no fault.
        reached.push(if value < reference[output] { reference[output] } else { value });
    }
    case.expect("/penalised_nlml", "value", &reached)
}

fn model_moments(case: &Case) -> Outcome {
    let model = case::model(&case.input["model"], None)?;
    let propagation = model.posterior().propagate(&case::gaussian(case.input)?)?;
    case.expect_jacobians(propagation.moments(), |cotangent| Ok(named(&propagation.backward(cotangent)?)))
}

fn sparse_moments(case: &Case) -> Outcome {
    let model = case::model(&case.input["model"], None)?;
    let inducing = model.inducing_inputs().ok_or("no inducing inputs")?;
    let (value, gradient) = sparse_negative_log_likelihood(model.data(), model.hyperparameters(), inducing)?;
    case.expect("/nlml", "value", &[value])?;
    case.expect("/nlml_gradient_inducing_inputs", "gradient", &by_rows(&gradient))?;
    model_moments(case)
}

fn sines(case: &Case) -> Outcome {
    let input = case::gaussian(case.input)?;
    let sines = Sines::of_angles(input.mean.len(), &field::<Vec<usize>>(case.input, "angle_indices")?)?;
    case.expect_jacobians(&sines.moments(&input)?, |cotangent| Ok(named(&sines.backward(&input, cotangent)?)))
}

fn controller(case: &Case) -> Outcome {
    let input = case::gaussian(case.input)?;
    let controller = case::plain_controller(&case.input["controller"], input.mean.len())?;
    let action = controller.propagate(&input)?;
    case.expect_moments("/unsquashed", action.unsquashed())?;
    case.expect_jacobians(action.moments(), |cotangent| {
        let (input, parameters) = action.backward(cotangent)?;
        let parameters = match parameters {
            Parameters::Linear { weights, bias } => {
                vec![("weights", by_rows(&weights)), ("bias", bias.data.into())]
            }
            Parameters::RadialBasis(network) => vec![
                ("centres", by_rows(&network.centres)),
                ("targets", by_rows(&network.targets)),
                ("log_lengthscales", by_rows(&network.log_length_scales)),
            ],
        };
        Ok([named(&input), parameters].concat())
    })
}

fn cost_moments(case: &Case) -> Outcome {
    let (target, weight) = (vector(case.input, "target")?, matrix(case.input, "weight")?);
    let cost = Cost { target, weight, widths: vec![1.0], exploration: 0.0 };
    let moments = cost.moments(&case::gaussian(case.input)?, 1.0)?;
    case.expect("/cost_mean", "value", &[moments.mean])?;
    case.expect("/cost_variance", "value", &[moments.variance])?;
    case.expect_gradient("/cost_mean_gradient", &moments.mean_gradient)?;
    if moments.variance > 0.0 {
        case.expect_gradient("/cost_variance_gradient", &moments.variance_gradient)
    } else {
        Ok(())
    }
}

fn step_cost(case: &Case) -> Outcome {
    let angles: Vec<usize> = field(case.input, "angle_indices")?;
    let (value, gradient) =
        case::cost(&case.input["cost"])?.expected(&case::gaussian(case.input)?, &angles)?;
    case.expect("/step_cost", "value", &[value])?;
    case.expect_gradient("/gradient", &gradient)
}

fn dynamics(case: &Case) -> Outcome {
    match case.input["system"].as_str() {
        Some("pendulum") => system_dynamics(case, &Pendulum),
        Some("cartpole") => system_dynamics(case, &CartPole::default()),
        other => Err(format!("unknown system {other:?}").into()),
    }
}

fn system_dynamics<S: System>(case: &Case, system: &S) -> Outcome
where
    S::State: serde::de::DeserializeOwned,
    S::Control: serde::de::DeserializeOwned,
{
    let (states, controls): (Vec<S::State>, Vec<S::Control>) =
        (field(case.input, "states")?, field(case.input, "actions")?);
    let (mut derivatives, mut next_states) = (Vec::new(), Vec::new());
    for (&state, control) in states.iter().zip(&controls) {
        derivatives.extend_from_slice(system.derivative(state, control).as_ref());
        next_states.extend_from_slice(system.advance(state, control, field(case.input, "dt")?).as_ref());
    }
    case.expect("/state_derivatives", "value", &derivatives)?;
    case.expect("/next_states", "value", &next_states)
}

fn policy(case: &Case) -> Outcome {
    let Policy { problem, model, controller } = Policy::new(case.input, None)?;
    let (forecast, gradient) =
        Planner::new(&problem, model.posterior())?.forecast_with_gradient(&controller)?;
    let Forecast { states, step_costs, total_cost } = forecast;
    let means: Vec<f64> = states.iter().flat_map(|state| &state.mean).copied().collect();
    let covariances: Vec<f64> = states.iter().flat_map(|state| by_rows(&state.covariance)).collect();
    case.expect("/state_means", "trajectory", &means)?;
    case.expect("/state_covariances", "trajectory", &covariances)?;
    case.expect("/step_costs", "trajectory", &step_costs)?;
    Policy::check(case.whole, total_cost, &gradient)
}
