//! The calls on `$` that a TypeScript mod can make and what it can draw, and what it cannot.

/// A call on `$` that modhost answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call {
    /// Such as `fs.read`.
    pub name: &'static str,
    /// The grant that it takes.
    pub needs: Need,
}

/// A key of `[capabilities]`, and where a call shows what must stand under it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// It is always granted.
    Nothing,
    /// `http`, for the URL that is its first argument.
    Http,
    /// `process`, for the list that is its first argument; `folders` for a `cwd` in its second.
    Process,
    /// `read`, for the path that is its first argument.
    Read,
    /// `read`, for what is in the folder that is its first argument.
    List,
    /// `write`, for the path that is its first argument.
    Write,
    /// `env`, for the name that is its first argument.
    Env,
    /// `tools`, for the [`offered_name`] of the `name` in its first argument.
    Tool,
    /// `commands`, likewise.
    Command,
    /// `ui`, for this kind.
    Ui(&'static str),
}

const fn call(name: &'static str, needs: Need) -> Call {
    Call { name, needs }
}

impl Call {
    /// Every one. `$.plugin.name` and `$.plugin.root` are values, and always there.
    pub const ALL: &[Self] = &[
        call("clock.after", Need::Nothing),
        call("clock.every", Need::Nothing),
        call("clock.now", Need::Nothing),
        call("clock.sleep", Need::Nothing),
        call("command.register", Need::Command),
        call("env.get", Need::Env),
        call("fs.exists", Need::Read),
        call("fs.list", Need::List),
        call("fs.read", Need::Read),
        call("fs.stat", Need::Read),
        call("fs.write", Need::Write),
        call("http.fetch", Need::Http),
        call("process.run", Need::Process),
        call("session.cwd", Need::Nothing),
        call("session.id", Need::Nothing),
        call("session.root", Need::Nothing),
        call("session.surface", Need::Nothing),
        call("session.surfaces", Need::Nothing),
        call("session.turns", Need::Nothing),
        call("state.get", Need::Nothing),
        call("state.set", Need::Nothing),
        call("store.delete", Need::Nothing),
        call("store.get", Need::Nothing),
        call("store.keys", Need::Nothing),
        call("store.set", Need::Nothing),
        call("tool.register", Need::Tool),
        call("ui.ask", Need::Ui("ask")),
        call("ui.invalidate", Need::Nothing),
        call("ui.log", Need::Nothing),
        call("ui.notify", Need::Ui("notify")),
        call("ui.resolve", Need::Nothing),
        call("ui.status", Need::Ui("status")),
        call("ui.toast", Need::Ui("toast")),
    ];

    /// The call with this name, if modhost answers it.
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::ALL.iter().find(|call| call.name == name)
    }

    /// The name of every call in the format. Those that modhost lacks throw.
    pub fn every_name() -> impl Iterator<Item = &'static str> + Clone {
        let answered = Self::ALL.iter().map(|call| call.name);
        answered.chain(LACKING.split(' '))
    }
}

const LACKING: &str = "agent.call agent.limits agent.list agent.register agent.spawn audio.play \
    audio.speak command.list command.run config.list config.set env.set fs.ancestors fs.copy \
    fs.remove fs.rename http.stream mcp.call mcp.connect model.classify model.complete model.fork \
    model.stream process.close process.end process.hookEnv process.open process.read process.send \
    process.signal process.spawn prompt.compose prompt.fill prompt.media prompt.paint prompt.read \
    prompt.submit prompt.suggest session.append session.authorize session.compact session.identity \
    session.info session.load session.machine session.messages session.model session.redact \
    session.repo session.send session.usage session.version session.waitUntil settings.read \
    telemetry.log telemetry.mark theme.clear theme.set tool.call tool.check tool.list turn.abort \
    ui.blit ui.cancelNotify ui.close ui.copy ui.focus ui.notice ui.open ui.panes ui.place \
    ui.render ui.scroll ui.selection ui.view vcs.detect vcs.diff vcs.isolate vcs.list vcs.release \
    vcs.status wasm.compile";

/// The one `component` for which `ui.render` is raised.
pub const SITE: &str = "AbovePrompt";

/// What a hook that draws there takes.
pub const SITE_NEEDS: Need = Need::Ui("band");

/// The elements that can be drawn.
pub const ELEMENTS: &[&str] = &["Box", "Text"];

/// The other elements that `$.ui.resolve` gives. Using one throws.
pub const LACKING_ELEMENTS: &[&str] = &[
    "Button", "Client", "Code", "Image", "Input", "Link", "Markdown", "Progress", "Raster",
    "Select", "Shader", "Svg",
];

/// The name under which a tool or command is granted and offered.
pub fn offered_name(registered: &str) -> String {
    registered.to_ascii_lowercase()
}
