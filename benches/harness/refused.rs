//! A call that the guard refuses, from the model's reply to the next request.

use super::{PEER, Side, time_of_call};
use crate::{measure::compare, support::bash};

pub async fn run() {
    let time = |side| time_of_call(side, bash("docker volume prune -f"), "Refused by vps-guard");
    let (ours, theirs) = (time(Side::Ours).await, time(Side::Theirs).await);
    compare(
        "a refused call, from reply to next request",
        ours,
        (PEER, theirs),
        1.0 / 5.0,
    );
}
