//! The named domains: each is an environment, its description for PILCO, and settings that suit it.

use std::f64::consts::PI;

use metarl_core::{Environment, Error, Result, named_enum};
use metarl_envs_control::{CartPole, MountainCar, Pendulum, Rotorcraft, Simulation, System};
use metarl_pilco::{ControllerKind, Cost, Gaussian, Problem, Settings};
use nalgebra::{DMatrix, DVector, dmatrix, dvector};

named_enum! {
    /// A family of systems that differ only in their dynamics.
    pub enum Domain as "domain" {
        /// A swing-up by torque. It has no variants.
        Pendulum = "pendulum",
        /// A swing-up by pushing a cart. A variant is the pole's mass in kilograms.
        CartPole = "cart-pole",
        /// Climbing a hill with a weak engine. A variant is the engine's power, where 1 is 100%.
        MountainCar = "mountain-car",
        /// Flying to a point and hovering. A variant is `quadcopter`, `helicopter` or `trainer`.
        Rotorcraft = "rotorcraft",
    }
}

impl Domain {
    /// The environment of a variant, or of the default system.
    pub fn environment(self, variant: Option<&str>) -> Result<Box<dyn Environment>> {
        let refuse = |needed: &str, text: &str| {
            Error::setting("variant", format!("of {self} {needed}, but is `{text}`"))
        };
        let number = |text: &str| text.trim().parse().map_err(|_| refuse("must be a number", text));
        Ok(match (self, variant) {
            (Self::Pendulum, None) => simulate(Pendulum),
            (Self::Pendulum, Some(text)) => return Err(refuse("must be left out", text)),
            (Self::CartPole, None) => simulate(CartPole::default()),
            (Self::CartPole, Some(mass)) => simulate(CartPole::with_pole_mass(number(mass)?)?),
            (Self::MountainCar, None) => simulate(MountainCar::default()),
            (Self::MountainCar, Some(power)) => simulate(MountainCar::with_power(number(power)?)?),
            (Self::Rotorcraft, None) => simulate(Rotorcraft::Quadcopter),
            (Self::Rotorcraft, Some(name)) => simulate(name.parse::<Rotorcraft>()?),
        })
    }

    /// What PILCO is told, which is the same for all variants.
    pub fn problem(self) -> Problem {
        match self {
            Self::Pendulum => {
                let (length, inputs) = (Pendulum::LENGTH, vec![0, 2, 3]);
                let tip = dmatrix![0.0, 0.0, length, 0.0; 0.0, 0.0, 0.0, length];
                let problem = describe(&Pendulum, dvector![0.0, PI, 0.0, -1.0], &tip, inputs);
                Problem { angles: vec![1], ..problem }
            }
            Self::CartPole => {
                let (length, inputs) = (CartPole::POLE_LENGTH, vec![0, 1, 2, 4, 5]);
                let tip = dmatrix![1.0, 0.0, 0.0, 0.0, length, 0.0; 0.0, 0.0, 0.0, 0.0, 0.0, length];
                let problem =
                    describe(&CartPole::default(), dvector![0.0, 0.0, 0.0, PI, 0.0, -1.0], &tip, inputs);
                Problem { angles: vec![3], ..problem }
            }
            Self::MountainCar => describe(
                &MountainCar::default(),
                dvector![MountainCar::GOAL, 0.0],
                &dmatrix![1.0, 0.0],
                vec![0, 1],
            ),
            Self::Rotorcraft => {
                let position_and_yaw = DMatrix::identity(12, 12).select_rows(&[0, 1, 2, 8]);
                let problem = describe(
                    &Rotorcraft::Quadcopter,
                    DVector::zeros(12),
                    &position_and_yaw,
                    (0..12).collect(),
                );
                // Flight is the same everywhere, so the model needs no position.
                Problem { model_inputs: (3..12).collect(), ..problem }
            }
        }
    }

    /// The settings that suit it. Planning is approximate, and so several times faster.
    pub fn settings(self) -> Settings {
        // Compression keeps planning small, and up to this size a sparse fit would begin with an exact one anyway.
        let defaults = Settings {
            compression: 0.5,
            linear_correlations: true,
            max_exact_points: 2000,
            ..Settings::default()
        };
        match self {
            Self::Pendulum | Self::MountainCar => defaults,
            Self::CartPole => Settings { basis_functions: 10, line_searches: 150, ..defaults },
            Self::Rotorcraft => {
                Settings { controller: ControllerKind::Linear, line_searches: 50, ..defaults }
            }
        }
    }

    /// The usual number of learning rounds, after the random episode.
    pub fn rounds(self) -> usize {
        match self {
            Self::Pendulum | Self::Rotorcraft => 10,
            Self::CartPole | Self::MountainCar => 15,
        }
    }
}

fn simulate(system: impl System + 'static) -> Box<dyn Environment> {
    Box::new(Simulation::new(system))
}

/// A problem without angles, in which the distance to the goal is |`measure` · (state − `target`)|.
fn describe<S: System>(
    system: &S,
    target: DVector<f64>,
    measure: &DMatrix<f64>,
    inputs: Vec<usize>,
) -> Problem {
    let protocol = system.protocol();
    Problem {
        start: Gaussian::isotropic(protocol.start_mean.as_ref(), protocol.start_std),
        horizon: protocol.episode_steps,
        discount: 1.0,
        angles: Vec::new(),
        model_inputs: inputs.clone(),
        policy_inputs: inputs,
        max_action: vec![protocol.max_control; S::Control::default().as_mut().len()],
        cost: Cost {
            target,
            weight: measure.tr_mul(measure),
            widths: protocol.reward_widths.into(),
            exploration: 0.0,
        },
    }
}
