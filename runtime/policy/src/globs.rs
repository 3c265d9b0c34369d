//! The one way to globset, which panics on a valid glob that is too long or too deep to compile.

use globset::GlobBuilder;

const LONGEST: usize = 4 << 10;
const MOST_BRACES: usize = 64;

/// A glob that is past the limits.
#[derive(Debug, thiserror::Error)]
#[error("a glob may have at most {LONGEST} bytes and {MOST_BRACES} pairs of braces")]
pub struct GlobTooBig;

/// A builder whose glob, if it is valid, is safe to compile.
pub fn glob_builder(pattern: &str) -> Result<GlobBuilder<'_>, GlobTooBig> {
    let fits = pattern.len() <= LONGEST && pattern.matches('{').count() <= MOST_BRACES;
    fits.then(|| GlobBuilder::new(pattern)).ok_or(GlobTooBig)
}
