#!/usr/bin/env bash
# Fuzzes one target: run.sh BUILD TARGET [FLAG...]. Flags go to libFuzzer, and the corpus lasts in the build's folder.
set -euo pipefail

build=$1 target=$2
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." >/dev/null && pwd)
work=$build/fuzz/$target

# A dictionary is the short string literals of a parser's own sources, so it cannot fall behind them.
dictionary() {
    cd "$root"
    local sources=("$build/generated/proto/schema.c")
    case $target in
    gltf) sources=(sim/import/{gltf*,conventions,marks,proxies}.c) ;;
    opengex) sources=(sim/import/{openddl*,opengex*,marks,proxies}.c) ;;
    mesh) sources=(sim/import/{obj,stl,ply,formats,marks,proxies}.c) ;;
    http) sources+=(server/net/*.c) ;;
    esac
    grep -ohE '"[-[:alnum:]_/.*:]{2,40}"' "${sources[@]}" | grep -v '\.h"' | sed 's/\*/w/g' | sort -u
}

mkdir -p "$work"/{corpus,seeds,findings}
(dictionary) >"$work/dictionary"
export UBSAN_OPTIONS=${UBSAN_OPTIONS:-print_stacktrace=1}
exec "$build/tests/fuzz/tumble_fuzz" "--target=$target" "--seeds=$work/seeds" "-dict=$work/dictionary" \
    "-artifact_prefix=$work/findings/" -max_len=8192 -timeout=60 -malloc_limit_mb=256 -print_final_stats=1 "${@:3}" \
    "$work/corpus" "$work/seeds"
