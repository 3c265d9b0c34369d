//! Tables that may be typed as their main value alone, as `200` for `{ status = 200 }`.
//!
//! An untagged enum would do the same, but would lose the line and the cause of each mistake.

use std::{fmt, marker::PhantomData};

use serde::de::{
    Deserialize, DeserializeOwned, Deserializer, Error, MapAccess, SeqAccess, Unexpected, Visitor,
    value::MapAccessDeserializer,
};

pub trait Shorthand: DeserializeOwned {
    /// What may be typed, for errors.
    const FORMS: &str;

    fn from_text(text: String) -> Self;

    fn from_number(_number: i64) -> Option<Self> {
        None
    }

    fn from_flag(_flag: bool) -> Option<Self> {
        None
    }
}

/// A table or its shorthand.
#[derive(Clone)]
pub struct One<T>(pub T);

/// A table or its shorthand, or a list of at least one of them.
#[derive(Clone)]
pub struct Several<T>(pub Vec<T>);

impl<'de, T: Shorthand> Deserialize<'de> for One<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut found = deserializer.deserialize_any(Forms::<T, false>(PhantomData))?;
        Ok(Self(found.remove(0)))
    }
}

impl<'de, T: Shorthand> Deserialize<'de> for Several<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let found = deserializer.deserialize_any(Forms::<T, true>(PhantomData))?;
        Ok(Self(found))
    }
}

struct Forms<T, const TAKES_LIST: bool>(PhantomData<T>);

impl<'de, T: Shorthand, const TAKES_LIST: bool> Visitor<'de> for Forms<T, TAKES_LIST> {
    /// Never empty.
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(T::FORMS)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Vec<T>, E> {
        Ok(vec![T::from_text(text.to_owned())])
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<Vec<T>, E> {
        let refusal = || E::invalid_value(Unexpected::Signed(number), &self);
        Ok(vec![T::from_number(number).ok_or_else(refusal)?])
    }

    fn visit_bool<E: Error>(self, flag: bool) -> Result<Vec<T>, E> {
        let refusal = || E::invalid_value(Unexpected::Bool(flag), &self);
        Ok(vec![T::from_flag(flag).ok_or_else(refusal)?])
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Vec<T>, A::Error> {
        Ok(vec![T::deserialize(MapAccessDeserializer::new(table))?])
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Vec<T>, A::Error> {
        if !TAKES_LIST {
            return Err(Error::invalid_type(Unexpected::Seq, &self));
        }
        let mut items = Vec::new();
        while let Some(One(item)) = list.next_element()? {
            items.push(item);
        }
        if items.is_empty() {
            return Err(Error::invalid_length(0, &self));
        }
        Ok(items)
    }
}
