#!/usr/bin/env bash
# Fetches the git objects that `harness check` will read, because that command never uses the network.
# harness selects the base itself (see src/ci and src/repo). This script must predict the same base.

# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"
source "$(dirname "$0")/remote.sh"

# Set by each `select_*` function. It stays empty if the entire history is the change.
base_revision=

validate_base_name() {
  [[ -n $1 && $1 != -* && $1 != *[[:cntrl:]]* ]] ||
    exit_with_error "'$1' is not a valid base. Specify a branch, a tag or a commit."
}

is_commit_id() {
  [[ $1 =~ ^([0-9a-f]{40}|[0-9a-f]{64})$ ]]
}

select_base_commit() {
  local commit=$1
  is_commit_id "$commit" || exit_with_error "The base '$commit' is not a commit id."
  has_commit "$commit" || fetch_tip "$commit" || exit_with_fetch_error "the base commit $commit"
  base_revision=$commit
}

# Always fetches the ref, because a reused clone may have an outdated copy.
select_base_ref() {
  local remote_ref=$1 local_ref=$2
  git check-ref-format "$local_ref" || return
  fetch_tip "+$remote_ref:$local_ref" || return
  base_revision=$local_ref
}

select_base_branch() {
  local branch=$1
  validate_base_name "$branch"
  select_base_ref "refs/heads/$branch" "refs/remotes/origin/$branch"
}

# Selects the base that the user specified: a commit id, a branch, a tag or any other revision.
select_explicit_base() {
  local revision=$1
  local branch=${revision#refs/heads/}
  local tag_ref=refs/tags/${revision#refs/tags/}
  branch=${branch#refs/remotes/}
  validate_base_name "$revision"
  if is_commit_id "$revision"; then
    select_base_commit "$revision"
  elif ! select_base_branch "${branch#origin/}" && ! select_base_ref "$tag_ref" "$tag_ref"; then
    # Resolving HEAD~3 or an abbreviated commit id requires the history.
    has_commit "$revision" || fetch_full_history
    has_commit "$revision" || exit_with_fetch_error "the base '$revision'"
    base_revision=$revision
  fi
  set_output base "$base_revision"
}

select_pull_request_base() {
  local checkout_head pull_request_head parents first_parent second_parent
  checkout_head=$(git rev-parse HEAD)
  pull_request_head=$(get_event_field .pull_request.head.sha)
  # In a shallow clone, only the raw commit object lists the parents.
  parents=$(git cat-file commit HEAD | sed -n '1,/^$/s/^parent //p' | tr '\n' ' ')
  read -r first_parent second_parent <<<"$parents"
  if [[ $GITHUB_EVENT_NAME == pull_request_target ]] &&
    [[ $checkout_head != "$pull_request_head" && $second_parent != "$pull_request_head" ]]; then
    exit_with_error "This checkout is not the pull request, so there is no change to check. Run on 'pull_request'."
  fi
  if [[ -n $second_parent && $checkout_head != "$pull_request_head" ]] &&
    [[ $second_parent == "$pull_request_head" || ($checkout_head == "$GITHUB_SHA" && $GITHUB_REF == refs/pull/*) ]]; then
    select_base_commit "$first_parent"
  else
    select_base_branch "$(get_event_field .pull_request.base.ref)" ||
      exit_with_fetch_error "the pull request's target branch"
  fi
}

select_push_base() {
  local default_branch previous_commit
  default_branch=$(get_event_field .repository.default_branch)
  previous_commit=$(get_event_field .before)
  if [[ $(get_event_field .ref) != "refs/heads/$default_branch" ]]; then
    select_base_branch "$default_branch" || exit_with_fetch_error "the default branch"
  elif [[ $previous_commit == *[!0]* ]]; then
    select_base_commit "$previous_commit"
  fi
}

enter_repository
if is_input_enabled all "${INPUT_ALL:-}"; then
  [[ -z ${INPUT_BASE:-} ]] || exit_with_error "Set the input 'base' or 'all', not both."
  fetch_missing_objects --max-count=0 HEAD
  exit
fi

explicit_base=${INPUT_BASE:-${HARNESS_BASE:-}}
if [[ -n $explicit_base ]]; then
  select_explicit_base "$explicit_base"
elif [[ -n $(get_event_field .pull_request) ]]; then
  select_pull_request_base
elif [[ $GITHUB_EVENT_NAME == merge_group ]]; then
  select_base_commit "$(get_event_field .merge_group.base_sha)"
elif [[ $GITHUB_EVENT_NAME == push ]]; then
  select_push_base
else
  select_base_ref HEAD refs/remotes/origin/HEAD || exit_with_fetch_error "the default branch"
fi

if [[ -n $base_revision ]]; then
  base_commit=$(git rev-parse --verify "$base_revision^{commit}")
  set_output base-commit "$base_commit"
  deepen_to_merge_base "$base_commit"
  fetch_missing_objects "$base_commit..HEAD"
else
  fetch_full_history
  fetch_missing_objects HEAD
fi
