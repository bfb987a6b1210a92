# Prints "LOGIN REASON" for each review in a response page that mentions `/harness approve`.
# REASON explains why the review does not approve the commit $head, and is empty if it does.

# Only the first line is parsed, because it cannot be inside a block quote, a code block or an HTML comment.
def parse_command: [.body | capture("\\A[\r\n]*/harness approve( +(?<commit>[0-9a-f]{7,64}))?[ \t]*(\r|\n|\\z)")][0];

def get_rejection_reason:
  parse_command as $command
  | if .author.__typename != "User" then "its author is a bot"
    elif .state != "COMMENTED" and .state != "APPROVED" then "it was dismissed, or requests changes"
    elif $command == null then "the command must be the only text on its first line"
    elif .commit.oid != $head or ($head | startswith($command.commit // "") | not) then "it is for another commit"
    elif .lastEditedAt != null and .editor.login != .author.login then "another user edited it"
    # After a rebase that does not change the diff, GitHub moves an APPROVED review to the new head.
    elif .state == "APPROVED" and $command.commit == null then "a review of type Approve must name the commit"
    else "" end;

.data.repository.pullRequest.reviews.nodes[]
| select(.author != null and .state != "PENDING" and (.body | contains("/harness approve")))
| "\(.author.login) \(get_rejection_reason)"
