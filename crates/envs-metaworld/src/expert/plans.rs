//! The waypoints of each problem's expert, in centimetres: x is right, y is forward and z is up.

use super::Place::{self, Goal, Object, Origin, SecondObject};
use super::Waypoint;
use crate::Problem::{self, *};

/// Moves the fingertips, with the fingers open.
const fn open(place: Place, x: f32, y: f32, z: f32) -> Waypoint {
    Waypoint { place, centimetres: [x, y, z], for_object: false, effort: -1.0, speed: 1.0, duration: None }
}

/// Moves the fingertips, with the fingers shut.
const fn shut(place: Place, x: f32, y: f32, z: f32) -> Waypoint {
    Waypoint { effort: 1.0, ..open(place, x, y, z) }
}

/// Stays at an offset from the object for as long as the fingers take to close on it.
const fn grasp(x: f32, y: f32, z: f32) -> Waypoint {
    shut(Object, x, y, z).lasting(20)
}

/// Moves the hand so that the object, which it holds, arrives.
const fn bring(place: Place, x: f32, y: f32, z: f32) -> Waypoint {
    Waypoint { for_object: true, ..shut(place, x, y, z) }
}

impl Waypoint {
    /// For a damped joint, which would slip from the fingers at full speed.
    const fn slowly(self) -> Self {
        Self { speed: 0.15, ..self }
    }

    const fn lasting(self, steps: usize) -> Self {
        Self { duration: Some(steps), ..self }
    }
}

/// The plan that grasps the object from above, at an offset, and then follows the other waypoints.
macro_rules! pick {
    ($x:expr, $y:expr, $z:expr; $($then:expr),+) => {
        const { &[open(Object, $x, $y, $z + 8.0), open(Object, $x, $y, $z), grasp($x, $y, $z), $($then),+] }
    };
}

/// The plan of these waypoints.
macro_rules! go {
    ($($waypoint:expr),+) => {
        const { &[$($waypoint),+] }
    };
}

const TO_GOAL: Waypoint = bring(Goal, 0., 0., 0.);

