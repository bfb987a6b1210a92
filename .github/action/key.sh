#!/usr/bin/env bash
# Computes the binary's cache key from its source and platform. hashFiles() cannot, since it reads only the workspace.

# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

cd "$GITHUB_ACTION_PATH"
source_paths=()
for path in Cargo.toml Cargo.lock build.rs rust-toolchain.toml .cargo src rules .github/action/build.sh; do
  if [[ -e $path ]]; then source_paths+=("$path"); fi
done
source_files=()
while IFS= read -r path; do
  source_files+=("$path")
done < <(find -H "${source_paths[@]}" -type f | LC_ALL=C sort)
source_hash=$(compute_sha256 "${source_files[@]}" | compute_sha256)
set_output source-hash "${source_hash%% *}"

# The key includes the distribution, because a binary that was linked on one may not start on another.
build_hash=$({
  echo "$source_hash"
  cat /etc/os-release 2>/dev/null || true
} | compute_sha256)
cache_key=harness-$RUNNER_OS-$RUNNER_ARCH-${build_hash%% *}
set_output key "$cache_key"
set_output root "$RUNNER_TEMP/$cache_key"
