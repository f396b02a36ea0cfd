//! The 50 problems, in families that share the shape of their reward.
//!
//! The constants and equations are those of the Farama Foundation's `metaworld` 3.1.2, with its
//! reward version `v2`. Where one looks like a slip, it is kept, since results depend on it.

mod buttons;
mod carrying;
mod coffee;
mod doors;
mod handles;
mod pegs;
mod plates;
mod pushing;
mod reaching;
mod sliding;
mod tools;
mod turning;

use std::fmt;
use std::str::FromStr;

use metarl_core::names::{UnknownName, find};
use serde::{Deserialize, Serialize};

use crate::definition::Definition;

macro_rules! problems {
    ($($variant:ident = $name:literal, $definition:path, $summary:literal;)+) => {
        /// One of Meta-World's manipulation problems.
        ///
        /// ```
        /// use metarl_envs_metaworld::Problem;
        ///
        /// assert_eq!("Door-Close".parse(), Ok(Problem::DoorClose));
        /// assert_eq!(Problem::DoorClose.to_string(), "door-close-v3");
        /// ```
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub enum Problem {
            $(#[doc = $summary] #[serde(rename = $name)] $variant,)+
        }

        impl Problem {
            /// Every problem. The official 50 come first, in the official order.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The official name.
            pub fn name(self) -> &'static str {
                [$($name),+][self as usize]
            }

            pub(crate) fn definition(self) -> &'static Definition {
                static DEFINITIONS: &[Definition] = &[$($definition),+];
                &DEFINITIONS[self as usize]
            }
        }
    };
}

