//! A parameter's value, in the one spelling that makes `1`, `1.0` and `"1"` equal.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Param(String);

impl Param {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The value as a number, if that is how a number is spelled: `"007"` and `"7.10"` stay text.
    pub fn as_number(&self) -> Option<f64> {
        self.0.parse::<f64>().ok().filter(|n| n.is_finite() && n.to_string() == self.0)
    }
}

impl fmt::Display for Param {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

macro_rules! param_from {
    ($($source:ty),*) => {$(
        impl From<$source> for Param {
            fn from(value: $source) -> Self {
                Self(value.to_string())
            }
        }
    )*};
}
param_from!(&str, String, u32, u64, usize, i64, f64);

impl Serialize for Param {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match (self.0.parse::<i64>(), self.as_number()) {
            (Ok(whole), Some(_)) if whole.to_string() == self.0 => serializer.serialize_i64(whole),
            (_, Some(number)) => serializer.serialize_f64(number),
            _ => serializer.serialize_str(&self.0),
        }
    }
}

impl<'de> Deserialize<'de> for Param {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ParamVisitor)
    }
}

struct ParamVisitor;

impl de::Visitor<'_> for ParamVisitor {
    type Value = Param;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string or a number")
    }

    fn visit_str<E>(self, value: &str) -> Result<Param, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Param, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Param, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Param, E> {
        Ok(value.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_number_are_equal() {
        let params: Vec<Param> = serde_json::from_str(r#"[1, 1.0, "1"]"#).unwrap();
        assert_eq!(params, vec![Param::from(1u32); 3]);
    }

    #[test]
    fn text_that_only_resembles_a_number_survives_a_round_trip() {
        let json = r#"["007","7.10","inf",2.5,4096]"#;
        let params: Vec<Param> = serde_json::from_str(json).unwrap();
        assert_eq!(serde_json::to_string(&params).unwrap(), json);
    }
}
