//! A scratch home and project, with the mod `m` in it.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use modhost_policy::{
    Entry, Home, ModSpec, Offer, Project, Request, Scope, Scripts, Setup, Unavailable, Wasm,
};
use modhost_typescript::{Script, TypeScript};
use tempfile::TempDir;

pub const MODULE: &str = "m/hooks/register.ts";
pub const PLUGIN: &str = "m/.claude-plugin/plugin.json";

pub struct Desk {
    _folder: TempDir,
    pub project: PathBuf,
    pub typescript: Arc<TypeScript>,
}

impl Desk {
    /// `body` is that of the mod's `register`.
    pub fn with(body: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let desk = Self {
            project: folder.path().canonicalize().unwrap().join("my café"),
            typescript: Arc::new(TypeScript::new(Wasm::new(b"interpreter".into()))),
            _folder: folder,
        };
        desk.write(".git/HEAD", "");
        desk.write(PLUGIN, r#"{"name": "m"}"#);
        desk.write("m/hooks/hooks.json", r#"{"modules": ["./register.ts"]}"#);
        desk.edit(body);
        desk
    }

    pub fn edit(&self, body: &str) {
        let module = format!("export function register(on, options) {{ {body}\n}}");
        self.write(MODULE, module);
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn folder(&self) -> PathBuf {
        self.project.join("m")
    }

    pub fn script(&self) -> Arc<Script> {
        let package = self.typescript.open(&self.folder());
        let package = package.unwrap_or_else(|error| panic!("{error}"));
        self.typescript.script(&package).unwrap().unwrap()
    }

    pub fn error(&self) -> String {
        self.typescript
            .open(&self.folder())
            .unwrap_err()
            .to_string()
    }

    /// Names the mod in the user's config, with these lines after its path.
    pub fn configure(&self, lines: &str) {
        let table = format!("[mods.m]\npath = '{}'\n{lines}", self.folder().display());
        self.write("../home/config.toml", table);
    }

    pub fn config(&self) -> String {
        fs::read_to_string(self.project.join("../home/config.toml")).unwrap()
    }

    pub fn request(&self) -> Request {
        let top = self.project.parent().unwrap();
        let scope = Scope::new(Project::discover(&self.project), Home::at(top.join("home")));
        Request {
            scripts: Some(self.typescript.clone()),
            ..Request::new(scope, top.join("etc"))
        }
    }

    pub fn offer(&self, path: &Path) -> Offer {
        Offer::from_path(path, &self.request()).unwrap()
    }

    pub fn setup(&self) -> Setup {
        Setup::resolve(&self.request()).unwrap()
    }

    #[track_caller]
    pub fn ready(&self) -> ModSpec {
        match self.setup().entries().remove(0) {
            Entry::Ready(spec) => *spec,
            Entry::Unavailable(why) => panic!("{why:?}"),
        }
    }

    #[track_caller]
    pub fn unavailable(&self) -> Unavailable {
        match self.setup().entries().remove(0) {
            Entry::Ready(_) => panic!("it is ready"),
            Entry::Unavailable(why) => why,
        }
    }
}

#[track_caller]
pub fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}
