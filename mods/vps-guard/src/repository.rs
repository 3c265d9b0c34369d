//! What the rules ask git. Each list of arguments here has its template in `mod.toml`.

use modhost_sdk::Result;
use modhost_sdk::shell::{Folder, Word};

const BRANCH_FORMAT: &str = "--format=%(HEAD) %(refname) %(upstream) %(upstream:remotename) %(upstream:remoteref) %(push:remotename) %(push)";

/// The machine that the line would run on.
pub trait Machine {
    /// The root of the project that the agent works in.
    fn project(&self) -> String;
    /// The folder that the line starts in.
    fn cwd(&self) -> &str;
    /// What git prints. None if it fails, is missing or takes too long.
    async fn git(&self, folder: &str, args: &[&str]) -> Result<Option<String>>;
}

/// A local branch that follows a branch of a remote.
pub struct Branch {
    pub is_current: bool,
    pub name: String,
    /// Such as `refs/remotes/origin/main`.
    pub tracking_ref: String,
    pub remote: String,
    /// The upstream's name on the remote.
    pub upstream_name: String,
    /// Where a bare `git push` goes.
    pub push_remote: String,
    pub pushes_to_upstream: bool,
}

impl Branch {
    fn parse(line: &str) -> Option<Self> {
        let fields: Vec<_> = line.get(2..)?.split(' ').collect();
        let [name, tracking_ref, remote, upstream, push_remote, push_ref] = fields[..] else {
            return None;
        };
        // The name goes into a refspec, and the remote into an argument.
        let is_plain = tracking_ref.starts_with("refs/remotes/")
            && !upstream.contains(':')
            && !remote.contains(':')
            && !remote.starts_with('-');
        is_plain.then_some(Self {
            is_current: line.starts_with('*'),
            name: name.strip_prefix("refs/heads/")?.into(),
            tracking_ref: tracking_ref.into(),
            remote: remote.into(),
            upstream_name: upstream.strip_prefix("refs/heads/")?.into(),
            push_remote: push_remote.into(),
            pushes_to_upstream: push_ref == tracking_ref,
        })
    }

    /// Such as `origin/main`.
    pub fn short_upstream(&self) -> &str {
        self.tracking_ref.trim_start_matches("refs/remotes/")
    }
}

pub struct Repository<'a, M> {
    machine: &'a M,
    folder: String,
    may_fetch: bool,
}

impl<'a, M: Machine> Repository<'a, M> {
    /// The repository that `folder` is in, unless merely reading it could run a program.
    ///
    /// A guard acts before any permission is given, and a repository's own settings can name
    /// programs for git to run. Only the project's are trusted with that.
    pub async fn open(machine: &'a M, folder: &Folder) -> Result<Option<Self>> {
        let Some(folder) = locate(folder, machine) else {
            return Ok(None);
        };
        let Some(settings) = machine
            .git(
                &folder,
                &["config", "--list", "--show-scope", "--name-only"],
            )
            .await?
        else {
            return Ok(None);
        };
        let own_settings = || {
            settings.lines().filter_map(|line| {
                line.strip_prefix("local\t")
                    .or(line.strip_prefix("worktree\t"))
            })
        };
        let mut may_fetch = own_settings().all(is_harmless);
        if !may_fetch {
            let common = ["rev-parse", "--path-format=absolute", "--git-common-dir"];
            let here = machine.git(&folder, &common).await?;
            may_fetch = here.is_some() && here == machine.git(&machine.project(), &common).await?;
        }
        // A partial clone fetches by itself, when any command misses an object.
        let is_partial =
            own_settings().any(|key| key.ends_with(".promisor") || key.contains(".partialclone"));
        Ok((may_fetch || !is_partial).then_some(Self {
            machine,
            folder,
            may_fetch,
        }))
    }

    /// Whether `other` is in the same work tree. A folder that is not known may be.
    pub async fn may_hold(&self, other: &Folder) -> Result<bool> {
        const TOP: [&str; 2] = ["rev-parse", "--show-toplevel"];
        Ok(match locate(other, self.machine) {
            Some(other) if other != self.folder => {
                self.machine.git(&other, &TOP).await? == self.git(&TOP).await?
            }
            _ => true,
        })
    }

    /// Whether `name` is a committed file or folder in `folder`, and no branch, tag or commit.
    pub async fn is_only_a_path(&self, name: &Word, folder: &Folder) -> Result<bool> {
        let name = name.literal().filter(|name| !name.starts_with('-'));
        let Some((name, folder)) = name.zip(locate(folder, self.machine)) else {
            return Ok(false);
        };
        let exists = async |object: &str| {
            let found = self
                .machine
                .git(&folder, &["rev-parse", "--verify", "--quiet", object])
                .await;
            found.map(|id| id.is_some())
        };
        Ok(exists(&format!("HEAD:./{name}")).await? && !exists(name).await?)
    }

