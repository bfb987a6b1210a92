#!/usr/bin/env bash
# Runs `harness check`, and publishes its verdict and reports as step outputs.

# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

enter_repository

# Reports are written outside the working tree, where a later check would count them as part of the change.
report_directory=$(mktemp -d "$RUNNER_TEMP/harness.XXXXXX")
sarif_path=${INPUT_SARIF_FILE:-$report_directory/report.sarif}
[[ $sarif_path == /* ]] || sarif_path=$RUNNER_TEMP/$sarif_path
if [[ $sarif_path != "$RUNNER_TEMP"/* || $sarif_path == */../* || $sarif_path == *[[:cntrl:]]* ]]; then
  exit_with_error "The input 'sarif-file' must be a path inside the runner's temporary directory, not '$sarif_path'."
fi

check_arguments=(
  --format github
  --output "json=$report_directory/report.json"
  --output "markdown=$report_directory/summary.md"
  --output "sarif=$sarif_path"
)
if [[ -n ${BASE:-} ]]; then check_arguments+=("--base=$BASE"); fi
if is_input_enabled all "${INPUT_ALL:-}"; then check_arguments+=(--all); fi
if is_input_enabled strict "${INPUT_STRICT:-}"; then check_arguments+=(--strict); fi
if [[ $(get_event_field .pull_request.draft) == true ]]; then check_arguments+=(--partial); fi
if [[ ${APPROVED:-} == true ]]; then check_arguments+=(--approved); fi
if is_input_enabled run "${INPUT_RUN:-}"; then check_arguments+=(--run); fi
if [[ -n ${INPUT_CONTRACT:-} ]]; then check_arguments+=("--contract=$INPUT_CONTRACT"); fi
set -f
for command_id in ${INPUT_SKIP:-}; do check_arguments+=("--skip=verify/${command_id#verify/}"); done

# Read before the check, because the project's commands could overwrite the event payload.
pull_request_head=$(get_event_field .pull_request.head.sha)

# The project's commands inherit this environment, and must not set the job's outputs or affect later steps.
# Generic variable names such as BASE could also affect their build tools.
export -n APPROVED BASE INSTALL_ROOT
exit_code=0
env -u GITHUB_OUTPUT -u GITHUB_ENV -u GITHUB_PATH -u GITHUB_STATE -u GITHUB_STEP_SUMMARY \
  "$INSTALL_ROOT/bin/harness" check "${check_arguments[@]}" 2>"$report_directory/stderr" || exit_code=$?
if [[ $exit_code -gt 1 ]] || ! verdict=$(jq -er .verdict "$report_directory/report.json"); then
  error_message=$(cat "$report_directory/stderr")
  exit_with_error "${error_message:-harness exited with code $exit_code and wrote no report.}"
fi
# The project's commands can also modify the report, so it only selects among the verdicts that the exit code allows.
case $exit_code,$verdict in
  0,pass | 0,flag) ;;
  1,flag) is_input_enabled strict "${INPUT_STRICT:-}" || verdict=block ;;
  1,*) verdict=block ;;
  *) exit_with_error "The verdict in the report does not match the exit code $exit_code." ;;
esac

cat "$report_directory/stderr" >&2
append_summary "$(cat "$report_directory/summary.md")"
if [[ -n $pull_request_head && $verdict != pass && ${APPROVED:-} != true ]]; then
  append_summary "### To approve"
  append_summary "If these findings are intended, a reviewer with write access submits a review (**Files changed**, \
then **Review changes**) that starts with this line, and then re-runs this job. On your own pull request, choose \
**Comment**."
  append_summary "    /harness approve $pull_request_head"
  append_summary "The approval expires on the next push. It does not clear a failed or missing command. It clears a \
rule's finding, a secret, a focused test or a conflict marker only if the change adds a waiver for it."
fi
set_output verdict "$verdict"
set_output json-file "$report_directory/report.json"
set_output sarif-file "$sarif_path"
exit "$exit_code"
