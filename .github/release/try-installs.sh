#!/usr/bin/env bash
# Tests each installation method outside this checkout, by checking a change with the installed binary.
#
#   try-installs.sh [REPOSITORY]    the git repository to clone for the change; by default this one
#
# It builds HEAD four times, without optimisation. It needs cargo, python3 and npm, and their registries.
set -euo pipefail

project_root=$(cd "$(dirname "$0")/../.." && pwd)
sample_repository=${1:-$project_root}
temp_directory=$(mktemp -d)
trap 'rm -rf "$temp_directory"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$project_root/target}/installs PRE_COMMIT_HOME=$temp_directory/pre-commit
export CARGO_PROFILE_RELEASE_{LTO=off,OPT_LEVEL=0,CODEGEN_UNITS=256}
unset CI GITHUB_EVENT_NAME

git clone --quiet "$project_root" "$temp_directory/source"
git clone --quiet "$sample_repository" "$temp_directory/sample"
printf '%s ours\n1\n%s\n2\n%s theirs\n' '<<<<<<<' '=======' '>>>>>>>' >"$temp_directory/sample/unmerged.py"
git -C "$temp_directory/sample" add unmerged.py

# Runs the command in the arguments after $1, and exits unless it blocks on the conflict marker. $1 labels the result.
assert_blocks_conflict() {
  local exit_code=0
  (cd "$temp_directory/sample" && "${@:2}") >"$temp_directory/output" 2>&1 || exit_code=$?
  if [[ $exit_code != 1 ]] || ! grep -q 'integrity/conflict-marker' "$temp_directory/output"; then
    cat "$temp_directory/output"
    echo "FAILED  $1 (exit $exit_code)"
    exit 1
  fi
  echo "ok      $1"
}

python3 -m venv "$temp_directory/tools"
"$temp_directory/tools/bin/pip" install --quiet --disable-pip-version-check 'maturin>=1.9,<2' 'pre-commit>=4,<5'
cd "$temp_directory/source"
version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)

"$temp_directory/tools/bin/maturin" build --quiet --release --locked --bindings bin --out "$temp_directory/wheels"
python3 -m venv "$temp_directory/wheel"
"$temp_directory/wheel/bin/pip" install --quiet --disable-pip-version-check --no-index --find-links "$temp_directory/wheels" harness-check
assert_blocks_conflict "the wheel" "$temp_directory/wheel/bin/harness" check

target=$(rustc --print host-tuple)
mkdir -p "$temp_directory/binaries/$target" "$temp_directory"/{npm,npm-no-scripts}
cp "$temp_directory/wheel/bin/harness" "$temp_directory/binaries/$target"
python3 .github/release/package.py "$temp_directory/binaries" "$temp_directory/release" >/dev/null
npm install --silent --prefix "$temp_directory/npm" "$temp_directory"/release/*.tgz
assert_blocks_conflict "npm" "$temp_directory/npm/node_modules/.bin/harness" check
npm install --silent --ignore-scripts --prefix "$temp_directory/npm-no-scripts" "$temp_directory"/release/*.tgz
assert_blocks_conflict "npm, without its install script" "$temp_directory/npm-no-scripts/node_modules/.bin/harness" check

cargo package --quiet --locked --no-verify
cd "$temp_directory"
tar -xzf "$CARGO_TARGET_DIR/package/harness-check-$version.crate"
cargo install --quiet --locked --path "harness-check-$version" --root crate
assert_blocks_conflict "the packaged crate" "$temp_directory/crate/bin/harness" check

cargo install --quiet --locked --git "file://$temp_directory/source" --root git harness-check
assert_blocks_conflict "a git URL" "$temp_directory/git/bin/harness" check

assert_blocks_conflict "pre-commit, from source" "$temp_directory/tools/bin/pre-commit" try-repo "$temp_directory/source" harness
cat >"$temp_directory/from-wheel.yaml" <<YAML
repos:
  - repo: local
    hooks:
      - id: harness
        name: harness
        entry: harness check --staged
        language: python
        additional_dependencies: [$(echo "$temp_directory"/wheels/*.whl)]
        always_run: true
        pass_filenames: false
YAML
assert_blocks_conflict "pre-commit, from the wheel" "$temp_directory/tools/bin/pre-commit" run --config "$temp_directory/from-wheel.yaml"
