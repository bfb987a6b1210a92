#!/usr/bin/env bash
# Determines whether a reviewer approved the change, and sets the output `approved`. Runs no project command.

# shellcheck source-path=SCRIPTDIR
script_directory=$(cd "$(dirname "$0")" && pwd)
source "$script_directory/common.sh"
source "$script_directory/api.sh"
source "$script_directory/reviews.sh"
source "$script_directory/commit_ranges.sh"

check_pull_request_approval() {
  local pull_request_head
  pull_request_head=$(get_event_field .pull_request.head.sha)
  # A checkout by branch name may contain commits that were pushed after the event.
  if [[ $(git rev-parse HEAD) != "$pull_request_head" ]] &&
    [[ $(git rev-parse --quiet --verify HEAD^2) != "$pull_request_head" ]]; then
    exit_without_approval "The checkout is neither the pull request's head nor a merge of it."
  fi
  find_approver "$(get_event_field .pull_request.number)" "$pull_request_head"
  if [[ -n $approver ]]; then set_output approved true; fi
}

# Returns whether the commits from $1 to $2, inclusive, pass the check without approval.
# Ignores `evidence/missing`, because the verification commands run later, on the entire change.
passes_without_approval() {
  local oldest_commit=$1 newest_commit=$2
  local report findings finding_ids exit_code=0 is_strict=false
  local check_arguments=("--base=$oldest_commit^" "--head=$newest_commit" --format json)
  if is_input_enabled strict "${INPUT_STRICT:-}"; then is_strict=true; fi
  if [[ -n ${INPUT_CONTRACT:-} ]]; then check_arguments+=("--contract=$INPUT_CONTRACT"); fi
  report=$("$INSTALL_ROOT/bin/harness" check "${check_arguments[@]}") || exit_code=$?
  [[ $exit_code -le 1 ]] ||
    exit_without_approval "harness could not check the commits from $oldest_commit to $newest_commit separately."
  findings=$(jq -c '.findings | map(select(.rule != "evidence/missing"))' <<<"$report") || return 1
  [[ $findings != '[]' ]] || return 0
  finding_ids=$(jq -r 'map("`\(.rule)`") | unique | join(", ")' <<<"$findings")
  append_summary "The commits from $oldest_commit to $newest_commit are not approved, and have findings: $finding_ids."
  [[ $is_strict == false ]] && jq -e 'all(.level != "block")' <<<"$findings" >/dev/null
}

# Returns whether the difference between the merge commit $1 and an automatic merge of the approved head $2 passes
# without approval. A manual merge can contain any edit, and GitHub still reports the pull request as merged.
check_merge_additions() {
  local merge_commit=$1 approved_commit=$2
  local merge_output exit_code=0 automatic_tree automatic_merge additions_commit
  local commit_tree=(git -c user.name=harness -c user.email=harness@localhost commit-tree --no-gpg-sign)
  git rev-parse --quiet --verify "$merge_commit^2" >/dev/null || return 0
  # Exit code 1 means a conflict, whose resolution then counts as an addition. The first output line is the tree id.
  merge_output=$(git merge-tree --write-tree "$merge_commit^1" "$approved_commit") || exit_code=$?
  automatic_tree=${merge_output%%$'\n'*}
  if [[ $exit_code -gt 1 || -z $automatic_tree ]]; then
    append_summary "Cannot compare $merge_commit with a merge of $approved_commit. This needs git 2.38 or later."
    return 1
  fi
  [[ $automatic_tree != "$(git rev-parse "$merge_commit^{tree}")" ]] || return 0
  append_summary "The merge commit $merge_commit differs from an automatic merge of $approved_commit. \
The difference is checked without approval."
  automatic_merge=$("${commit_tree[@]}" -p "$merge_commit^1" -m 'Automatic merge' "$automatic_tree") || return 1
  additions_commit=$("${commit_tree[@]}" -p "$automatic_merge" -m Additions "$merge_commit^{tree}") || return 1
  passes_without_approval "$additions_commit" "$additions_commit"
}

# An approval waives findings anywhere in the change. It therefore applies only if at least one element of
# `commit_ranges` is approved, and every other element passes without approval.
check_commit_range_approvals() {
  local range oldest_commit newest_commit pull_request_number unapproved_ranges=()
  [[ ${#commit_ranges[@]} -gt 0 ]] || return 0
  for range in "${commit_ranges[@]}"; do
    read -r oldest_commit newest_commit pull_request_number <<<"$range"
    approver=
    if [[ -n $pull_request_number ]]; then find_approver "$pull_request_number"; fi
    if [[ -z $approver ]] || ! check_merge_additions "$newest_commit" "$approved_head"; then
      unapproved_ranges+=("$range")
    fi
  done
  [[ ${#unapproved_ranges[@]} -lt ${#commit_ranges[@]} ]] || return 0
  for range in ${unapproved_ranges[@]+"${unapproved_ranges[@]}"}; do
    read -r oldest_commit newest_commit pull_request_number <<<"$range"
    if ! passes_without_approval "$oldest_commit" "$newest_commit"; then
      append_summary "An approval must not cover those findings, so the entire change is checked as not approved."
      return
    fi
  done
  set_output approved true
}

enter_repository
# BASE_COMMIT is empty with the input `all` and on a first push. Neither has a change that could have been reviewed.
[[ -n ${BASE_COMMIT:-} ]] || exit 0

if [[ -n $(get_event_field .pull_request) ]]; then
  check_pull_request_approval
elif [[ $GITHUB_EVENT_NAME == merge_group && $(git rev-parse HEAD) == "$(get_event_field .merge_group.head_sha)" ]]; then
  split_merge_group
  check_commit_range_approvals
elif [[ $GITHUB_EVENT_NAME == push && $(get_event_field .forced) != true ]]; then
  split_push
  check_commit_range_approvals
fi
