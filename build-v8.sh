#!/usr/bin/env bash
# Installs V8, the compiler and the libraries of packages.txt into .deps/, unless they are there already.
# usage: ./build-v8.sh [GROUP]     Another group of packages.txt, such as "checkers", goes into .deps/GROUP/ instead.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
group=${1:-build}
prefix=$root/.deps
if [[ $group != build ]]; then prefix+=/$group; fi

wanted=$(awk -v group="[$group]" '/^\[/ { inside = $0 == group; next } inside && /^[^#]/' "$root/packages.txt")
if [[ -z $wanted ]]; then echo "usage: $0 [GROUP], where GROUP is one of packages.txt" >&2 && exit 2; fi
installed=$prefix/toolcell-packages
if [[ -f $installed && $(<"$installed") == "$wanted" ]]; then exit 0; fi

if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
  cat >&2 <<'MESSAGE'
toolcell takes V8 and its compiler from conda-forge, and needs micromamba, mamba or conda on PATH for that.
micromamba is a single file: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html
MESSAGE
  exit 2
fi

echo "Installing the $group packages into $prefix" >&2
verb=create
if [[ -d $prefix/conda-meta ]]; then verb=install; fi
mapfile -t packages <<<"$wanted"
"$conda" "$verb" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}" >&2
# The compiler's specs have the prefix written into them, and would split it at a space.
if [[ $group == build ]]; then
  for specs in "$prefix"/lib/gcc/*/*/specs; do
    text=$(<"$specs")
    printf '%s\n\n' "${text//"$prefix"/"${prefix// /\\ }"}" >"$specs"
  done
  "$prefix/bin/node" "$root/runtime/engine/bind_functions.mjs" "$prefix"/lib/libnode.so.*
fi
echo "$wanted" >"$installed"
