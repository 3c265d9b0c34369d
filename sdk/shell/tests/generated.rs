//! Lines that are made from a grammar, so that the programs in each are known without reading it.

use std::collections::BTreeSet;

use modhost_shell::Dialect::{self, Bash, PowerShell};
use modhost_shell::{Word, read};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

/// The forms of a dialect. `RUN` stands for a script that runs, `TEXT` for one that does not, and
/// each in `'…'` for that script in quotes.
struct Grammar {
    dialect: Dialect,
    /// How a quote is written between quotes.
    quote: &'static str,
    /// What may stand before a program.
    prefixes: &'static [&'static str],
    forms: &'static [&'static str],
}

const BASH: Grammar = Grammar {
    dialect: Bash,
    quote: r"'\''",
    prefixes: &[
        "",
        "A=1 ",
        "sudo -u a ",
        "env -i B=2 nice -n 1 ",
        "timeout 5 /bin/",
        "2>&1 \\",
        "\\\n",
    ],
    forms: &[
        "RUN; RUN",
        "RUN\nRUN",
        "RUN && RUN",
        "RUN || RUN",
        "{ RUN; } | { RUN; }",
        "( RUN ) & RUN",
        "if RUN; then RUN; else :; fi",
        "while RUN; do RUN; done",
        "for x in $( RUN ); do RUN; done",
        "case $x in a|b) RUN;; *) RUN;; esac",
        "echo \"$( RUN )\" 'TEXT'",
        "x=$( RUN )",
        ": ${x:-$( RUN )}",
        "[[ -n $( RUN ) ]]",
        "cat <( RUN ) > \"$( RUN )\"",
        "cat <<<\"$( RUN )\"",
        "bash -c 'RUN' name 'TEXT'",
        "ssh -p 22 host 'RUN'",
        "eval 'RUN'",
        "echo 'RUN' | sh",
        "docker exec box sh -c 'RUN'",
        "git commit -m 'TEXT'",
        ": # probe 0; it's $(\nRUN",
    ],
};

const POWERSHELL: Grammar = Grammar {
    dialect: PowerShell,
    quote: "''",
    prefixes: &["", "& ", ".\\", "$x = "],
    forms: &[
        "RUN; RUN",
        "RUN\r\nRUN",
        "& { RUN } && & { RUN }",
        "if ($?) { RUN } else { RUN }",
        "foreach ($x in $( RUN )) { RUN }",
        "try { RUN } finally { RUN }",
        "1..2 | ForEach-Object { RUN }",
        "Write-Output \"$( RUN )\" 'TEXT'",
        "$x = @( RUN )",
        "Invoke-Expression 'RUN'",
        "pwsh -NoProfile -Command 'RUN'",
        "Invoke-Command -ComputerName host -ScriptBlock { RUN }",
        "git commit -m 'TEXT'",
        "<# probe 0 #> RUN",
    ],
};

/// A script, and the argument of each `probe` that it runs.
type Script = (String, Vec<String>);

impl Grammar {
    fn scripts(&'static self) -> impl Strategy<Value = Script> {
        let probe = (select(self.prefixes), 1..1000_u32)
            .prop_map(|(prefix, id)| (format!("{prefix}probe {id}"), vec![id.to_string()]));
        probe.prop_recursive(4, 24, 2, move |inner| {
            (select(self.forms), [inner.clone(), inner])
                .prop_map(|(form, parts)| self.fill(form, parts))
        })
    }

    fn fill(&self, mut form: &str, parts: [Script; 2]) -> Script {
        let (mut text, mut probes) = (String::new(), Vec::new());
        for (part, ids) in parts {
            let holes = ["RUN", "TEXT"].map(|hole| Some((form.find(hole)?, hole)));
            let Some((at, hole)) = holes.into_iter().flatten().min() else {
                break;
            };
            text += &form[..at];
            text += &match text.ends_with('\'') {
                true => part.replace('\'', self.quote),
                false => part,
            };
            probes.extend(ids.into_iter().filter(|_| hole == "RUN"));
            form = &form[at + hole.len()..];
        }
        (text + form, probes)
    }

    /// A loop's body may be listed once for each of its values.
    fn check(&self, (line, expected): Script) -> Result<(), TestCaseError> {
        let commands = read(&line, self.dialect)?;
        let probes = commands.iter().filter(|command| command.program == "probe");
        let found: BTreeSet<&str> = probes
            .flat_map(|probe| &probe.args)
            .map(Word::text)
            .collect();
        let expected: BTreeSet<&str> = expected.iter().map(String::as_str).collect();
        prop_assert_eq!(found, expected);
        Ok(())
    }
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn bash_gives_each_program_that_runs_and_none_that_is_only_text(script in BASH.scripts()) {
        BASH.check(script)?;
    }

    #[test]
    fn so_does_powershell(script in POWERSHELL.scripts()) {
        POWERSHELL.check(script)?;
    }
}
