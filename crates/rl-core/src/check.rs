//! Range checks for settings. Each error names the setting, what it must be and what it is.

use std::fmt::Display;
use std::ops::RangeInclusive;

use crate::{Error, Result};

/// Checks that `value` lies in `range`. NaN never does.
pub fn within<T: PartialOrd + Display>(key: &str, value: T, range: RangeInclusive<T>) -> Result<()> {
    let (low, high) = (range.start(), range.end());
    require(range.contains(&value), key, format_args!("must be between {low} and {high}, but is {value}"))
}

/// Checks that `value` lies in [0, 1].
pub fn fraction(key: &str, value: f32) -> Result<()> {
    within(key, value, 0.0..=1.0)
}

/// Checks that `value` is finite and above 0.
pub fn positive(key: &str, value: f32) -> Result<()> {
    require(value > 0.0 && value.is_finite(), key, format_args!("must be finite and above 0, but is {value}"))
}

/// Checks that `value` is above 0, where infinity means "no limit".
pub fn limit(key: &str, value: f32) -> Result<()> {
    require(value > 0.0, key, format_args!("must be above 0 (`inf` for no limit), but is {value}"))
}

/// Fails with "`key` reason" unless `holds`.
pub fn require(holds: bool, key: &str, reason: impl Display) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::setting(key, reason)) }
}

/// Puts `section.` before the key of a setting's error, for settings that nest.
pub fn section<T>(section: &str, result: Result<T>) -> Result<T> {
    result.map_err(|error| match error {
        Error::Setting { key, reason } => Error::Setting { key: format!("{section}.{key}"), reason },
        other => other,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nan_fails_every_check() {
        assert!([fraction, positive, limit].iter().all(|check| check("key", f32::NAN).is_err()));
    }

    #[test]
    fn the_message_has_the_whole_key_the_range_and_the_value() {
        let error = section("inner", within("epochs", 0, 1..=9)).unwrap_err();
        assert_eq!(error.to_string(), "`inner.epochs` must be between 1 and 9, but is 0");
    }
}
