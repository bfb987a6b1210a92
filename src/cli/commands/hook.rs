//! `harness hook`.

use std::path::Path;

use crate::cli::CliExitCode;
use crate::cli::output::{print_redacted, print_stderr_line, read_input_bytes};
use crate::hook::{self, HookReply};
use crate::redact::Redacted;
use crate::util::text::decode_text;

/// Reports an error as a reply with exit code 0: most agents treat exit code 2 as a denial, and Copilot treats every
/// nonzero code as one.
pub(super) fn run_hook_command(directory: Option<&Path>) -> CliExitCode {
    let reply = match read_input_bytes(Path::new("-")) {
        Ok(bytes) => hook::handle_hook_input(&decode_text(&bytes), directory),
        Err(error) => hook::build_failure_reply(&error),
    };
    send_hook_reply(reply)
}

pub fn send_hook_reply(reply: HookReply) -> CliExitCode {
    match reply {
        HookReply::Json(json) => {
            let _ = print_redacted(&Redacted::from_json(&format!("{json}\n")));
            CliExitCode::Success
        }
        HookReply::Denial(reason) => {
            for line in Redacted::new(&reason).lines() {
                print_stderr_line(line);
            }
            CliExitCode::Error
        }
    }
}
