//! Which problems each benchmark trains and tests on.

use std::fmt;
use std::str::FromStr;

use metarl_core::Split;
use metarl_core::names::{UnknownName, find};

use crate::Goal;
use crate::Problem::{self, *};
use crate::problems::find_with_optional_version;

/// The training problems of ML25 and MT25. The first ten are MT10.
#[rustfmt::skip]
const TWENTY_FIVE: [Problem; 25] = [
    Reach, Push, PickPlace, DoorOpen, DrawerOpen, DrawerClose, ButtonPressTopdown, PegInsertSide,
    WindowOpen, WindowClose, CoffeePull, PickOutOfHole, Disassemble, PickPlaceWall, Basketball, StickPull,
    ButtonPressWall, FaucetOpen, DoorLock, LeverPull, SweepInto, FaucetClose, CoffeeButton,
    ButtonPressTopdownWall, DialTurn,
];
#[rustfmt::skip]
const ML10_TRAIN: [Problem; 10] = [
    Reach, Push, PickPlace, DoorOpen, DrawerClose, ButtonPressTopdown, PegInsertSide, WindowOpen, Sweep,
    Basketball,
];
const ML10_TEST: [Problem; 5] = [DrawerOpen, DoorClose, ShelfPlace, SweepInto, LeverPull];
/// Basketball is among the training problems too, as it is in the official package.
const ML25_TEST: [Problem; 5] = [Basketball, DoorClose, ShelfPlace, Sweep, ButtonPress];
#[rustfmt::skip]
const ML45_TRAIN: [Problem; 45] = [
    Assembly, Basketball, ButtonPressTopdown, ButtonPressTopdownWall, ButtonPress, ButtonPressWall,
    CoffeeButton, CoffeePull, CoffeePush, DialTurn, Disassemble, DoorClose, DoorOpen, DrawerClose,
    DrawerOpen, FaucetOpen, FaucetClose, Hammer, HandlePressSide, HandlePress, HandlePullSide, HandlePull,
    LeverPull, PickPlaceWall, PickOutOfHole, PushBack, PickPlace, PlateSlide, PlateSlideSide,
    PlateSlideBack, PlateSlideBackSide, PegInsertSide, PegUnplugSide, Soccer, StickPush, StickPull,
    PushWall, Push, ReachWall, Reach, ShelfPlace, SweepInto, Sweep, WindowOpen, WindowClose,
];
const ML45_TEST: [Problem; 5] = [BinPicking, BoxClose, HandInsert, DoorLock, DoorUnlock];

/// One of the official sets of problems: for meta-learning (ML), or for multi-task learning (MT).
///
/// ```
/// use metarl_envs_metaworld::{Benchmark, Problem};
///
/// assert_eq!("ml1:reach".parse(), Ok(Benchmark::Ml1(Problem::Reach)));
/// assert_eq!(Benchmark::Ml1(Problem::Reach).to_string(), "ML1:reach-v3");
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Benchmark {
    /// One problem, tested on other variations.
    Ml1(Problem),
    /// 10 problems, tested on 5 others.
    Ml10,
    /// 25 problems, tested on 5.
    Ml25,
    /// 45 problems, tested on the other 5.
    Ml45,
    /// One problem, with no test.
    Mt1(Problem),
    /// 10 problems, with no test.
    Mt10,
    /// 25 problems, with no test.
    Mt25,
    /// All 50 problems, with no test.
    Mt50,
}

impl Benchmark {
    /// Every benchmark: the six large ones, then ML1 and MT1 of each problem.
    pub fn all() -> impl Iterator<Item = Self> {
        let of_each = |benchmark: fn(Problem) -> Self| Problem::ALL.iter().copied().map(benchmark);
        let large = [Self::Ml10, Self::Ml25, Self::Ml45, Self::Mt10, Self::Mt25, Self::Mt50];
        large.into_iter().chain(of_each(Self::Ml1)).chain(of_each(Self::Mt1))
    }

    /// The problems of a split. Validation has those of training.
    pub fn problems(self, split: Split) -> Vec<Problem> {
        match (self, split) {
            (Self::Mt1(_) | Self::Mt10 | Self::Mt25 | Self::Mt50, Split::Test) => Vec::new(),
            (Self::Ml1(problem) | Self::Mt1(problem), _) => vec![problem],
            (Self::Ml10, Split::Test) => ML10_TEST.into(),
            (Self::Ml25, Split::Test) => ML25_TEST.into(),
            (Self::Ml45, Split::Test) => ML45_TEST.into(),
            (Self::Ml10, _) => ML10_TRAIN.into(),
            (Self::Mt10, _) => TWENTY_FIVE[..10].into(),
            (Self::Ml25 | Self::Mt25, _) => TWENTY_FIVE.into(),
            (Self::Ml45, _) => ML45_TRAIN.into(),
            (Self::Mt50, _) => Problem::ALL[..50].into(),
        }
    }

    /// Whether observations show the goal.
    pub fn goal(self) -> Goal {
        match self {
            Self::Ml1(_) | Self::Ml10 | Self::Ml25 | Self::Ml45 => Goal::Hidden,
            Self::Mt1(_) | Self::Mt10 | Self::Mt25 | Self::Mt50 => Goal::Visible,
        }
    }
}

impl fmt::Display for Benchmark {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&match self {
            Self::Ml1(problem) => format!("ML1:{problem}"),
            Self::Mt1(problem) => format!("MT1:{problem}"),
            large => format!("{large:?}").to_uppercase(),
        })
    }
}

impl FromStr for Benchmark {
    type Err = UnknownName;

    /// Ignores letter case, and `ML1:reach` means `ML1:reach-v3`.
    fn from_str(name: &str) -> Result<Self, UnknownName> {
        find_with_optional_version(name, |name| {
            find("benchmark", name, Self::all().map(|benchmark| (benchmark.to_string(), benchmark)))
        })
    }
}
