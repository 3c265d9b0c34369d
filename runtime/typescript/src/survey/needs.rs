//! Holding what a mod was seen to do against the table of what modhost has.

use modhost_protocol::script::{Call, ELEMENTS, Need, offered_name};

use super::{
    Grant, Lack, Place, Survey,
    flow::Flow,
    grants,
    tree::{Item, Site},
    value::{Part, Text, Value, Values},
};

/// What is in the original's language, or looks as if it were, and is not in the interpreter's.
const LACKING_GLOBALS: [&str; 3] = ["Temporal", "WebAssembly", "import()"];

pub fn gather(flow: &Flow<'_>) -> Survey {
    let survey = Survey {
        is_partial: flow.is_partial,
        ..Survey::default()
    };
    let mut gathering = Gathering { flow, survey };
    for ((name, site, _), arguments) in &flow.calls {
        if let Some(call) = Call::named(name) {
            gathering.call(call, arguments, *site);
        }
    }
    flow.hooks.iter().for_each(|hook| gathering.hook(hook));
    for (value, site) in &flow.named {
        let lack = match value {
            Value::Api(name) if Call::named(name).is_none() => Lack::Call(name.to_string()),
            Value::Element(name) if !ELEMENTS.contains(&&**name) => Lack::Element(name.to_string()),
            Value::Global(name) if LACKING_GLOBALS.contains(&&**name) => {
                Lack::Global(name.to_string())
            }
            _ => continue,
        };
        gathering.lack(lack, *site);
    }
    grants::drop_covered(&mut gathering.survey.grants);
    gathering.survey
}

pub(super) struct Gathering<'a> {
    pub flow: &'a Flow<'a>,
    pub survey: Survey,
}

impl Gathering<'_> {
    pub fn place(&self, site: Site) -> Place {
        let (module, line) = self.flow.tree.places[site];
        let file = self.flow.given.program.modules.keys().nth(module).cloned();
        Place {
            file: file.unwrap_or_default(),
            line,
        }
    }

    pub fn lack(&mut self, lack: Lack, site: Site) {
        let place = self.place(site);
        self.survey.lacks.entry(lack).or_default().insert(place);
    }

    pub fn grant(&mut self, key: &'static str, grant: Grant, site: Site) {
        let place = self.place(site);
        let first = self
            .survey
            .grants
            .entry((key, grant))
            .or_insert(place.clone());
        *first = place.min(first.clone());
    }

    pub fn unseen(&mut self, what: String, site: Site) {
        self.survey.unseen.insert((self.place(site), what));
    }

    /// Grants what `make` gives for each value, and says whether that was all of them.
    fn each(
        &mut self,
        key: &'static str,
        values: &Values,
        site: Site,
        make: impl Fn(&Text) -> Option<String>,
    ) -> bool {
        let made: Vec<_> = values.iter().map(|value| make(&value.to_text())).collect();
        made.iter()
            .flatten()
            .for_each(|text| self.grant(key, Grant::Text(text.clone()), site));
        !made.is_empty() && made.iter().all(Option::is_some)
    }

    fn call(&mut self, call: &Call, arguments: &[Values], site: Site) {
        let heap = &self.flow.heap;
        let mut first = arguments.first().cloned().unwrap_or_default();
        if first.is_empty() {
            first.insert(if call.needs == Need::List {
                Value::text(Part::Project)
            } else {
                Value::Unknown
            });
        }
        let is_placed = !first
            .iter()
            .any(|path| grants::is_anywhere(&path.to_text()));
        let offered = |text: &Text| {
            text.fixed()
                .map(offered_name)
                .or_else(|| grants::name(text))
        };
        let (is_seen, what) = match call.needs {
            Need::Nothing => return,
            Need::Ui(kind) => return self.grant("ui", Grant::Text(kind.to_owned()), site),
            Need::Http => (self.each("http", &first, site, grants::origin), "host"),
            Need::Env => (self.each("env", &first, site, grants::name), "variable"),
            Need::Tool => (
                self.each("tools", &heap.field(&first, "name"), site, offered),
                "name",
            ),
            Need::Command => (
                self.each("commands", &heap.field(&first, "name"), site, offered),
                "name",
            ),
            Need::Read => (
                self.each("read", &first, site, grants::glob) && is_placed,
                "path",
            ),
            Need::List => {
                let within = |text: &Text| match grants::glob(text)?.trim_end_matches('/') {
                    "." => Some("*".to_owned()),
                    deep if deep.ends_with("**") => Some(deep.to_owned()),
                    folder => Some(format!("{folder}/*")),
                };
                (
                    self.each("read", &first, site, within) && is_placed,
                    "folder",
                )
            }
            Need::Write => (self.each("write", &first, site, grants::written), "path"),
            Need::Process => {
                let folders = heap.field(&arguments.get(1).cloned().unwrap_or_default(), "cwd");
                self.each("folders", &folders, site, |text| {
                    grants::glob(text).filter(|glob| glob.starts_with(['/', '~', '$']))
                });
                let mut is_seen = true;
                for form in heap.forms(&[Item {
                    is_spread: true,
                    value: first,
                }]) {
                    let is_named = |program: &Value| grants::name(&program.to_text()).is_some();
                    is_seen &= !form.is_open
                        && form
                            .items
                            .first()
                            .is_some_and(|programs| programs.iter().all(is_named));
                    for words in grants::templates(&form)
                        .into_iter()
                        .filter(|_| !form.is_open)
                    {
                        self.grant("process", Grant::Words(words), site);
                    }
                }
                (is_seen, "command line")
            }
        };
        if !is_seen {
            self.unseen(format!("the {what} that $.{} is given", call.name), site);
        }
    }
}
