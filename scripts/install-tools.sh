#!/usr/bin/env bash
# Installs those of the named commands that are missing: with apt where that needs no password, with
# Homebrew, or else from PyPI, conda-forge or Playwright into .tools/, whose bin/ the Makefile puts
# on PATH. It ends by listing what it could not get.
#
#   scripts/install-tools.sh [z3] [boogie] [nvim] [hx] [chromium] [shellcheck] [npm] [postgres]
#                            [psycopg] [ruff] [mypy] [maturin]
#
# The last four share a virtual environment, whose Python is the command `python-with-psycopg`.
set -euo pipefail

tools="$(cd "$(dirname "$0")/.." && pwd)/.tools"
python="$tools/python/bin/python"
PATH="$PATH:$tools/bin"

has() {
    case $1 in
        postgres) has pg_config && [[ -x $(pg_config --bindir 2>/dev/null)/initdb ]] ;;
        psycopg) has python-with-psycopg ;;
        ruff | mypy | maturin) [[ -x $tools/bin/$1 ]] ;;
        *) command -v "$1" >/dev/null ;;
    esac
}

say() { echo "install-tools: $*" >&2; }

# Makes `name` a command that runs the rest of the arguments.
provide() {
    local name=$1
    shift
    mkdir -p "$tools/bin"
    printf '#!/usr/bin/env bash\nexec %s"$@"\n' "$(printf '%q ' "$@")" >"$tools/bin/$name"
    chmod +x "$tools/bin/$name"
}

from_apt() {
    local package=${1/nvim/neovim} as_root=(env DEBIAN_FRONTEND=noninteractive)
    has apt-get && [[ ! $1 =~ ^(hx|psycopg|ruff|mypy|maturin)$ ]] || return 1
    [[ $1 != postgres ]] || package=postgresql
    if [[ $(id -u) -ne 0 ]]; then
        has sudo && sudo -n true 2>/dev/null || return 1
        as_root=(sudo -n "${as_root[@]}")
    fi
    say "installing $package with apt, for the whole system"
    if [[ -z ${apt_is_updated:-} ]]; then
        "${as_root[@]}" apt-get update -qq || true
        apt_is_updated=yes
    fi
    "${as_root[@]}" apt-get install -qq --yes --no-install-recommends "$package" >/dev/null
}

from_homebrew() {
    has brew || return 1
    local formula=$1
    case $1 in
        z3 | shellcheck) ;;
        nvim) formula=neovim ;;
        hx) formula=helix ;;
        npm) formula=node ;;
        postgres) formula=postgresql@17 ;;
        # Homebrew has no Boogie, but it has the installer for conda-forge's.
        boogie) conda_manager >/dev/null && return 1 || formula=micromamba ;;
        *) return 1 ;;
    esac
    say "installing $formula with Homebrew"
    brew install --quiet "$formula" || return 1
    # A versioned formula is not put on PATH.
    [[ $1 != postgres ]] || provide pg_config "$(brew --prefix "$formula")/bin/pg_config"
    has "$1"
}

from_pypi() {
    [[ $1 == z3 ]] && python3 -m pip --version >/dev/null 2>&1 || return 1
    say "installing z3-solver from PyPI into $tools/z3"
    python3 -m pip install --quiet --upgrade --only-binary :all: --target "$tools/z3" z3-solver &&
        [[ -x $tools/z3/bin/z3 ]] && mkdir -p "$tools/bin" && ln -sf ../z3/bin/z3 "$tools/bin/z3"
}

pip_install() {
    say "installing $1 from PyPI into $tools/python"
    { [[ -x $python ]] || python3 -m venv "$tools/python"; } &&
        "$python" -m pip install --quiet --disable-pip-version-check "$1"
}

into_python() {
    case $1 in
        psycopg) pip_install 'psycopg[binary]' && provide python-with-psycopg "$python" ;;
        ruff | mypy | maturin) pip_install "$1" && provide "$1" "$python" -m "$1" ;;
        *) return 1 ;;
    esac
}

# Neither conda-forge nor Homebrew on Linux has a Chromium.
from_playwright() {
    [[ $1 == chromium ]] && pip_install playwright || return 1
    local browser
    say "downloading Playwright's Chromium into $tools/browsers"
    PLAYWRIGHT_BROWSERS_PATH="$tools/browsers" "$python" -m playwright install --only-shell chromium || return 1
    browser=$(find "$tools/browsers" -type f -name '*headless[-_]shell' | head -n 1)
    "$browser" --version >/dev/null && provide chromium "$browser"
}

conda_manager() { command -v micromamba || command -v mamba || command -v conda; }

from_conda() {
    local name=$1 package=$1 prefix="$tools/conda/$1" manager
    case $name in
        chromium | psycopg | ruff | mypy | maturin) return 1 ;;
        z3) package=z3-solver ;;
        hx) package=helix ;;
        npm) package=nodejs ;;
        postgres) package=postgresql ;;
    esac
    manager=$(conda_manager) || return 1
    say "installing $package from conda-forge into $prefix"
    rm -rf "$prefix"
    "$manager" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
        "$package" >/dev/null && [[ -x $prefix/bin/$name ]] || return 1
    case $name in
        # Its own launcher needs an activated environment, and a path without spaces.
        boogie)
            provide boogie env DOTNET_LTTNG=0 "$prefix/lib/dotnet/dotnet" exec \
                "$prefix/libexec/boogie/BoogieDriver.dll"
            ;;
        postgres) provide pg_config "$prefix/bin/pg_config" ;;
        npm) provide node "$prefix/bin/node" && provide npm "$prefix/bin/npm" ;;
        *) provide "$name" "$prefix/bin/$name" ;;
    esac
}

under_another_name() {
    local browser
    [[ $1 == chromium ]] || return 1
    browser=$(command -v chromium-browser || command -v google-chrome ||
        command -v "/Applications/Chromium.app/Contents/MacOS/Chromium" ||
        command -v "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome") || return 1
    say "using $browser as chromium, through $tools/bin"
    provide chromium "$browser"
}

how_to_get() {
    case $1 in
        z3) echo "the solver; it takes apt as root, Homebrew, pip, or micromamba or conda" ;;
        chromium) echo "for the tests of HTML reports; install Chromium or Google Chrome" ;;
        postgres) echo "for the tests of databases; install PostgreSQL's server, and put its pg_config on PATH" ;;
        psycopg | ruff | mypy | maturin) echo "from PyPI; it takes python3 with its venv module" ;;
        hx) echo "the editor Helix; it takes Homebrew, or micromamba or conda" ;;
        *) echo "it takes apt as root, Homebrew, or micromamba or conda" ;;
    esac
}

missing=()
for name in "$@"; do
    has "$name" || under_another_name "$name" || into_python "$name" || from_apt "$name" ||
        from_homebrew "$name" || from_pypi "$name" || from_conda "$name" ||
        from_playwright "$name" || missing+=("$name")
done
[[ ${#missing[@]} -gt 0 ]] || exit 0
say "these are missing, and could not be installed:"
for name in "${missing[@]}"; do
    say "  $name: $(how_to_get "$name")"
done
say "Put them on PATH, and try again."
exit 1
