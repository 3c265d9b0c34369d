//! A team's own rules.

use modhost_sdk::shell::Command;

use super::Refusal;
use crate::options::TeamRule;

pub fn judge(command: &Command, rules: &[TeamRule]) -> Option<Refusal> {
    let matches = |rule: &&TeamRule| command.is([&rule.program].into_iter().chain(&rule.arguments));
    let rule = rules.iter().find(matches)?;
    let asks_for_help = command
        .args
        .iter()
        .take_while(|arg| *arg != "--")
        .any(|arg| arg == "--help");
    (!asks_for_help).then(|| Refusal::new(&rule.name(), &rule.reason))
}
