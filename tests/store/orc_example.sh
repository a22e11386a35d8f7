#!/bin/sh
# Four copies of the ORC example that start together compile once, and a later one not at all.
set -eu
KERNKEEP_CACHE_DIR=$(mktemp -d)
export KERNKEEP_CACHE_DIR
trap 'rm -rf "$KERNKEEP_CACHE_DIR"' EXIT

cold=$("$1" & "$1" & "$1" & "$1" & wait)
echo "$cold"
[ "$(echo "$cold" | grep -c '^compiling$')" = 1 ]
[ "$(echo "$cold" | grep -c '^square(12) = 144$')" = 4 ]
[ "$("$1")" = "square(12) = 144" ]
