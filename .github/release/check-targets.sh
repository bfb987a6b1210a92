#!/usr/bin/env bash
# Runs clippy for each target in the arguments, without a cross compiler. Each target's standard library must be installed.
#
#   check-targets.sh x86_64-pc-windows-msvc aarch64-apple-darwin
set -euo pipefail
cd "$(dirname "$0")/../.."

# Nothing is linked, so a stub that creates empty output files can replace the C compiler and the archiver.
stub_directory=$(mktemp -d)
trap 'rm -rf "$stub_directory"' EXIT
cat >"$stub_directory/cc" <<'SH'
#!/bin/sh
for argument; do
  case $argument in -out:*) : >"${argument#-out:}" ;; *.a | *.lib) : >"$argument" ;; esac
done
SH
chmod +x "$stub_directory/cc"

for target in "$@"; do
  env "CC_$target=$stub_directory/cc" "CXX_$target=$stub_directory/cc" "AR_$target=$stub_directory/cc" \
    cargo clippy --locked --target "$target" -- -D warnings
done