pub(super) fn plan(problem: Problem) -> &'static [Waypoint] {
    match problem {
        Reach => go![open(Goal, 0., 0., 0.)],
        ReachWall => go![open(Goal, 0., -10., 15.), open(Goal, 0., 0., 15.), open(Goal, 0., 0., 0.)],

        PickPlace | Push | PushBack | SweepInto => pick![0., 0., -1.; TO_GOAL],
        Sweep => pick![0., 0., 0.; bring(Goal, 0., 0., 1.)],
        HandInsert => pick![0., 0., -1.; bring(Goal, 0., 0., 5.), TO_GOAL],
        PickOutOfHole => pick![0., 0., 0.; bring(Origin, 0., 0., 10.), TO_GOAL],
        PickPlaceWall => pick![0., 0., -1.; bring(Origin, 0., 0., 17.), bring(Origin, 0., 22., 17.), TO_GOAL],
        PushWall => pick![0., 0., -1.; bring(Origin, -13., 0., 1.), bring(Goal, -13., 0., 1.), TO_GOAL],
        BinPicking => go![
            open(Object, 0., 0., 9.),
            // Fingers that are wide open would land on the bin's rim.
            shut(Object, 0., 0., 9.).lasting(3),
            Waypoint { effort: 0.0, ..open(Object, 0., 0., 0.) },
            grasp(0., 0., -1.),
            bring(Origin, 0., 0., 10.),
            bring(Goal, 0., 0., 13.),
            bring(Goal, 0., 0., 3.)
        ],
        ShelfPlace => pick![0., 0., -1.; bring(Origin, 0., 0., 10.), bring(Goal, 0., -18., 2.), TO_GOAL],
        Basketball => pick![0., 0., -1.; bring(Origin, 0., -5., 28.), bring(Goal, 0., 0., 6.)],
        BoxClose => {
            pick![0., 0., 6.; bring(Origin, 0., 0., 8.), bring(Goal, 0., 0., 3.), bring(Goal, 0., 0., -6.)]
        }
        Soccer => pick![0., 0., -1.; bring(Goal, 0., -12., 3.), bring(Goal, 0., -3., 3.)],
        CoffeePull | CoffeePush => pick![0., 0., 4.; TO_GOAL],

        Assembly => {
            pick![0., 0., -1.; bring(Origin, 0., 0., 13.), bring(Goal, 13., 0., 6.), bring(Goal, 13., 0., -6.)]
        }
        Disassemble => pick![0., 0., -1.; bring(Origin, 0., 0., 20.)],
        PegInsertSide => {
            pick![0., 0., -1.; bring(Origin, 0., 0., 10.), bring(Goal, 24., 0., 1.), bring(Goal, 13., 0., 1.)]
        }
        PegUnplugSide => pick![-1., 0., -2.; TO_GOAL],
        Hammer => pick![0., 0., 0.; bring(Goal, -16., -22., -1.), bring(Goal, -16., -5., -1.)],
        StickPush => pick![-1.5, 0., -1.; bring(SecondObject, -15., 0., -3.), bring(Goal, -10., 0., -3.)],
        StickPull => pick![-2., 0., -1.;
            bring(SecondObject, -12., 0., 0.),
            bring(SecondObject, -2., 0., 0.),
            bring(Goal, -2., 0., 11.)
        ],

        ButtonPress | CoffeeButton => go![open(Object, 0., -10., -2.), open(Goal, 0., -4., -2.)],
        ButtonPressWall => go![
            shut(Object, 0., -15., 10.),
            shut(Object, 0., -2., 10.),
            shut(Object, 0., -2., 2.),
            shut(Goal, 0., 0., 2.)
        ],
        ButtonPressTopdown | ButtonPressTopdownWall => {
            go![shut(Object, 0., -15., 5.), shut(Object, 0., 0., 4.), shut(Goal, 0., 0., 0.)]
        }
        HandlePress | HandlePressSide => go![shut(Object, 0., 0., 6.), shut(Goal, 0., 0., -1.)],
        HandlePull => pick![0.5, 0., -4.; bring(Goal, 5., 0., 0.).slowly()],
        HandlePullSide => pick![0., 0., -3.; bring(Goal, -4.6, 0., 0.).slowly()],

        DoorOpen => go![
            shut(Object, 2., 4., 12.),
            shut(Object, 2., 4., -2.),
            shut(Origin, -8., -15., -2.),
            shut(Origin, -30., -28., -2.),
            shut(Goal, 0., -5., -2.)
        ],
        DoorClose => go![
            shut(Object, -10., 20., 20.),
            shut(Object, -8., 22., 0.),
            shut(Goal, -25., -12., 0.),
            shut(Goal, -10., 5., 0.)
        ],
        DoorLock => go![shut(Object, -2., 0., 8.), shut(Object, -2., 0., 1.), shut(Goal, 0., 0., 1.)],
        DoorUnlock => go![
            shut(Object, -7., -8., -9.),
            shut(Object, -6., -3., -9.),
            shut(Origin, 3., -3., -7.),
            shut(Goal, -4., -3., -11.)
        ],
        DrawerOpen => pick![0., 1., -2.; TO_GOAL],
        DrawerClose => go![shut(Object, 0., -6., 8.), shut(Object, 0., -6., -7.), shut(Goal, 0., 0., -2.)],
        WindowOpen => {
            go![shut(Object, -2., -8., -2.), shut(Object, -2., 1., -2.), shut(Goal, -4., -8.5, -2.)]
        }
        WindowClose => go![shut(Object, 3., -8., -2.), shut(Object, 3., 1., -2.), shut(Goal, 0., -8.5, -2.)],

        DialTurn => go![
            shut(Object, 5., 1., 10.),
            shut(Object, 5., 1., 4.),
            shut(Origin, -3., 1., 4.),
            shut(Origin, -4., 8., 4.)
        ],
        FaucetOpen => go![
            shut(Object, -4., 3., 8.),
            shut(Object, -4., 3., -1.),
            shut(Goal, -6., -10., -2.),
            shut(Goal, -2., 0., -2.)
        ],
        FaucetClose => go![
            shut(Object, 4., 3., 8.),
            shut(Object, 4., 3., -1.),
            shut(Goal, 6., -10., -2.),
            shut(Goal, 2., 0., -2.)
        ],
        LeverPull => go![
            shut(Object, 0., -8., -14.),
            shut(Object, 0., -2., -14.),
            shut(Origin, 0., 2., 4.),
            shut(Goal, 0., -3., -6.)
        ],

        PlateSlide => go![shut(Object, 0., -7., 8.), shut(Object, 0., -7., -1.), shut(Goal, 0., -6., 1.)],
        PlateSlideSide => go![shut(Object, 7., 0., 8.), shut(Object, 7., 0., -1.), shut(Goal, 6., 0., 1.)],
        PlateSlideBack => go![
            shut(Object, 0., -8., 4.),
            shut(Object, 0., -3., 3.),
            shut(Object, 0., -3., -1.).lasting(20),
            shut(Goal, 0., -3., -1.)
        ],
        PlateSlideBackSide => go![
            shut(Object, 8., 0., 4.),
            shut(Object, 3., 0., 3.),
            shut(Object, 3., 0., -1.).lasting(20),
            shut(Goal, 3., 0., -1.)
        ],
    }
}
