#!/bin/sh
# Breaks one rule at a time, and runs the property that the patch's first line names. It fails if a break goes unnoticed.
# Arguments are patch files; the default is all of them. Each patch is undone afterwards.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
root=$(git -C "$here" rev-parse --show-toplevel)
[ $# -gt 0 ] || set -- "$here"/*.patch

properties() {
    CARGO_INCREMENTAL=1 cargo test --quiet --manifest-path "$root/Cargo.toml" --workspace --test properties "$@"
}

trap 'exit 130' INT TERM
status=0
for patch in "$@"; do
    basename "$patch" .patch
    git -C "$root" apply <"$patch"
    trap 'git -C "$root" apply --reverse <"$patch"' EXIT
    properties --no-run
    properties "$(sed -n '1s/^Caught by: //p' "$patch")" 2>&1 |
        grep -Eo '^[a-z ]+ fails (at case [0-9]+|of a fixed plan)' || { echo 'NOT CAUGHT'; status=1; }
    git -C "$root" apply --reverse <"$patch"
    trap - EXIT
done
exit $status
