# shellcheck shell=bash
# A client for GitHub's API, limited to the current repository.

# No child process inherits the token. `send_request` passes it only to curl, through a pipe.
token=${INPUT_TOKEN:-}
unset INPUT_TOKEN

# Prints the warning $1 and ends the step successfully. The check still runs, because the change may need no approval.
exit_without_approval() {
  local message="The change is checked as not approved. $1"
  print_annotation warning "harness could not determine the approval status" "$message"
  append_summary_code_block "harness could not determine the approval status." "$message"
  exit 0
}

exit_with_api_error() {
  exit_without_approval "A request to GitHub's API failed: $1
Check that the job has the permission 'pull-requests: read', and re-run it."
}

# Requests the URL $1 and sets `response_body`. Further arguments are passed to curl.
# The API version is pinned because later versions omit `merge_commit_sha`.
send_request() {
  [[ -n $token ]] || exit_without_approval "The input 'token' is empty."
  response_body=$(printf 'Authorization: Bearer %s\n' "$token" |
    curl --disable --silent --show-error --fail --max-time 20 --retry 2 --stderr "$RUNNER_TEMP/harness-curl.log" \
      --header @- --header 'Accept: application/vnd.github+json' --header 'X-GitHub-Api-Version: 2022-11-28' \
      --url "$@") || exit_with_api_error "$(tail -n 1 "$RUNNER_TEMP/harness-curl.log" 2>&1)"
}

# Requests the REST path $1, which is relative to the repository's URL.
send_rest_request() {
  send_request "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/$1"
}

# Sends the GraphQL query $1 with the JSON variables $2, plus the repository's `owner` and `name`.
send_graphql_query() {
  local request_body
  request_body=$(jq -cn --arg query "$1" --argjson variables "$2" \
    '{query: $query, variables: ($variables + (env.GITHUB_REPOSITORY | split("/") | {owner: .[0], name: .[1]}))}')
  # GitHub Enterprise Server serves REST at /api/v3 and GraphQL at /api/graphql.
  send_request "${GITHUB_API_URL%/v3}/graphql" --header 'Content-Type: application/json' --data-binary "$request_body"
  # GraphQL reports errors with HTTP status 200.
  extract_from_response '.errors[0].message // empty'
  [[ -z $extracted_value ]] || exit_with_api_error "$extracted_value"
}

# Runs jq with the given arguments on `response_body`, and sets `extracted_value` to its output.
extract_from_response() {
  if [[ -z $response_body ]] || ! extracted_value=$(jq -r "$@" <<<"$response_body" 2>/dev/null); then
    exit_with_api_error "the response has an unexpected format."
  fi
}
