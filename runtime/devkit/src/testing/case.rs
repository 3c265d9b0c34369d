//! From a file's tables to cases that are ready to play.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, SystemTime},
};

use jiff::Timestamp;
use modhost_policy::{FileError, ModSpec, TomlFile};
use toml::Spanned;

use super::{
    action::Raised,
    expect::{Expectation, Verdict},
    format::{Level, Place, Table, to_json},
    options::{Options, Subject},
    replies::{Lapse, Returned},
    script::Script,
};
use crate::nowhere;

/// When a case begins, unless it says: 2025-01-01T12:00:00Z.
const NOON: Duration = Duration::from_secs(1_735_732_800);

pub struct Case {
    pub file: PathBuf,
    pub line: usize,
    pub name: String,
    pub mod_name: String,
    pub now: SystemTime,
    /// At least one.
    pub steps: Vec<Step>,
}

pub struct Step {
    pub line: usize,
    /// What is laid over the world first, in order.
    pub scripts: Vec<Arc<Script>>,
    /// The version of the mod that is then loaded, as it always is in the first step.
    pub load: Option<ModSpec>,
    pub raised: Option<Raised>,
    pub returns: Returned,
    pub wait: Lapse,
    pub expectations: Vec<Expectation>,
}

pub fn read(file: &TomlFile, subject: &Subject<'_>) -> Result<Vec<Case>, FileError> {
    let mut reader = Reader {
        file,
        subject,
        line_starts: file
            .text()
            .match_indices('\n')
            .map(|(at, _)| at + 1)
            .collect(),
        cases: Vec::new(),
    };
    let top: Table = file.parse()?;
    let setting = reader.enter(&Setting::default(), &top, Level::File)?;
    reader.rows(&setting, &top)?;
    for case in top.case.iter().flat_map(Spanned::get_ref) {
        reader.case(&setting, case)?;
    }
    if reader.cases.is_empty() {
        let error = FileError::new(file.path(), "this file has no case");
        return Err(error.with_cure("add a [[case]], or a line such as: allow = [\"ls\"]"));
    }
    reader.cases.sort_by_key(|case| case.line);
    Ok(reader.cases)
}

/// What a table takes over from those around it and before it.
#[derive(Clone, Default)]
struct Setting {
    name: Option<String>,
    options: Options,
    now: Option<SystemTime>,
    cwd: Option<String>,
    scripts: Vec<Arc<Script>>,
}

struct Reader<'a> {
    file: &'a TomlFile,
    subject: &'a Subject<'a>,
    line_starts: Vec<usize>,
    cases: Vec<Case>,
}

