# Tools that were installed without root are in .tools/bin.
export PATH := $(PATH):$(CURDIR)/.tools/bin

EXTENSION := $(wildcard editors/vscode)
TEST_TOOLS := z3 boogie nvim hx chromium shellcheck postgres psycopg ruff mypy maturin $(if $(EXTENSION),npm)
PYTHON_SOURCES := examples/rooms benches/seeded_bugs tests/drivers

.PHONY: run dist test slow-test bench

# The bank has a conflict, so cec exits with 1; anything else is a failure.
run:
	@scripts/install-tools.sh z3
	cargo build --release --locked
	@cargo run --release --locked --quiet -- check specifications/bank.spec; test $$? -eq 1

# A program that is handed on should not name the builder's folders in its panic messages.
dist:
	@scripts/install-tools.sh maturin
	RUSTFLAGS="--remap-path-prefix=$${CARGO_HOME:-$$HOME/.cargo}=cargo" \
		scripts/dist.sh dist --release --target-dir target/dist

# The tools arrive while the tests are built.
test:
	@scripts/install-tools.sh $(TEST_TOOLS) & cargo test --locked --no-run; built=$$?; wait $$! && exit $$built
	cargo test --locked
	cargo fmt --check
	cargo clippy --locked --all-targets -- --deny warnings
	shellcheck .ci/run scripts/*.sh
	.tools/bin/ruff check $(PYTHON_SOURCES)
	.tools/bin/ruff format --check $(PYTHON_SOURCES)
	.tools/bin/mypy --strict $(PYTHON_SOURCES)
ifneq ($(EXTENSION),)
	cd $(EXTENSION) && npm ci && npm run check
endif

# What would take CI past its time.
slow-test:
	@scripts/install-tools.sh z3 boogie
	cargo test --locked --release --test cli -- --ignored slow_
	cargo test --locked --test cli -- --ignored both_installs

# make bench SPECS="a.spec b.spec"
bench:
	@scripts/install-tools.sh z3 boogie
	cargo bench --locked --bench speed -- $(SPECS)
