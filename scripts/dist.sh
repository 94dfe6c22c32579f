#!/usr/bin/env bash
# Builds the wheel, and an archive of the same program with its man page and completions.
#
#   scripts/dist.sh FOLDER [OPTION OF `maturin build`]...
set -euo pipefail

mkdir -p "${1:?name a folder for the wheel and the archive}"
out=$(cd "$1" && pwd)
shift
cd "$(dirname "$0")/.."
PATH="$PATH:$PWD/.tools/bin"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

maturin build --out "$work/wheel" "$@"
python3 -m zipfile --extract "$work"/wheel/*.whl "$work/contents"
program=$(echo "$work"/contents/*.data/scripts/cec)
chmod +x "$program"

name="$("$program" --version | tr ' ' -)-$(uname -m)-$(uname -s | tr '[:upper:]' '[:lower:]')"
# Laid out as a prefix such as ~/.local is.
prefix="$work/$name"
mkdir -p "$prefix/bin"
cp "$program" "$prefix/bin"
while read -r kind file; do
    mkdir -p "$prefix/share/$(dirname "$file")"
    "$program" completions "$kind" >"$prefix/share/$file"
done <<'FILES'
man man/man1/cec.1
bash bash-completion/completions/cec
zsh zsh/site-functions/_cec
fish fish/vendor_completions.d/cec.fish
FILES

tar --create --gzip --file "$out/$name.tar.gz" --directory "$work" "$name"
cp "$work"/wheel/*.whl "$out"
ls "$out"
