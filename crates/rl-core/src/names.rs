//! Looking things up by name, with a suggestion when a name matches nothing.

/// The most valid names that a message lists in full.
const MAX_LISTED: usize = 12;
/// No real name is longer, and comparing two names takes time in the product of their lengths.
const MAX_COMPARED_CHARACTERS: usize = 100;

/// A name that matches nothing. Its message suggests the nearest valid one.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("unknown {kind} `{name}`{hint}")]
pub struct UnknownName {
    kind: &'static str,
    name: String,
    hint: String,
}

impl UnknownName {
    /// Reports that `name` is not among the `valid` names for a `kind` of thing, such as "problem".
    pub fn new<S: AsRef<str>>(kind: &'static str, name: &str, valid: impl IntoIterator<Item = S>) -> Self {
        let name: String = name.chars().take(MAX_COMPARED_CHARACTERS).collect();
        let valid: Vec<String> = valid.into_iter().map(|name| name.as_ref().to_owned()).collect();
        let likeness = |other: &str| strsim::normalized_damerau_levenshtein(&fold(&name), &fold(other));
        let nearest = valid.iter().rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let mut hint = nearest.map(|nearest| format!(": did you mean `{nearest}`?")).unwrap_or_default();
        if (2..=MAX_LISTED).contains(&valid.len()) {
            hint += &format!(" The choices are {}.", valid.join(", "));
        }
        Self { kind, name, hint }
    }
}

/// Finds the choice called `name`, ignoring letter case, outer spaces, and `_` against `-`.
///
/// ```
/// use metarl_core::names::find;
///
/// let colours = [("red", 1), ("sky-blue", 2)];
/// assert_eq!(find("colour", "Sky_Blue", colours), Ok(2));
/// assert!(find("colour", "rde", colours).unwrap_err().to_string().contains("did you mean `red`?"));
/// ```
pub fn find<S: AsRef<str>, T>(
    kind: &'static str,
    name: &str,
    choices: impl IntoIterator<Item = (S, T)>,
) -> Result<T, UnknownName> {
    let wanted = fold(name);
    let mut others = Vec::new();
    for (candidate, value) in choices {
        if fold(candidate.as_ref()) == wanted {
            return Ok(value);
        }
        others.push(candidate);
    }
    Err(UnknownName::new(kind, name, others))
}

fn fold(name: &str) -> String {
    name.trim().to_lowercase().replace('_', "-")
}

/// Declares an enum whose variants have names, with `ALL`, `name`, `Display`, `FromStr` and serde.
///
/// ```
/// metarl_core::named_enum! {
///     /// A side.
///     pub enum Side as "side" {
///         /// The left one.
///         Left = "left",
///         /// The right one.
///         Right = "right",
///     }
/// }
/// assert_eq!("LEFT".parse(), Ok(Side::Left));
/// ```
#[macro_export]
macro_rules! named_enum {
    ($(#[$meta:meta])* $visibility:vis enum $name:ident as $kind:literal {
        $($(#[$variant_meta:meta])* $variant:ident = $text:literal,)+
    }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility enum $name {
            $($(#[$variant_meta])* $variant,)+
        }

        impl $name {
            /// Every variant, in order.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The name that users write.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)+
                }
            }
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                formatter.pad(self.name())
            }
        }

        impl ::std::str::FromStr for $name {
            type Err = $crate::names::UnknownName;

            fn from_str(name: &str) -> ::std::result::Result<Self, Self::Err> {
                $crate::names::find($kind, name, Self::ALL.iter().map(|&value| (value.name(), value)))
            }
        }

        impl $crate::__serde::Serialize for $name {
            fn serialize<S: $crate::__serde::Serializer>(&self, to: S) -> ::std::result::Result<S::Ok, S::Error> {
                to.serialize_str(self.name())
            }
        }

        impl<'de> $crate::__serde::Deserialize<'de> for $name {
            fn deserialize<D: $crate::__serde::Deserializer<'de>>(from: D) -> ::std::result::Result<Self, D::Error> {
                let name = <String as $crate::__serde::Deserialize>::deserialize(from)?;
                name.parse().map_err(<D::Error as $crate::__serde::de::Error>::custom)
            }
        }
    };
}