problems! {
    Assembly = "assembly-v3", pegs::ASSEMBLY, "Put a ring on a peg.";
    Basketball = "basketball-v3", carrying::BASKETBALL, "Dunk a ball.";
    BinPicking = "bin-picking-v3", carrying::BIN_PICKING, "Move a block from one bin to another.";
    BoxClose = "box-close-v3", carrying::BOX_CLOSE, "Put the lid on a box.";
    ButtonPressTopdown = "button-press-topdown-v3", buttons::BUTTON_PRESS_TOPDOWN, "Press a button from above.";
    ButtonPressTopdownWall = "button-press-topdown-wall-v3", buttons::BUTTON_PRESS_TOPDOWN_WALL, "Press a button from above, behind a wall.";
    ButtonPress = "button-press-v3", buttons::BUTTON_PRESS, "Press a button from the front.";
    ButtonPressWall = "button-press-wall-v3", buttons::BUTTON_PRESS_WALL, "Press a button from the front, behind a wall.";
    CoffeeButton = "coffee-button-v3", coffee::COFFEE_BUTTON, "Press the button of a coffee machine.";
    CoffeePull = "coffee-pull-v3", coffee::COFFEE_PULL, "Pull a mug from a coffee machine.";
    CoffeePush = "coffee-push-v3", coffee::COFFEE_PUSH, "Push a mug under a coffee machine.";
    DialTurn = "dial-turn-v3", turning::DIAL_TURN, "Turn a dial.";
    Disassemble = "disassemble-v3", pegs::DISASSEMBLE, "Lift a ring off a peg.";
    DoorClose = "door-close-v3", doors::DOOR_CLOSE, "Close a door.";
    DoorLock = "door-lock-v3", doors::DOOR_LOCK, "Turn a lock down.";
    DoorOpen = "door-open-v3", doors::DOOR_OPEN, "Open a door.";
    DoorUnlock = "door-unlock-v3", doors::DOOR_UNLOCK, "Turn a lock up.";
    HandInsert = "hand-insert-v3", carrying::HAND_INSERT, "Put a block into a hole in the table.";
    DrawerClose = "drawer-close-v3", sliding::DRAWER_CLOSE, "Close a drawer.";
    DrawerOpen = "drawer-open-v3", sliding::DRAWER_OPEN, "Open a drawer.";
    FaucetOpen = "faucet-open-v3", turning::FAUCET_OPEN, "Turn a faucet anticlockwise.";
    FaucetClose = "faucet-close-v3", turning::FAUCET_CLOSE, "Turn a faucet clockwise.";
    Hammer = "hammer-v3", tools::HAMMER, "Drive a nail in with a hammer.";
    HandlePressSide = "handle-press-side-v3", handles::HANDLE_PRESS_SIDE, "Press a handle down, from its side.";
    HandlePress = "handle-press-v3", handles::HANDLE_PRESS, "Press a handle down.";
    HandlePullSide = "handle-pull-side-v3", handles::HANDLE_PULL_SIDE, "Pull a handle up, from its side.";
    HandlePull = "handle-pull-v3", handles::HANDLE_PULL, "Pull a handle up.";
    LeverPull = "lever-pull-v3", turning::LEVER_PULL, "Raise a lever by a right angle.";
    PickPlaceWall = "pick-place-wall-v3", carrying::PICK_PLACE_WALL, "Carry a puck over a wall.";
    PickOutOfHole = "pick-out-of-hole-v3", carrying::PICK_OUT_OF_HOLE, "Lift a puck out of a hole.";
    PickPlace = "pick-place-v3", carrying::PICK_PLACE, "Carry a puck to a point.";
    PlateSlide = "plate-slide-v3", plates::PLATE_SLIDE, "Slide a plate into a cabinet.";
    PlateSlideSide = "plate-slide-side-v3", plates::PLATE_SLIDE_SIDE, "Slide a plate sideways into a cabinet.";
    PlateSlideBack = "plate-slide-back-v3", plates::PLATE_SLIDE_BACK, "Slide a plate out of a cabinet.";
    PlateSlideBackSide = "plate-slide-back-side-v3", plates::PLATE_SLIDE_BACK_SIDE, "Slide a plate sideways out of a cabinet.";
    PegInsertSide = "peg-insert-side-v3", pegs::PEG_INSERT_SIDE, "Insert a peg sideways.";
    PegUnplugSide = "peg-unplug-side-v3", pegs::PEG_UNPLUG_SIDE, "Pull a plug out sideways.";
    Soccer = "soccer-v3", pushing::SOCCER, "Push a ball into a goal.";
    StickPush = "stick-push-v3", tools::STICK_PUSH, "Push a flask with a stick.";
    StickPull = "stick-pull-v3", tools::STICK_PULL, "Hook a flask with a stick, and pull it.";
    Push = "push-v3", pushing::PUSH, "Push a puck to a point.";
    PushWall = "push-wall-v3", pushing::PUSH_WALL, "Push a puck round a wall.";
    PushBack = "push-back-v3", pushing::PUSH_BACK, "Pull a block back to a point.";
    Reach = "reach-v3", reaching::REACH, "Reach a point.";
    ReachWall = "reach-wall-v3", reaching::REACH_WALL, "Reach a point behind a wall.";
    ShelfPlace = "shelf-place-v3", carrying::SHELF_PLACE, "Put a block on a shelf.";
    SweepInto = "sweep-into-v3", pushing::SWEEP_INTO, "Sweep a block into a hole.";
    Sweep = "sweep-v3", pushing::SWEEP, "Sweep a block to the table's edge.";
    WindowOpen = "window-open-v3", sliding::WINDOW_OPEN, "Slide a window open.";
    WindowClose = "window-close-v3", sliding::WINDOW_CLOSE, "Slide a window shut.";
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Problem {
    type Err = UnknownName;

    /// Ignores letter case, and `reach` means `reach-v3`.
    fn from_str(name: &str) -> Result<Self, UnknownName> {
        let choices = || Self::ALL.iter().map(|&problem| (problem.name(), problem));
        find_with_optional_version(name, |name| find("problem", name, choices()))
    }
}

impl TryFrom<String> for Problem {
    type Error = UnknownName;

    fn try_from(name: String) -> Result<Self, UnknownName> {
        name.parse()
    }
}

/// Looks up `name` as it is, then with `-v3`. A failure reports the name as it was given.
pub(crate) fn find_with_optional_version<T>(
    name: &str,
    find: impl Fn(&str) -> Result<T, UnknownName>,
) -> Result<T, UnknownName> {
    find(&format!("{}-v3", name.trim())).or_else(|_| find(name))
}

/// What every family needs.
mod prelude {
    pub(super) use glam::{DVec3, dvec3};

    pub(super) use crate::definition::*;
    pub(super) use crate::physics::Frame::{Body, Geom, Site};
    pub(super) use crate::reward::*;
    pub(super) use crate::start::Layout;
}
