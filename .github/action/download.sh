#!/usr/bin/env bash
# Downloads the released binary into $INSTALL_ROOT/bin, if the release's source hash equals $SOURCE_HASH.

# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

case $RUNNER_OS-$RUNNER_ARCH in
  Linux-X64) target=x86_64-unknown-linux-musl ;;
  Linux-ARM64) target=aarch64-unknown-linux-musl ;;
  macOS-X64) target=x86_64-apple-darwin ;;
  macOS-ARM64) target=aarch64-apple-darwin ;;
  Windows-X64) target=x86_64-pc-windows-msvc ;;
  *) exit ;;
esac
# ACTION_REPOSITORY is empty for a local copy of the Action, which has no releases.
[[ -n ${ACTION_REPOSITORY:-} ]] || exit 0

version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")
release_url=${GITHUB_SERVER_URL%/}/$ACTION_REPOSITORY/releases/download/v$version
archive_name=harness-$target.tar.gz
cd "$(mktemp -d "$RUNNER_TEMP/harness-download.XXXXXX")"

download_asset() {
  curl --disable --fail --silent --location --retry 3 --max-time 300 --output "$1" "$release_url/$1"
}

download_asset SOURCE || exit 0
# A commit between two releases has the version number of the earlier release, but different source code.
[[ $(<SOURCE) == "$SOURCE_HASH" ]] || exit 0
download_asset SHA256SUMS || exit 0
download_asset "$archive_name" || exit 0
grep -qxF "$(compute_sha256 "$archive_name")" SHA256SUMS ||
  exit_with_error "$archive_name does not match its checksum in SHA256SUMS, so it was not installed."
mkdir -p "$INSTALL_ROOT/bin"
tar -xzf - -C "$INSTALL_ROOT/bin" <"$archive_name"
set_output ready true
