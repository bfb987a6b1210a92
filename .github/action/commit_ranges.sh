# shellcheck shell=bash
# shellcheck disable=SC2154 # approval.sh sources api.sh first.
# Splits a merge group or a push into one commit range per pull request.

# Each commit needs one API request, and a job's token is limited to 1,000 requests per hour.
max_commit_count=300

# Newest first. Each element is "OLDEST NEWEST NUMBER": two first-parent commits, and the pull request's number if any.
commit_ranges=()

list_first_parent_commits() {
  git rev-list --first-parent "$BASE_COMMIT..HEAD" --
}

# A merge group's ref name ends with the number of its last pull request and the commit that it was applied to.
split_merge_group() {
  local ref_pattern='/pr-([0-9]+)-([0-9a-f]+)$'
  local pull_request_number parent_commit commit oldest_commit='' newest_commit
  [[ $(get_event_field .merge_group.head_ref) =~ $ref_pattern ]] ||
    exit_without_approval "The merge group's ref name contains no pull request number."
  pull_request_number=${BASH_REMATCH[1]}
  parent_commit=${BASH_REMATCH[2]}
  newest_commit=$(git rev-parse HEAD)
  for commit in $(list_first_parent_commits); do
    if [[ -n $oldest_commit && -n $pull_request_number ]] &&
      [[ $commit == "$parent_commit" || $commit == "$(get_event_field .merge_group.base_sha)" ]]; then
      commit_ranges+=("$oldest_commit $newest_commit $pull_request_number")
      newest_commit=$commit
      pull_request_number=
    fi
    oldest_commit=$commit
  done
  if [[ -n $oldest_commit ]]; then commit_ranges+=("$oldest_commit $newest_commit $pull_request_number"); fi
}

split_push() {
  local branch_ref commits commit commit_pull_request merge_commit
  local range_pull_request='' oldest_commit='' newest_commit=''
  branch_ref=$(get_event_field .ref)
  commits=$(list_first_parent_commits)
  [[ $(wc -l <<<"$commits") -le $max_commit_count ]] ||
    exit_without_approval "The push has over $max_commit_count commits."
  for commit in $commits; do
    send_rest_request "commits/$commit/pulls?per_page=100"
    # shellcheck disable=SC2016 # These are jq variables.
    extract_from_response --arg branch_ref "$branch_ref" --arg commit "$commit" --arg number "$range_pull_request" '
      map(select(.merged_at and "refs/heads/\(.base.ref)" == $branch_ref))
      | map(select(.merge_commit_sha == $commit))[0] // map(select("\(.number)" == $number))[0] // empty
      | "\(.number) \(.merge_commit_sha)"'
    read -r commit_pull_request merge_commit <<<"$extracted_value"
    # A pull request's range ends at its `merge_commit_sha`. After a rebase merge, it includes earlier commits too.
    if [[ -z $newest_commit || $commit_pull_request != "$range_pull_request" || $merge_commit == "$commit" ]]; then
      if [[ -n $newest_commit ]]; then commit_ranges+=("$oldest_commit $newest_commit $range_pull_request"); fi
      newest_commit=$commit
      range_pull_request=$commit_pull_request
    fi
    oldest_commit=$commit
  done
  if [[ -n $newest_commit ]]; then commit_ranges+=("$oldest_commit $newest_commit $range_pull_request"); fi
}
