#!/usr/bin/env bash
# Creates a small repository, makes a change that violates a rule and disables it, and runs `harness check`.
# HARNESS is the path of the binary. If it is unset, the binary is built from this checkout.
set -euo pipefail

if [[ -z ${HARNESS:-} ]]; then
  project_root=$(cd "$(dirname "$0")/.." && pwd)
  (cd "$project_root" && cargo build --locked)
  HARNESS=${CARGO_TARGET_DIR:-$project_root/target}/debug/harness
fi
demo_repository=$(mktemp -d)
trap 'rm -rf "$demo_repository"' EXIT
cd "$demo_repository"
export GIT_CONFIG_GLOBAL=/dev/null GIT_{AUTHOR,COMMITTER}_{NAME=demo,EMAIL=demo@example.com,DATE=2027-01-01T00:00:00Z}

cat >harness.toml <<'TOML'
[[rule]]
id = "no-eval"
message = "Text from a user must not run as code."
help = "Parse it with float() or ast.literal_eval()."
language = "python"
pattern = "eval($$$ARGS)"
TOML
cat >prices.py <<'PY'
def total(prices: list[str]) -> float:
    return sum(float(price) for price in prices)
PY
git init -qb main && git add -A && git commit -qm "Add prices" && git switch -qc discounts

echo "The change adds an eval(), and disables the rule that forbids it."
cat >>prices.py <<'PY'


def discount(formula: str) -> float:
    return eval(formula)
PY
echo 'level = "off"' >>harness.toml
printf '\n$ harness check\n'
"$HARNESS" check --base main || test $? = 1

printf '\nWith the rule restored and the code fixed:\n'
git checkout -q harness.toml
sed -i.old 's/eval(formula)/float(formula)/' prices.py && rm prices.py.old
printf '\n$ harness check\n'
"$HARNESS" check --base main