impl Reader<'_> {
    fn enter(&self, outer: &Setting, table: &Table, level: Level) -> Result<Setting, FileError> {
        if let Some((key, place, cure)) = table.misplaced(level) {
            let error = self
                .file
                .error(place, format!("`{key}` does not belong here"));
            return Err(error.with_cure(cure));
        }
        let mut setting = outer.clone();
        setting.options.lay(&table.options);
        setting.scripts.push(Arc::new(Script::of(table)));
        setting.cwd = table.cwd.clone().or(setting.cwd);
        setting.name = table.name.clone().map(Spanned::into_inner).or(setting.name);
        if let Some(now) = &table.now {
            let parsed = to_json(now.get_ref())
                .as_str()
                .and_then(|text| text.parse::<Timestamp>().ok()?.try_into().ok());
            setting.now = Some(parsed.ok_or_else(|| {
                let error = self.file.error(now.span(), "`now` is no moment in time");
                error.with_cure("write it like 2025-01-01T12:00:00Z")
            })?);
        }
        Ok(setting)
    }

    /// Each row of `allow`, `deny` and `ask` is a case of one step.
    fn rows(&mut self, outer: &Setting, table: &Table) -> Result<(), FileError> {
        let mut lists = Vec::new();
        lists.extend(
            table
                .allow
                .iter()
                .map(|rows| (Verdict::Allow, rows.get_ref())),
        );
        for (rules, verdict) in [
            (&table.deny, Verdict::Deny as fn(_) -> _),
            (&table.ask, Verdict::Ask),
        ] {
            let rules = rules.iter().flat_map(|rules| &rules.get_ref().0);
            lists.extend(rules.map(|(rule, rows)| (verdict(rule.clone()), rows)));
        }
        for (verdict, rows) in lists {
            for row in rows {
                let (place, row) = (row.span(), &row.get_ref().0);
                let setting = self.enter(outer, row, Level::Row)?;
                let mut step = self.step(&setting, row, &place, true)?;
                if step.raised.is_none() {
                    let error = self.file.error(place, "this row raises nothing");
                    return Err(error.with_cure("add `bash = \"…\"` or `tool = \"…\"`"));
                }
                step.expectations
                    .push(Expectation::verdict(step.line, &verdict));
                let typed = row.bash.as_ref().map(|line| line.get_ref().as_str());
                let typed = typed.unwrap_or(&self.file.text()[place]);
                let name = match &setting.name {
                    Some(name) => format!("{name}: {typed}"),
                    None => format!("{verdict}: {typed}"),
                };
                self.add(name, &setting, vec![step]);
            }
        }
        Ok(())
    }

    fn case(&mut self, outer: &Setting, case: &Spanned<Table>) -> Result<(), FileError> {
        let (place, table) = (case.span(), case.get_ref());
        let before = self.cases.len();
        if table.has_rows() {
            self.rows(&self.enter(outer, table, Level::Rows)?, table)?;
        } else {
            let first = self.enter(outer, table, Level::Case)?;
            let mut steps = vec![self.step(&first, table, &place, true)?];
            let mut setting = first.clone();
            for step in table.step.iter().flat_map(Spanned::get_ref) {
                setting.scripts.clear();
                setting = self.enter(&setting, step.get_ref(), Level::Step)?;
                steps.push(self.step(&setting, step.get_ref(), &step.span(), false)?);
            }
            if steps.iter().any(|step| !step.expectations.is_empty()) {
                let unnamed = || format!("the case on line {}", steps[0].line);
                self.add(first.name.clone().unwrap_or_else(unnamed), &first, steps);
            }
        }
        if self.cases.len() == before {
            let error = self
                .file
                .error(place, "this case expects nothing, so it cannot fail");
            return Err(error.with_cure("add a line such as `expect.allow = true`"));
        }
        Ok(())
    }

    fn step(
        &self,
        setting: &Setting,
        table: &Table,
        place: &Place,
        is_first: bool,
    ) -> Result<Step, FileError> {
        let file = self.file;
        let cwd = nowhere::absolute(setting.cwd.as_deref().unwrap_or_default());
        let spec = setting.options.apply(self.subject, file, place)?;
        let raised = Raised::read(table, &cwd.to_string_lossy(), &spec.grants, file)?;
        if let Some(returns) = &table.returns
            && !raised.as_ref().is_some_and(Raised::returns)
        {
            let error = file.error(returns.span(), "no tool runs in this step");
            return Err(error.with_cure("put `returns` in the step that has `bash` or `tool`"));
        }
        let reload = table.reload.as_ref().filter(|reload| *reload.get_ref());
        if let Some(reload) = reload.filter(|_| is_first) {
            let error = file.error(reload.span(), "the mod has only just been loaded");
            return Err(error.with_cure("put `reload` under a line that says [[case.step]]"));
        }
        let loads = is_first || reload.is_some() || !table.options.is_empty();
        let expected = table
            .expect
            .iter()
            .flat_map(Spanned::get_ref)
            .map(|(key, value)| {
                Expectation::read(self.line(&key.span()), key.get_ref(), value)
                    .map_err(|flaw| file.error(key.span(), flaw.problem).with_cure(flaw.cure))
            });
        Ok(Step {
            line: self.line(place),
            scripts: setting.scripts.clone(),
            load: loads.then_some(spec),
            raised,
            returns: table
                .returns
                .as_ref()
                .map(|returns| returns.get_ref().0.clone())
                .unwrap_or_default(),
            wait: table
                .wait
                .as_ref()
                .map(|wait| *wait.get_ref())
                .unwrap_or_default(),
            expectations: expected.collect::<Result<_, _>>()?,
        })
    }

    fn add(&mut self, name: String, setting: &Setting, steps: Vec<Step>) {
        self.cases.push(Case {
            file: self.file.path().to_owned(),
            line: steps[0].line,
            name,
            mod_name: self.subject.package.manifest.name.clone(),
            now: setting.now.unwrap_or(SystemTime::UNIX_EPOCH + NOON),
            steps,
        });
    }

    fn line(&self, place: &Place) -> usize {
        1 + self
            .line_starts
            .partition_point(|start| *start <= place.start)
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use modhost_policy::{Manifest, Wasm};
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn read_text(text: &str) -> Result<Vec<Case>, FileError> {
        let manifest = "name = 'm'\nversion = '1'\nrole = 'guard'\ncapabilities.tools = ['prod_query']\n[options]\nsizes = 'map of integer'";
        let package = modhost_policy::Package {
            manifest: Manifest::parse(manifest, Path::new("mod.toml")).unwrap(),
            wasm: Wasm::new(Vec::new()),
        };
        let scripts = &modhost_typescript::TypeScript::new(Wasm::new(Vec::new()));
        read(
            &TomlFile::new(text, Path::new("a.toml"))?,
            &Subject { package, scripts },
        )
    }

    #[test]
    fn each_mistake_gets_its_line_and_a_cure() {
        for (text, line, words) in [
            ("[[case]]\nbash = 'ls'", 1, "expects nothing"),
            ("[[case]]\nallow = []", 1, "expects nothing"),
            ("[[case]]\nbsah = 'ls'", 2, "did you mean `bash`?"),
            ("\nbash = 'ls'", 2, "says [[case]]"),
            (
                "[[case]]\nbash = 'ls'\n[[step]]\nwait = '1s'",
                3,
                "[[case.step]]",
            ),
            (
                "[[case]]\nbash = 'ls'\nprompt = 'hi'",
                3,
                "both `bash` and `prompt`",
            ),
            (
                "[[case]]\nbash = 'ls'\nexpect.alow = true",
                3,
                "did you mean `allow`?",
            ),
            (
                "[[case]]\nbash = 'ls'\nexpect.allow = false",
                3,
                "expect.deny",
            ),
            (
                "[[case]]\nbash = 'ls'\nexpect.band.ton = 'red'",
                3,
                "did you mean `tone`?",
            ),
            (
                "[[case]]\nbash = 'ls'\nexpect.status = []",
                3,
                "checks nothing",
            ),
            (
                "[[case]]\nbash = 'ls'\nexpect.status.regex = '('",
                3,
                "regular expression",
            ),
            (
                "[[case]]\ntool = 'bash'\ninput.command = 'ls'",
                2,
                "did you mean `Bash`?",
            ),
            (
                "[[case]]\ntool = 'Bash'\ninput.comand = 'ls'",
                2,
                "add `input.command",
            ),
            (
                "[[case]]\ntool = 'prod_qeury'",
                2,
                "did you mean `prod_query`?",
            ),
            ("[[case]]\ncommand = 'docker ps'", 2, "write `bash = "),
            ("[[case]]\nwait = 90", 2, "\"90s\""),
            ("[[case]]\nwait = '-1s'", 2, "no length of time"),
            ("[[case]]\nnow = 2025-01-01", 2, "12:00:00Z"),
            (
                "[[case]]\nevent = 'turn.compete'",
                2,
                "did you mean `turn.complete`?",
            ),
            (
                "[[case]]\nevent = 'turn.complete'\ninput.anser = ''",
                3,
                "did you mean `answer`?",
            ),
            (
                "[[case]]\nevent = 'session.start'\ninput.cause = 'resum'",
                3,
                "cannot be \"resum\"",
            ),
            ("[[case]]\nwait = '1s'\nreturns = 'x'", 3, "no tool runs"),
            ("[[case]]\nreload = true", 2, "[[case.step]]"),
            (
                "allow = ['ls']\nrun.git.stdot = ''",
                2,
                "did you mean `stdout`?",
            ),
            (
                "allow = ['ls']\nhttp.x.fail = 'hung'",
                2,
                "did you mean `hang`?",
            ),
            (
                "allow = ['ls']\n\noptions.size.a = 1",
                3,
                "did you mean `sizes`?",
            ),
            ("allow = ['ls']\noptions.sizes.a = 'big'", 2, "an integer"),
            ("\ndeny = ['ls']", 2, "deny.my-rule"),
            ("allow = [\n'ls',\n{ cwd = 'a' },\n]", 3, "raises nothing"),
        ] {
            let error = read_text(text).err().expect(text);
            assert_eq!(error.line(), Some(line), "{error}");
            assert!(error.to_string().contains(words), "{error}");
        }
    }

    #[test]
    fn rows_and_cases_come_in_the_order_of_the_file_however_it_was_saved() {
        let text = "deny.b = [\n'one',\n'two']\nallow = ['é']\n[[case]]\nname = 'n'\nask.r = ['x']";
        for text in [
            text.to_owned(),
            format!("\u{feff}{}", text.replace('\n', "\r\n")),
        ] {
            let cases = read_text(&text).unwrap();
            let found: Vec<_> = cases.iter().map(|case| (case.line, &*case.name)).collect();
            assert_eq!(
                found,
                [
                    (2, "deny b: one"),
                    (3, "deny b: two"),
                    (4, "allow: é"),
                    (7, "n: x")
                ]
            );
        }
    }

    #[test]
    fn a_case_and_a_step_lay_their_options_over_the_files() {
        let text = "options.sizes = { a = 1, b = 1 }\n[[case]]\noptions.sizes.b = 2\n\
                    [[case.step]]\noptions.sizes.c = 3\nexpect.status = ''";
        let steps = &read_text(text).unwrap()[0].steps;
        let options = |step: usize| steps[step].load.as_ref().unwrap().options.to_string();
        assert_eq!(options(0), r#"{"sizes":{"a":1,"b":2}}"#);
        assert_eq!(options(1), r#"{"sizes":{"a":1,"b":2,"c":3}}"#);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_file_is_refused_or_has_only_cases_that_can_fail(
            text in r"((\[\[case\]\]|\[\[case\.step\]\]|(bash|allow|deny\.r|wait|event|input|run\.a|expect\.(allow|runs|band|store)) = (true|1|'1s'|\[\]|\['é'\]|\{\}))\n){0,5}",
        ) {
            for case in read_text(&text).unwrap_or_default() {
                prop_assert!(case.steps.iter().any(|step| !step.expectations.is_empty()));
            }
        }
    }
}
