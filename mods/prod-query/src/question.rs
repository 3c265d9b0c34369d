//! What the person is asked.

use crate::{database::Database, refusal::Refusal, sql::Query};

const LONGEST_PURPOSE: usize = 500;

pub const DECLINED: &str = "The query did not run: a person declined it, or none could be asked. \
    Do not send it again, or reach the database another way. Say what you wanted to find out.";

/// The purpose is kept to one line and the query comes last, so that neither can pose as the other.
pub fn about(
    name: &str,
    database: &Database,
    purpose: &str,
    query: &Query,
) -> Result<String, Refusal> {
    let purpose = Vec::from_iter(purpose.split_whitespace()).join(" ");
    if !(1..=LONGEST_PURPOSE).contains(&purpose.chars().count()) {
        return Err(Refusal::Purpose(LONGEST_PURPOSE));
    }
    Ok(format!(
        "Run this read-only query on production?\n\n\
         Database: {name} ({database})\n\
         Purpose: {purpose}\n\n\
         {}",
        query.text()
    ))
}
