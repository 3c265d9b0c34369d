//! Real repositories in a scratch folder.

use super::{Run, Scratch};

impl Scratch {
    /// Runs git in a folder, by a path from the project, and gives what it printed.
    #[track_caller]
    pub fn git(&self, folder: &str, arguments: &[&str]) -> String {
        let identity =
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n";
        self.write(self.home.join(".gitconfig"), identity);
        self.program("git")
            .args(["-C", folder])
            .args(arguments)
            .run()
            .exits(0)
            .stdout
    }

    #[track_caller]
    pub fn commit(&self, folder: &str, subject: &str) {
        self.git(folder, &["commit", "--allow-empty", "--message", subject]);
    }
}
