//! Walks through JSON without keeping it.

use std::fmt;
use std::marker::PhantomData;

use anyhow::{Result, anyhow};
use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, SeqAccess, Visitor};
use serde_json::error::Category;

use super::{CUT_OFF, Stream};

/// Reads a whole document with `visitor`.
pub fn read(stream: Stream, visitor: impl for<'de> Visitor<'de, Value = ()>) -> Result<()> {
    let mut document = serde_json::Deserializer::from_reader(stream);
    let outcome = document.deserialize_any(visitor).and_then(|()| document.end());
    outcome.map_err(|error| match error.classify() {
        Category::Data => anyhow!(error),
        Category::Io | Category::Syntax | Category::Eof => anyhow!(error).context(CUT_OFF),
    })
}

/// Hands each item of an array to a function.
pub struct Each<T, F>(F, PhantomData<T>);

pub fn each<T, F: FnMut(T) -> Result<()>>(function: F) -> Each<T, F> {
    Each(function, PhantomData)
}

impl<'de, T: Deserialize<'de>, F: FnMut(T) -> Result<()>> DeserializeSeed<'de> for Each<T, F> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de, T: Deserialize<'de>, F: FnMut(T) -> Result<()>> Visitor<'de> for Each<T, F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element()? {
            self.0(item).map_err(A::Error::custom)?;
        }
        Ok(())
    }
}
