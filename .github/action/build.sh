#!/usr/bin/env bash
# Builds harness from the Action's source, and installs it in $INSTALL_ROOT/bin.

# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

command -v cargo >/dev/null || exit_with_error "cargo is not installed on this runner. Install Rust in an earlier step."

# Cargo and rustup read configuration from the current directory, so it must not be the repository being checked.
cd "$GITHUB_ACTION_PATH"
cargo install --locked --force --no-track --path . --root "$INSTALL_ROOT" --target-dir "$RUNNER_TEMP/harness-target" ||
  exit_with_error "harness did not build. See cargo's error in the step log."
