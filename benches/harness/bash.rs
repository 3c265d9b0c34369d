//! `Bash: true`, from the model's reply to the next request.

use super::{PEER, Side, time_of_call};
use crate::{measure::compare, support::bash};

pub async fn run() {
    let time = |side| time_of_call(side, bash("true"), "no output");
    let (ours, theirs) = (time(Side::Ours).await, time(Side::Theirs).await);
    compare(
        "`Bash: true`, from reply to next request",
        ours,
        (PEER, theirs),
        1.0 / 3.0,
    );
}