    pub async fn branches(&self) -> Result<Vec<Branch>> {
        let lines = self
            .git(&["for-each-ref", BRANCH_FORMAT, "refs/heads"])
            .await?;
        Ok(lines
            .unwrap_or_default()
            .lines()
            .filter_map(Branch::parse)
            .collect())
    }

    /// How many commits the upstream has that the branch lacks. None if the remote does not answer.
    /// A repository that may not fetch is compared with what it last fetched.
    ///
    /// No ref is moved or made. `--force-with-lease` takes the tracking ref for what the person has
    /// seen, so moving it would let a later push erase commits that nobody here has looked at.
    pub async fn commits_behind(&self, branch: &Branch) -> Result<Option<u64>> {
        const FETCH: &[&str] = &[
            "fetch",
            "--quiet",
            "--refmap=",
            "--no-tags",
            "--no-prune",
            "--no-recurse-submodules",
            "--no-auto-gc",
            "--no-write-fetch-head",
        ];
        if !self.may_fetch {
            return self.commits_lacked(branch, &branch.tracking_ref).await;
        }
        let upstream = format!("refs/heads/{}", branch.upstream_name);
        let listed = self
            .git(&["ls-remote", &branch.remote, &upstream])
            .await?
            .unwrap_or_default();
        let mut refs = listed.lines().filter_map(|line| line.split_once('\t'));
        let Some((tip, _)) = refs.find(|(_, name)| *name == upstream) else {
            return Ok(None);
        };
        if let Some(count) = self.commits_lacked(branch, tip).await? {
            return Ok(Some(count));
        }
        self.git(&[FETCH, &[&branch.remote, &upstream]].concat())
            .await?;
        self.commits_lacked(branch, tip).await
    }

    /// None if the commits of `tip` are not here.
    async fn commits_lacked(&self, branch: &Branch, tip: &str) -> Result<Option<u64>> {
        let range = format!("refs/heads/{}..{tip}", branch.name);
        Ok(self
            .git(&["rev-list", "--count", &range, "--"])
            .await?
            .and_then(|count| count.parse().ok()))
    }

    /// The start of each recent subject, one a line.
    pub async fn recent_subjects(&self) -> Result<String> {
        let log = [
            "log",
            "--max-count=50",
            "--no-merges",
            "--no-show-signature",
            "--format=%<(100,trunc)%s",
        ];
        Ok(self.git(&log).await?.unwrap_or_default())
    }

    async fn git(&self, args: &[&str]) -> Result<Option<String>> {
        self.machine.git(&self.folder, args).await
    }
}

/// The folder in the form that the host takes, if it is known.
fn locate(folder: &Folder, machine: &impl Machine) -> Option<String> {
    match folder {
        Folder::Home(path) => Some(format!("~/{path}")),
        _ => folder.absolute(machine.cwd()),
    }
}

/// Whether a setting is known not to make `git fetch` run a program. The ones that do are many
/// (`core.sshCommand`, `remote.*.uploadpack`, `credential.helper`…), and git adds more. The host
/// switches off hooks and `ext::` addresses for every git that a mod runs.
fn is_harmless(key: &str) -> bool {
    let section = key.split('.').next().unwrap_or_default();
    let name = key.rsplit('.').next().unwrap_or_default();
    match section {
        "core" => matches!(
            name,
            "repositoryformatversion"
                | "filemode"
                | "bare"
                | "logallrefupdates"
                | "ignorecase"
                | "precomposeunicode"
                | "symlinks"
                | "autocrlf"
                | "eol"
                | "longpaths"
                | "sparsecheckout"
                | "sparsecheckoutcone"
                | "worktree"
                | "hookspath"
                | "editor"
                | "excludesfile"
                | "quotepath"
                | "safecrlf"
                | "untrackedcache"
        ),
        "remote" => matches!(
            name,
            "url"
                | "pushurl"
                | "fetch"
                | "push"
                | "tagopt"
                | "prune"
                | "pushdefault"
                | "gh-resolved"
        ),
        "extensions" => matches!(name, "objectformat" | "refstorage" | "worktreeconfig"),
        "fetch" => matches!(name, "prune" | "prunetags"),
        // Only other commands read these.
        "lfs" | "alias" | "diff" | "difftool" | "merge" | "mergetool" | "rerere" | "status"
        | "tag" | "gui" | "gitflow" => true,
        "submodule" => matches!(name, "url" | "active"),
        _ => matches!(
            section,
            "branch" | "user" | "pull" | "push" | "commit" | "rebase" | "init" | "color" | "advice"
        ),
    }
}
