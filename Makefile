# Tools that were installed without root are in .tools/bin.
export PATH := $(PATH):$(CURDIR)/.tools/bin

EXTENSION := $(wildcard editors/vscode)

.PHONY: run test bench

# The bank has a conflict, so cec exits with 1; anything else is a failure.
run:
	@scripts/install-tools.sh z3
	cargo build --release --locked
	@cargo run --release --locked --quiet -- check specifications/bank.spec; test $$? -eq 1

test:
	@scripts/install-tools.sh z3 boogie nvim chromium shellcheck $(if $(EXTENSION),npm)
	cargo test --locked
	cargo test --locked --test cli -- --ignored both_installs
	cargo fmt --check
	cargo clippy --locked --all-targets -- --deny warnings
	shellcheck .ci/run scripts/*.sh
ifneq ($(EXTENSION),)
	cd $(EXTENSION) && npm ci && npm run check
endif

# make bench SPECS="a.spec b.spec"
bench:
	@scripts/install-tools.sh z3 boogie
	cargo bench --locked --bench speed -- $(SPECS)
