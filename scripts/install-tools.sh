#!/usr/bin/env bash
# Installs those of the named commands that are missing: with apt where that needs no password,
# and otherwise from PyPI or conda-forge into .tools/, whose bin/ the Makefile puts on PATH.
#
#   scripts/install-tools.sh [z3] [boogie] [nvim] [hx] [chromium] [shellcheck] [npm] [postgres]
#                            [psycopg] [ruff] [mypy]
#
# The last three share a virtual environment, whose Python is the command `python-with-psycopg`.
set -euo pipefail

tools="$(cd "$(dirname "$0")/.." && pwd)/.tools"
PATH="$PATH:$tools/bin"

has() {
    case $1 in
        postgres) has pg_config && [[ -x $(pg_config --bindir 2>/dev/null)/initdb ]] ;;
        psycopg) has python-with-psycopg ;;
        ruff | mypy) [[ -x $tools/bin/$1 ]] ;;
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
    has apt-get || return 1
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

from_pypi() {
    [[ $1 == z3 ]] && python3 -m pip --version >/dev/null 2>&1 || return 1
    say "installing z3-solver from PyPI into $tools/z3"
    python3 -m pip install --quiet --upgrade --only-binary :all: --target "$tools/z3" z3-solver &&
        [[ -x $tools/z3/bin/z3 ]] && mkdir -p "$tools/bin" && ln -sf ../z3/bin/z3 "$tools/bin/z3"
}

into_python() {
    local name=$1 python="$tools/python/bin/python"
    [[ $name =~ ^(psycopg|ruff|mypy)$ ]] || return 1
    say "installing $name from PyPI into $tools/python"
    { [[ -x $python ]] || python3 -m venv "$tools/python"; } &&
        "$python" -m pip install --quiet --disable-pip-version-check "${name/psycopg/psycopg[binary]}" || return 1
    case $name in
        psycopg) provide python-with-psycopg "$python" ;;
        *) provide "$name" "$python" -m "$name" ;;
    esac
}

from_conda() {
    local name=$1 package=$1 prefix="$tools/conda/$1" manager
    case $name in
        chromium) return 1 ;;
        z3) package=z3-solver ;;
        hx) package=helix ;;
        npm) package=nodejs ;;
        postgres) package=postgresql ;;
    esac
    manager=$(command -v micromamba || command -v mamba || command -v conda) || return 1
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
    browser=$(command -v chromium-browser || command -v google-chrome) || return 1
    say "using $browser as chromium, through $tools/bin"
    provide chromium "$browser"
}

for name in "$@"; do
    has "$name" || under_another_name "$name" || into_python "$name" ||
        from_apt "$name" || from_pypi "$name" || from_conda "$name" || {
        say "cannot install $name: that takes apt as root, pip (for z3 and the Python tools), or micromamba or conda (for all but chromium)."
        say "Install it yourself, put it on PATH, and try again."
        exit 1
    }
done
