//! What a TypeScript mod's source shows, held against what modhost has and what the mod declares.

use modhost_policy::{ModSpec, Role};
use modhost_protocol::Plain;
use modhost_typescript::{Lack, Place, Script};
use serde::Serialize;

/// What reading a mod's source found. Its text is safe to print.
#[derive(Debug, Default, Serialize)]
pub struct Findings {
    /// What it uses that modhost lacks.
    pub lacks: Vec<Lacking>,
    /// Where it may need a grant that cannot be told, or cannot be given.
    pub unseen: Vec<Plain>,
}

/// One thing that modhost lacks.
#[derive(Debug, Serialize)]
pub struct Lacking {
    /// What it is.
    #[serde(flatten)]
    pub lack: Lack,
    /// Where the mod uses it.
    pub places: Vec<Place>,
}

impl Lacking {
    /// What it is and where, on one line.
    pub fn describe(&self) -> Plain {
        let places: Vec<_> = self.places.iter().map(ToString::to_string).collect();
        Plain::line(&format!("{} ({})", self.lack, places.join(", ")))
    }
}

impl Findings {
    /// Reads the source, and runs none of it.
    pub fn of(script: &Script) -> Self {
        let survey = script.survey();
        let never = survey.grants.iter().filter_map(|((key, grant), place)| {
            Some(format!(
                "{place}: this cannot be granted: {}",
                script.why_never(key, grant)?
            ))
        });
        let unseen = survey
            .unseen
            .iter()
            .map(|(place, what)| format!("{place}: {what} is known only when it runs"));
        let partial = survey.is_partial.then(|| {
            "not all of its code could be followed, so it is taken for a guard".to_owned()
        });
        let lacking = |(lack, places)| Lacking {
            lack,
            places: Vec::from_iter(places),
        };
        Self {
            lacks: script.lacks().into_iter().map(lacking).collect(),
            unseen: never
                .chain(unseen)
                .chain(partial)
                .map(|text| Plain::line(&text))
                .collect(),
        }
    }
}

/// What a mod was seen to do that its `mod.toml` does not allow.
pub fn undeclared(script: &Script, spec: &ModSpec) -> Vec<String> {
    let refuses = script
        .survey()
        .refuses
        .iter()
        .filter(|_| spec.manifest.role == Role::Observer);
    let role = refuses.map(|place| format!("{place}: this hook can refuse, which an observer cannot; write `role = \"guard\"` in mod.toml"));
    let grants = script.ungranted(spec).map(|(key, grant, place)| {
        format!(
            "{place}: this is not declared; add to [capabilities] in mod.toml: {}",
            grant.line(key)
        )
    });
    role.chain(grants).collect()
}
