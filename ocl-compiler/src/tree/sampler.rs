//! The constants that a sampler is made of.

use std::fmt;

/// The constants that a sampler is made of, as a set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Modes(u8);

impl Modes {
    const NAMES: [&str; 9] = [
        "CLK_ADDRESS_CLAMP",
        "CLK_ADDRESS_CLAMP_TO_EDGE",
        "CLK_ADDRESS_REPEAT",
        "CLK_ADDRESS_MIRRORED_REPEAT",
        "CLK_ADDRESS_NONE",
        "CLK_NORMALIZED_COORDS_TRUE",
        "CLK_NORMALIZED_COORDS_FALSE",
        "CLK_FILTER_LINEAR",
        "CLK_FILTER_NEAREST",
    ];

    pub(crate) fn named(name: &str) -> Option<Self> {
        let index = Self::NAMES.iter().position(|known| *known == name)?;
        Some(Self(1u8.checked_shl(index as u32).unwrap_or(0)))
    }

    pub(crate) fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// What [`Facts`](crate::contract::Facts) would say of such a sampler.
    pub(crate) fn confinement(self) -> i128 {
        match (self.0 & 0b1_1111, self.0 >> 5 & 0b11) {
            (0b0001 | 0b0010, _) => 2,
            (0b0100 | 0b1000, 0b01) => 1,
            _ => 0,
        }
    }
}

/// An expression for them, with exactly one filter.
impl fmt::Display for Modes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut names = Vec::from_iter(
            (0..8).filter_map(|bit| (self.0 >> bit & 1 == 1).then_some(Self::NAMES[bit])),
        );
        names.extend((self.0 >> 7 == 0).then_some(Self::NAMES[8]));
        write!(f, "({})", names.join(" | "))
    }
}
