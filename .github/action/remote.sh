# shellcheck shell=bash
# Functions that fetch the minimum set of git objects from origin.

# No child process inherits the token. `fetch_from_origin` passes it only to git.
token=${INPUT_TOKEN:-}
unset INPUT_TOKEN

# In a partial clone, looking up a missing commit would otherwise download its entire history.
export GIT_NO_LAZY_FETCH=1 GIT_TERMINAL_PROMPT=0

# Sets the git option $1 to $2 through the environment, so that it appears neither on disk nor in the process list.
set_git_option() {
  local index=${GIT_CONFIG_COUNT:-0}
  export "GIT_CONFIG_KEY_$index=$1" "GIT_CONFIG_VALUE_$index=$2" "GIT_CONFIG_COUNT=$((index + 1))"
}

configure_authentication() {
  local server_url=${GITHUB_SERVER_URL%/}/ origin_url credentials
  origin_url=$(git remote get-url origin)
  [[ -n $token && $origin_url == "$server_url"* ]] || return 0
  # actions/checkout may have persisted an Authorization header, and GitHub rejects a request that has two.
  if git config --get-urlmatch http.extraheader "$origin_url" | grep -i '^authorization:' >/dev/null; then return 0; fi
  credentials=$(printf 'x-access-token:%s' "$token" | base64 | tr -d '\n')
  set_git_option "http.$server_url.extraheader" "AUTHORIZATION: basic $credentials"
  # Git would forward the header to the target of a redirect.
  set_git_option "http.$server_url.followRedirects" false
}

fetch_from_origin() (
  configure_authentication
  unset GIT_NO_LAZY_FETCH
  git fetch --quiet --no-tags --no-recurse-submodules --no-auto-gc --no-write-fetch-head origin "$@"
)

exit_with_fetch_error() {
  exit_with_error "Cannot fetch $1 from origin. Check that it exists, and that the job has the permission 'contents: read'."
}

has_commit() {
  git rev-parse --quiet --verify "$1^{commit}" >/dev/null
}

is_shallow_clone() {
  [[ $(git rev-parse --is-shallow-repository) == true ]]
}

# Prints a depth greater than the checkout's, because a smaller depth would remove commits that later steps may need.
get_initial_depth() {
  echo $(($(git rev-list --count HEAD) + 16))
}

# Fetches the refspec $1. A full clone gets no --depth, which would make it shallow.
fetch_tip() {
  if is_shallow_clone; then
    fetch_from_origin --depth="$(get_initial_depth)" "$1"
  else
    fetch_from_origin "$1"
  fi
}

fetch_full_history() {
  if is_shallow_clone; then
    fetch_from_origin --unshallow "$(git rev-parse HEAD)" || exit_with_fetch_error "the history"
  fi
}

# Returns whether the clone has enough history to compute the range $1..HEAD exactly.
is_range_complete() {
  local base=$1 oldest_commit_time newest_boundary_time
  [[ -z $(git rev-list --max-parents=0 "$base..HEAD" --) ]] || return 1
  # A commit in the range could still be an ancestor of the base, if a shallow boundary of the base is newer than it.
  oldest_commit_time=$(git log --format=%ct "$base..HEAD" -- | sort -n | sed -n 1p)
  newest_boundary_time=$(git log --format=%ct --max-parents=0 "$base" -- | sort -n | tail -n 1)
  [[ -z $oldest_commit_time || $newest_boundary_time -le $oldest_commit_time ]]
}

# Deepens the histories of HEAD and the base $1, doubling the depth each time, until the range between them is complete.
deepen_to_merge_base() {
  local base=$1 depth boundary_commits previous_boundary_commits=
  depth=$(get_initial_depth)
  while is_shallow_clone && ! is_range_complete "$base"; do
    boundary_commits=$(git rev-list --max-parents=0 HEAD "$base" -- | sort)
    [[ $boundary_commits != "$previous_boundary_commits" ]] || break
    fetch_from_origin --depth="$depth" --stdin <<<"$boundary_commits" || exit_with_fetch_error "the change's commits"
    previous_boundary_commits=$boundary_commits
    depth=$((depth * 2))
  done
}

# In a partial clone, fetches the missing objects of HEAD and of the commits that the rev-list arguments select.
fetch_missing_objects() {
  local commits missing_objects
  git config --get-regexp '^(remote\..*\.promisor|extensions\.partialclone)$' >/dev/null || return 0
  commits=$(git rev-parse HEAD && git rev-list --boundary "$@" -- | tr -d -)
  missing_objects=$(git rev-list --objects --missing=print --no-walk --stdin <<<"$commits" | sed -n 's/^?//p')
  [[ -n $missing_objects ]] || return 0
  # Negotiation would report these objects as present, because the clone has the commits that reference them.
  (set_git_option fetch.negotiationAlgorithm noop && fetch_from_origin --no-filter --stdin <<<"$missing_objects") ||
    exit_with_fetch_error "the missing objects of this partial clone"
}
