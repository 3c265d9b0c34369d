//! Pictures that a model can take. One that it cannot would fail every later request too.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};

/// Anthropic's API takes 5 MiB of Base64.
const LARGEST: usize = (5 << 20) / 4 * 3;

/// A picture's bytes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "base64")]
pub struct Image {
    /// Such as `image/png`.
    pub media_type: String,
    /// In Base64.
    pub data: String,
}

impl Image {
    /// A picture, or none if the bytes are no PNG, JPEG, GIF or WebP.
    pub fn new(bytes: &[u8]) -> Result<Option<Self>, String> {
        let media_type = match bytes {
            [0x89, b'P', b'N', b'G', ..] => "image/png",
            [0xff, 0xd8, 0xff, ..] => "image/jpeg",
            [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => "image/gif",
            [
                b'R',
                b'I',
                b'F',
                b'F',
                _,
                _,
                _,
                _,
                b'W',
                b'E',
                b'B',
                b'P',
                ..,
            ] => "image/webp",
            _ => return Ok(None),
        };
        if bytes.len() > LARGEST {
            return Err(format!(
                "The picture has {} bytes, and the limit is {LARGEST}.",
                bytes.len()
            ));
        }
        Ok(Some(Self {
            media_type: media_type.to_owned(),
            data: BASE64_STANDARD.encode(bytes),
        }))
    }

    pub(crate) fn from_base64(data: &str) -> Result<Self, String> {
        let bytes = BASE64_STANDARD.decode(data).unwrap_or_default();
        Self::new(&bytes)?.ok_or_else(|| "It is no PNG, JPEG, GIF or WebP.".to_owned())
    }
}
