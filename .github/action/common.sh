# shellcheck shell=bash
# Functions that every step uses. All scripts in this directory must run on bash 3.2, which macOS runners have.

set -euo pipefail

# Sets the step output named $1 to the value $2.
set_output() {
  printf '%s=%s\n' "$1" "$2" >>"$GITHUB_OUTPUT"
}

# Appends the trusted Markdown paragraph $1 to the step summary.
append_summary() {
  printf '%s\n\n' "$1" >>"$GITHUB_STEP_SUMMARY"
}

# Appends the heading $1 to the step summary, followed by the untrusted text $2 as a code block.
append_summary_code_block() {
  append_summary "**$1**"
  append_summary "$(printf '%s\n' "$2" | tr '\r' '\n' | sed 's/^/    /')"
}

# Prints a workflow annotation. The message is untrusted, so it is escaped.
print_annotation() {
  local level=$1 title=$2 message=$3
  message=${message//'%'/%25}
  message=${message//$'\r'/%0D}
  message=${message//$'\n'/%0A}
  printf '::%s title=%s::%s\n' "$level" "$title" "$message"
}

# Reports the error message $1, sets the output `verdict` to "error", and exits with code 2.
exit_with_error() {
  print_annotation error "harness could not check this change" "$1"
  append_summary_code_block "harness could not check this change." "$1"
  set_output verdict error
  exit 2
}

# Returns whether a boolean input is true. An invalid value is an error, so that a typo is not read as false.
is_input_enabled() {
  local name=$1 value=$2
  case $value in
    true | True | TRUE) return 0 ;;
    false | False | FALSE | '') return 1 ;;
    *) exit_with_error "The input '$name' must be true or false, not '$value'." ;;
  esac
}

# Prints a line `HASH  NAME` for each file argument, or for standard input, in the same format on every platform.
compute_sha256() {
  if command -v sha256sum >/dev/null; then
    sha256sum "$@"
  else
    shasum -a 256 "$@"
  fi | sed 's/ \*/  /'
}

# Prints the value at the jq path $1 in the event payload. Prints nothing if the value is missing, null or false.
get_event_field() {
  jq -r "$1 // empty" "$GITHUB_EVENT_PATH"
}

# Changes to the input `working-directory`, and validates the checkout and the event payload.
enter_repository() {
  local directory=${INPUT_WORKING_DIRECTORY:-.} command_output
  [[ $directory == /* ]] || directory=$GITHUB_WORKSPACE/$directory
  cd "$directory" 2>/dev/null ||
    exit_with_error "The directory '$directory' does not exist. Fix the input 'working-directory'."
  command_output=$(git rev-parse --verify HEAD 2>&1) ||
    exit_with_error "No checkout in '$directory'. Run actions/checkout first. $command_output"
  command_output=$(jq empty "$GITHUB_EVENT_PATH" 2>&1) ||
    exit_with_error "Cannot read the event payload. Check that jq is installed. $command_output"
}
