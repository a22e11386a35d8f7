#!/bin/sh
# usage: nvrtc_example.sh PROGRAM
#
# The example compiles in its first run, and gets the same cubin from the cache in its second.
set -eu
KERNKEEP_CACHE_DIR=$(mktemp -d)
export KERNKEEP_CACHE_DIR
trap 'rm -rf "$KERNKEEP_CACHE_DIR"' EXIT
cold=$("$1")
warm=$("$1")
printf '%s\n' "$cold" "$warm"
case $cold in "ELF file of "*" bytes, compiles 1") ;; *) exit 1 ;; esac
[ "$warm" = "${cold%1}0" ]
