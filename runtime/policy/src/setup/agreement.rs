//! Holding a mod to what a person agreed to, at `plugin add` or at `trust`.

use super::loader::{Found, Loader, Trouble, base_name, configure, folder_of, trouble, unreadable};
use crate::config::Table;
use crate::package::MANIFEST_FILE;
use crate::store::Store;
use crate::trust::KeptMod;
use crate::typed::visible;
use crate::{Digest, Layer, Manifest, ModSpec, Powers, Source, Wasm, consent};

const TRUST_AGAIN: &str = "Run `modhost trust` to see what changed.";

impl<'a> Loader<'a> {
    /// An added mod may do what the person was shown. A pin that they typed has no record, and is
    /// itself their consent.
    pub(super) fn check_consent(
        &mut self,
        spec: &ModSpec,
        table: &Table,
        pin: Digest,
        source: &Source,
    ) -> Result<(), Trouble> {
        let home = self.request.scope.home();
        self.watch.insert(consent::record_file(home, pin));
        if table.layer == Layer::Project {
            // The project's options went into these grants, so they were shown at `trust`.
            return match self.trusted {
                Some(_) => within(
                    spec,
                    self.kept(table).and_then(|kept| kept.powers.as_ref()),
                    TRUST_AGAIN,
                ),
                None => Ok(()),
            };
        }
        if spec.manifest.is_granted {
            // The person's own config says what it may do.
            return Ok(());
        }
        match consent::consented(home, pin).map_err(unreadable)? {
            Some(powers) => {
                let cure = format!("Run `modhost plugin add {}` to allow that.", source);
                within(spec, Some(&powers), &cure)
            }
            None => Ok(()),
        }
    }

    fn kept(&self, table: &Table) -> Option<&'a KeptMod> {
        self.trusted?.kept()?.mods.get(base_name(table))
    }

    /// For code that a trusted project brings: what was kept of it, which may be nothing.
    pub(super) fn held_to(&self, table: &Table) -> Option<Option<&'a KeptMod>> {
        let is_projects = table.code.as_ref()?.layer == Layer::Project;
        (is_projects && self.trusted.is_some()).then(|| self.kept(table))
    }

    pub(super) fn may_rebuild(&self, table: &Table) -> bool {
        let asked = self.trusted.zip(table.code.as_ref());
        asked.is_some_and(|(decided, code)| decided.may_build(base_name(table), &code.source))
    }

    pub(super) fn trusted_spec(
        &mut self,
        table: &Table,
        kept: Option<&KeptMod>,
    ) -> Result<ModSpec, Trouble> {
        let now = self.find(table);
        let Some((kept, manifest)) =
            kept.and_then(|kept| Some((kept, kept_manifest(kept, table)?)))
        else {
            self.saw_untrusted_edit |= now.is_ok();
            return Err(now
                .err()
                .unwrap_or(trouble("a person has not trusted it", TRUST_AGAIN)));
        };
        let allowed = |found| {
            let spec = configure(found, table)?;
            within(&spec, kept.powers.as_ref(), TRUST_AGAIN).map(|()| spec)
        };
        let mut wasm = None;
        if let Ok(now) = now {
            let is_built = now.wasm.is_some();
            if kept.is(
                Some(now.manifest.text()),
                now.wasm.as_ref().map(Wasm::digest),
            ) {
                wasm = now.wasm;
            } else if self.may_rebuild(table)
                && now.manifest.role == manifest.role
                && is_built
                && let Ok(spec) = allowed(now)
            {
                return Ok(spec);
            } else {
                self.saw_untrusted_edit = true;
                if is_built && kept.wasm.is_none() {
                    return Err(trouble(
                        "a person has not trusted it as it is built",
                        TRUST_AGAIN,
                    ));
                }
            }
        } else {
            self.saw_untrusted_edit = true;
        }
        let wasm = wasm.or_else(|| Store(self.request.scope.home()).wasm(kept.wasm?));
        allowed(Found::new(manifest, wasm))
    }
}

pub(super) fn kept_manifest(kept: &KeptMod, table: &Table) -> Option<Manifest> {
    Manifest::parse(
        kept.manifest.as_ref()?,
        &folder_of(table).join(MANIFEST_FILE),
    )
    .ok()
}

fn within(spec: &ModSpec, agreed: Option<&Powers>, cure: &str) -> Result<(), Trouble> {
    let powers = spec.powers();
    let more = agreed.map_or_else(|| powers.describe(), |agreed| powers.beyond(agreed));
    if more.is_empty() {
        return Ok(());
    }
    let more: Vec<String> = more.iter().map(ToString::to_string).collect();
    let cure = format!("It could now also {}. {}", more.join("; "), visible(cure));
    Err(trouble("it asks for more than a person agreed to", cure))
}
