.PHONY: demo picture test test-real soak lint lint-wasm lint-typescript bench dist wasm-target real-programs hook-peers

# Always the whole workspace: with fewer packages cargo picks other features, and builds wasmtime again.
CARGO_FLAGS = --workspace --locked
WASM_PACKAGES = $(addprefix --package ,modhost-sdk $(notdir $(wildcard mods/* tests/mods/*)))

# What test-real and bench run. A Debian package is named with a file that shows it is there.
DEBIAN_PACKAGES = iproute2:/usr/bin/ip npm:/usr/bin/npm openssl:/usr/bin/openssl \
	bubblewrap:/usr/bin/bwrap strace:/usr/bin/strace time:/usr/bin/time tmux:/usr/bin/tmux \
	gh:/usr/bin/gh openssh-server:/usr/sbin/sshd postgresql:/usr/lib/postgresql/*/bin/initdb
NODE_PACKAGES = @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 @google/gemini-cli@0.72.0 typescript@7.1.2

# Runs a command with no network but loopback.
IS_ROOT = $(filter 0,$(shell id -u))
OFFLINE = unshare --net $(if $(IS_ROOT),,--map-current-user --keep-caps) sh -c 'ip link set lo up && exec "$$@"' sh

demo: wasm-target
	cargo build $(CARGO_FLAGS) --bin modhost
	@target/debug/modhost demo

# The README's picture, from the demo's real screen.
picture: wasm-target
	cargo build $(CARGO_FLAGS) --bin modhost --example picture
	target/debug/examples/picture target/debug/modhost docs/picture/demo.svg

test: wasm-target
	cargo test $(CARGO_FLAGS) -- --skip real::

test-real: wasm-target real-programs
	cargo test $(CARGO_FLAGS) --test e2e --no-run
	$(OFFLINE) cargo test $(CARGO_FLAGS) --test e2e -- real::

soak: wasm-target
	SOAK_CALLS=$${SOAK_CALLS:-100000} cargo test $(CARGO_FLAGS) --test e2e -- faults::soak --nocapture

lint: lint-wasm
	cargo fmt --all --check
	cargo clippy $(CARGO_FLAGS) --all-targets -- --deny warnings

lint-wasm: wasm-target
	cargo clippy --locked $(WASM_PACKAGES) --target wasm32-wasip2 -- --deny warnings
	cargo clippy --locked --package modhost-interpreter --target wasm32-wasip2 -- --deny warnings

lint-typescript: real-programs
	npm install --prefix target/lint --no-audit --no-fund oxlint@1.100.0
	target/lint/node_modules/.bin/oxlint --deny-warnings benches examples runtime/devkit/kit runtime/devkit/templates \
		runtime/typescript/types sdk/typescript tests/interpreter
	target/real/node_modules/.bin/tsc --project sdk/typescript
	target/real/node_modules/.bin/tsc --noEmit --strict --target es2022 benches/harness/peers/*.ts

bench: wasm-target real-programs hook-peers
	cargo bench $(CARGO_FLAGS) --bench speed --no-run
	$(OFFLINE) cargo bench $(CARGO_FLAGS) --bench speed -- $(ONLY)

# An archive to unpack over a prefix such as /usr/local, with the licence of each crate in the binary.
HOST = $(shell rustc --print host-tuple)
DIST = modhost-$(shell cargo pkgid modhost | sed 's/.*@//')-$(HOST)
SHARE = target/dist/$(DIST)/share
dist: wasm-target
	cargo build $(CARGO_FLAGS) --release --bin modhost
	rm -rf target/dist
	install -D target/release/modhost target/dist/$(DIST)/bin/modhost
	mkdir -p $(addprefix $(SHARE)/,man/man1 bash-completion/completions zsh/site-functions fish/vendor_completions.d doc/modhost)
	target/release/modhost man-pages $(SHARE)/man/man1
	target/release/modhost completions bash >$(SHARE)/bash-completion/completions/modhost
	target/release/modhost completions zsh >$(SHARE)/zsh/site-functions/_modhost
	target/release/modhost completions fish >$(SHARE)/fish/vendor_completions.d/modhost.fish
	cp -R README.md CHANGELOG.md LICENSE-* docs $(SHARE)/doc/modhost
	cp --parents mods/*/README.md $(SHARE)/doc/modhost
	cargo metadata --locked --format-version 1 --filter-platform $(HOST) --filter-platform wasm32-wasip2 >target/dist/crates.json
	jq --raw-output '.packages[] | select(.source) | [.name + "-" + .version, .license, .manifest_path] | @tsv' target/dist/crates.json \
	| while IFS="$$(printf '\t')" read -r crate terms manifest; do \
		mkdir -p "$(SHARE)/doc/modhost/licences/$$crate" && echo "$$crate: $$terms" >>$(SHARE)/doc/modhost/licences/INDEX && \
		find "$${manifest%/*}" -maxdepth 1 \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) \
			-exec cp -R {} "$(SHARE)/doc/modhost/licences/$$crate" \; || exit; \
	done
	tar --create --gzip --file target/dist/$(DIST).tar.gz --directory target/dist $(DIST)

wasm-target:
	@rustup target list --installed | grep -qx wasm32-wasip2 || rustup target add wasm32-wasip2

real-programs:
	@missing=; for package in $(DEBIAN_PACKAGES); do \
		file=$${package#*:}; ls $$file >/dev/null 2>&1 || command -v $${file##*/} >/dev/null || missing="$$missing $${package%%:*}"; \
	done; \
	if [ -n "$$missing" ]; then \
		$(if $(IS_ROOT),,sudo) sh -c "apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends$$missing"; \
	fi
	@mkdir -p target/real && echo '$(NODE_PACKAGES)' | cmp -s - target/real/installed || { \
		npm install --prefix target/real --no-audit --no-fund $(NODE_PACKAGES) && echo '$(NODE_PACKAGES)' > target/real/installed; }

# The other guards that a hook process is timed beside.
hook-peers: real-programs
	@test -x target/peers/bin/longline || cargo install --locked --root target/peers longline --version '~0.21'
	@test -x target/peers/node_modules/.bin/cc-safety-net || npm install --prefix target/peers --no-audit --no-fund cc-safety-net@2.4
