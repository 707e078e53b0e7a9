use std::borrow::Cow;
use std::fmt;
use std::iter::Sum;
use std::ops::Add;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

const NANOS_PER_USD: u64 = 1_000_000_000;

/// An amount of US dollars, exact to a billionth: one token can cost less than a millionth.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "f64")]
pub struct Usd(u64);

/// A number that is no amount of money.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected an amount of US dollars from 0 to 1000000")]
#[non_exhaustive]
pub struct InvalidAmount;

impl Usd {
    /// No money.
    pub const ZERO: Self = Self(0);

    /// More than any budget.
    pub const MAX: Self = Self(u64::MAX);

    /// This many billionths of a dollar.
    pub fn from_nanos(nanos: u64) -> Self {
        Self(nanos)
    }

    /// The amount in billionths of a dollar.
    pub fn nanos(self) -> u64 {
        self.0
    }

    /// What `tokens` cost at this price per million, rounded up.
    #[must_use]
    pub fn for_tokens(self, tokens: u64) -> Self {
        let nanos = (u128::from(self.0) * u128::from(tokens)).div_ceil(1_000_000);
        Self(nanos.try_into().unwrap_or(u64::MAX))
    }
}

impl TryFrom<f64> for Usd {
    type Error = InvalidAmount;

    /// Up to a million, a float holds nine decimals, so the rounding restores what was written.
    fn try_from(dollars: f64) -> Result<Self, InvalidAmount> {
        if !(0.0..=1e6).contains(&dollars) {
            return Err(InvalidAmount);
        }
        Ok(Self((dollars * NANOS_PER_USD as f64).round() as u64))
    }
}

impl From<Usd> for f64 {
    fn from(amount: Usd) -> Self {
        amount.0 as f64 / NANOS_PER_USD as f64
    }
}

impl Add for Usd {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sum for Usd {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, Add::add)
    }
}

impl fmt::Display for Usd {
    /// Two to six decimals, rounded up so that no paid call looks free.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let micros = self.0.div_ceil(1000);
        let decimals = format!("{:06}", micros % 1_000_000);
        f.pad(&format!("{}.{:0<2} USD", micros / 1_000_000, decimals.trim_end_matches('0')))
    }
}

impl JsonSchema for Usd {
    fn schema_name() -> Cow<'static, str> {
        "Usd".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "number", "minimum": 0, "maximum": 1_000_000})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn usd(dollars: f64) -> Usd {
        dollars.try_into().unwrap()
    }

    #[test]
    fn sums_are_exact() {
        assert_eq!(serde_json::to_string(&(usd(0.1) + usd(0.2))).unwrap(), "0.3");
        assert_eq!(std::iter::repeat_n(usd(0.000_000_042), 1_000_000).sum::<Usd>(), usd(0.042));
    }

    #[test]
    fn one_cheap_token_has_a_price() {
        assert_eq!(usd(0.042).for_tokens(1).nanos(), 42);
        assert_eq!(usd(0.042).for_tokens(1).to_string(), "0.000001 USD");
        assert_eq!(usd(3.0).for_tokens(500_000).to_string(), "1.50 USD");
    }

    #[test]
    fn negative_and_absurd_numbers_are_no_amounts() {
        for number in [-0.01, f64::NAN, f64::INFINITY, 1e7] {
            assert_eq!(Usd::try_from(number), Err(InvalidAmount));
        }
    }
}
