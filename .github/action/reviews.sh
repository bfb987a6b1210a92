# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # approval.sh sources api.sh first, and reads `approver`.
# Finds the reviewer who approved a pull request.

# Searches the reviews of pull request $1 for an approval of the commit $2, which defaults to its current head.
# Sets `approver` to the reviewer's login and `approved_head` to the commit. Without an approval, `approver` is empty.
find_approver() {
  local pull_request_number=$1 head_commit=${2:-}
  local cursor=null review_results='' login rejection_reason
  while [[ -n $cursor ]]; do
    send_graphql_query "$(cat "$script_directory/reviews.graphql")" \
      "{\"number\": $pull_request_number, \"after\": $cursor}"
    extract_from_response -e .data.repository.pullRequest.headRefOid
    head_commit=${head_commit:-$extracted_value}
    extract_from_response --arg head "$head_commit" --from-file "$script_directory/reviews.jq"
    review_results+=$extracted_value$'\n'
    extract_from_response '.data.repository.pullRequest.reviews.pageInfo | select(.hasNextPage) | .endCursor | tojson'
    cursor=$extracted_value
  done

  approver=
  review_results=$(sort -u <<<"$review_results")
  while read -r login rejection_reason; do
    [[ -n $login && -z $rejection_reason ]] || continue
    # A review's `author_association` is not sufficient: members and collaborators may have only read access.
    send_rest_request "collaborators/$login/permission"
    extract_from_response -e .permission
    if [[ $extracted_value == admin || $extracted_value == write ]]; then
      approver=$login
      approved_head=$head_commit
      append_summary "\`$login\` approved #$pull_request_number at $head_commit."
      return
    fi
  done <<<"$review_results"

  while read -r login rejection_reason; do
    [[ -n $login ]] || continue
    rejection_reason=${rejection_reason:-its author has no write access}
    append_summary "A review by \`$login\` does not approve #$pull_request_number: $rejection_reason."
  done <<<"$review_results"
}
