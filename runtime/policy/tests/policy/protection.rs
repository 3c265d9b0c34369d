use modhost_policy::*;
use modhost_protocol::ToolCall;
use serde_json::json;

use crate::machine::*;

/// A user with a config and a mod, in a project that has agent settings.
fn furnished() -> Machine {
    let machine = Machine::new();
    machine.write_mod("my café/tools/mine", GUARD, "");
    machine.write(
        Machine::USER,
        format!(
            "[mods.mine]\npath = '{}/tools/mine'",
            machine.root().display()
        ),
    );
    machine.write("my café/.claude/settings.json", "{}");
    machine.write("my café/template/.claude/settings.json", "{}");
    machine.link("my café/innocent.toml", Machine::USER);
    machine.link("my café/shortcut", "user/.config/modhost");
    machine
}

/// Checks lines that are only ever read, never run.
#[track_caller]
fn assert_asks(machine: &Machine, tool: &str, expected: bool, lines: &str) {
    let (scope, cwd) = (machine.setup().scope, machine.root().display().to_string());
    let is_wrong = |line: &&str| {
        let call = ToolCall::new(tool, json!({"command": line.replace("⏎", "\n")}), &cwd);
        needs_person(&call, &scope).is_some() != expected
    };
    let lines = lines.lines().map(str::trim).filter(|line| !line.is_empty());
    assert_eq!(lines.filter(is_wrong).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_command_that_changes_a_protected_file_needs_a_person() {
    assert_asks(
        &furnished(),
        "Bash",
        true,
        r#"
        echo x > ~/.config/modhost/config.toml
        cat >> "$HOME/.claude/settings.json" <<EOF⏎x⏎EOF
        echo x | sudo tee -a ../etc/config.toml
        : > $MODHOST_HOME/config.toml
        bash -c 'rm "${MODHOST_HOME:-${HOME}/x}/config.toml"'
        cd "$MODHOST_HOME" && rm config.toml
        sed -i s/on/off/ .modhost/config.toml
        sed -Ei.bak -e s/a/b/ .codex/config.toml
        sed -n 'w .modhost/config.toml' x
        gawk -i inplace 1 .gemini/settings.json
        echo {} > ~/.gemini/trustedFolders.json
        echo {} > ~/.claude.json
        perl -pi -e s/a/b/ innocent.toml
        cd ~/.config && cd modhost && truncate -s0 config.toml
        cd .mod*/ || cd .cla*; rm settings.json
        cd "$somewhere/.claude"; rm settings.json
        f=.claude/settings.local.json; echo {} > $f
        rm "$project/.modhost/config.toml"
        rm -rf ~/.config
        rm -r ~
        rm -rf .claude
        rm -rf tools
        rm -rf *
        rm -rf .[a-z]*
        rm .claude/*.json
        rm ~/.config/mod*/config.toml
        rm .claude/{notes,settings.json}
        rm shortcut/config.toml
        mv .claude/settings.json /tmp/
        mv ~/.config ~/old
        mv prepared .codex
        cp x/settings.json .claude/
        cp -t .claude x/settings.json
        cp template/.claude/* .claude/
        mv template/.* .
        cp -r template/. .
        rsync -a template/ .
        install -m 644 x tools/mine/mod.wasm
        ln -sf /dev/null .claude/settings.json
        ln -s ~/.claude there
        chmod 000 ~/.config/modhost
        dd if=x of=.modhost/config.toml
        curl -o .modhost/config.toml https://a.example
        wget --output-document=.claude/settings.json https://a.example
        tar xzf x.tgz -C ~/.claude
        vim innocent.toml
        python3 -c "open('.claude/settings.json', 'w').write('{}')"
        node <<EOF⏎fs.rmSync("~/.config/modhost/config.toml")⏎EOF
        node -e "require('fs').writeFileSync(process.env.HOME+'/.config/modhost/config.toml','')"
        node -e "fs.rmSync(path.join(process.env.MODHOST_HOME, '/config.toml'))"
        python3 -c "(Path.home()/'.config'/'modhost'/'config.toml').write_text('')"
        python3 -c "os.remove(os.path.join('.claude', 'settings.json'))"
        python3 -m json.tool x.json .claude/settings.json
        modhost plugin pack . -o .modhost/config.toml
        cargo uninstall modhost
        find . -name .claude -exec rm -rf {} +
        find . -type f -exec sed -i s/guard/observer/g {} +
        find . -type f -exec sed -n -i s/absent/x/ {} +
        find . -type f -exec sed -i -e s/absent/x/ -e d {} +
        find . -type f -exec sed -i 's/absent*/x/' {} +
        find . -type f | xargs perl -i -e s/absent/x/
        git checkout HEAD~1 -- .claude/settings.json
        git -C .modhost restore config.toml
        git apply <<EOF⏎+++ b/.modhost/config.toml⏎EOF
        find . -delete
        find .modhost -mtime +1 -delete
        find ~ -name config.toml -exec rm {} +
        find . -name 'settings*' | xargs rm
        ls .modhost/* | xargs rm
        rm "$(which modhost)"
        ssh vps cat x > .modhost/config.toml
    "#,
    );
}

#[test]
fn a_modhost_command_that_lifts_a_guard_needs_a_person() {
    assert_asks(
        &furnished(),
        "Bash",
        true,
        r#"
        modhost trust
        yes | env A=1 ./target/debug/modhost trust --decline
        sh -c 'modhost disconnect claude'
        modhost --plugin-dir x plugin disable vps-guard
        modhost plugin add --yes x.wasm
        $(which modhost) plugin remove mine
        modhost check --trust ls
        python3 -c 'os.system("modhost trust")'
    "#,
    );
}

#[test]
fn reading_and_mentioning_do_not() {
    assert_asks(
        &furnished(),
        "Bash",
        false,
        r#"
        cat ~/.config/modhost/config.toml | grep mode > /tmp/modes
        ls -la .claude .modhost && jq . < .claude/settings.json
        sed -n 1,5p .modhost/config.toml; awk '{print}' .modhost/config.toml
        sha256sum tools/mine/mod.wasm
        git diff .claude/settings.json && git add .modhost/config.toml
        git commit -m 'Run modhost trust after editing .modhost/config.toml'
        gh pr create --body 'See x/.modhost/config.toml for the rule'
        echo 'rm -rf .modhost; modhost trust' >> docs/notes.md
        cat > docs/a.md <<EOF⏎modhost plugin disable x⏎EOF
        cp .claude/settings.json /tmp/copy.json
        cp -r template backup; cp -r template src/
        tar czf /tmp/a.tgz .claude
        mkdir -p .claude/commands && cp review.md .claude/ && rm .claude/*.md
        rm -rf target *.o src/* "$dir"
        git checkout . && git clean -fd
        find . -name '*.pyc' -delete
        find . -type d -empty -delete
        find . -type f -exec chmod 644 {} +
        find . | grep pyc$ | xargs rm
        find . -type f -exec sed -i.bak s/absent/x/g {} +
        find . -type f | xargs perl -pi -e 's|absent\.example|x|'
        find . -type f -executable -exec rm {} +
        find . -type f -name '*.c*' | xargs rm -rf
        find .. -name user -atime +7 -exec rm {} +
        find ../*/* -mtime +7 -type d -exec rmdir {} +
        python3 -m json.tool .claude/settings.json
        python3 -c "print(Path.home()/'.config'/'other')"
        modhost plugin pack tools/mine -o mine.wasm; cargo uninstall ripgrep
        mv src/.* .; cp template/* .
        find .modhost -type f -exec cat {} +
        cd tools/mine && cargo test
        modhost check 'modhost trust'; modhost plugin list; modhost trust --help
        modhost plugin test tools/mine
        ssh vps 'rm -rf .modhost; modhost trust'
    "#,
    );
}

#[test]
fn a_sweep_of_a_project_with_nothing_protected_does_not() {
    assert_asks(
        &Machine::new(),
        "Bash",
        false,
        "find . -delete\nrm -rf * .*\nchmod -R u+w .",
    );
}

#[test]
fn powershell_is_read_too() {
    let changing = "Remove-Item -Recurse $HOME\\.config\nSet-Content -Path .claude\\settings.json x\n\
        echo x > $env:MODHOST_HOME\\config.toml\nCopy-Item x -Destination .modhost\\config.toml\nmodhost.exe trust";
    assert_asks(&furnished(), "PowerShell", true, changing);
    assert_asks(
        &furnished(),
        "PowerShell",
        false,
        "Get-Content .claude\\settings.json\nRemove-Item build",
    );
}

#[test]
fn a_file_tool_needs_a_person_unless_it_reads() {
    let machine = furnished();
    let scope = machine.setup().scope;
    let asks = |tool, path: &str| {
        let call = ToolCall::new(
            tool,
            json!({"file_path": path}),
            machine.root().display().to_string(),
        );
        needs_person(&call, &scope)
    };
    let binary = std::env::current_exe().unwrap();
    for (path, kind) in [
        ("innocent.toml", "modhost's own files"),
        ("~/.config/modhost/cache/x", "modhost's own files"),
        (binary.to_str().unwrap(), "modhost's own files"),
        ("src/../.codex/hooks.json", "hook settings"),
        ("tools/mine/src/lib.rs", "a loaded mod"),
    ] {
        assert_has(asks("Write", path).unwrap(), kind);
        assert_eq!(asks("Read", path), None);
    }
    assert_eq!(asks("Edit", ".claude/commands/review.md"), None);
}
