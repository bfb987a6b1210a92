//! Handles the start and stop events, which share a stored session record.

use super::event::HookEvent;
use super::reply::HookDecision;
use super::{is_config_file_error, messages};
use crate::config::{ConfigLayout, FileRole};
use crate::contracts::{self, Result};
use crate::gate::{self, CheckOptions, GateError};
use crate::repo::{ChangeSelection, Repo};
use crate::report::{Report, Verdict};
use crate::state::{HookSession, State};
use crate::util::text::compute_digest;
use crate::workspace::Workspace;

const MAX_CONSECUTIVE_DENIAL_COUNT: u32 = 3;
const MAX_DENIED_DIGEST_COUNT: usize = 50;

/// The gate's result at a stop event. The default value represents PASS.
#[derive(Default)]
struct StopCheckResult {
    content_digest: String,
    /// The text for the agent, if the result blocks.
    denial_message: Option<String>,
    user_notice: Option<String>,
}

struct StopOutcome {
    should_deny: bool,
    should_notify: bool,
    updated_session: HookSession,
}

pub(super) fn handle_session_start(
    repo: &Repo,
    state: &State,
    event: &HookEvent,
    stored_session: Option<&HookSession>,
) -> Result<HookDecision> {
    // A resumed or compacted session keeps its original starting point.
    if stored_session.is_none() {
        let options = CheckOptions { session_start: repo.capture_session_start()?, ..CheckOptions::default() };
        let initial_digest = compute_change_digest(repo, &options)?;
        let session = HookSession {
            session_start: options.session_start,
            initial_change_digest: Some(initial_digest),
            ..HookSession::default()
        };
        state.store_session(&event.session_id, &session)?;
    }
    let handoff = contracts::build_handoff_report(&Workspace::from_repo_with_change(repo)?, None)?;
    Ok(HookDecision::AddAgentContext(messages::format_session_context(&handoff)))
}

pub(super) fn handle_stop(
    repo: &Repo,
    state: &State,
    event: &HookEvent,
    options: &CheckOptions,
    session: &HookSession,
) -> Result<HookDecision> {
    let check = match gate::check_repository(repo, options, &()) {
        Ok(report) => summarize_report(repo, options, &report)?,
        Err(GateError::EmptyInCi { .. }) => return Ok(HookDecision::NoAction),
        // An invalid configuration blocks, so that the agent cannot bypass the gate by corrupting a file.
        Err(error) if is_config_file_error(&error) => StopCheckResult {
            content_digest: compute_change_digest(repo, options)?,
            denial_message: Some(messages::format_stop_denial(&messages::format_config_problem(&error))),
            user_notice: Some(messages::format_unchecked_message(&error)),
        },
        Err(error) => return Err(error.into()),
    };
    let outcome = evaluate_stop(&check, session, event.is_continuing);
    let is_stored =
        outcome.updated_session == *session || state.store_session(&event.session_id, &outcome.updated_session).is_ok();
    // Without a stored record, denials cannot be counted, so only the first stop of a turn is denied.
    let can_deny = is_stored || !event.is_continuing;
    Ok(match (check.denial_message, check.user_notice) {
        (Some(denial), _) if outcome.should_deny && can_deny => HookDecision::DenyStop(denial),
        (_, Some(notice)) if outcome.should_notify => HookDecision::NotifyUser(notice),
        _ => HookDecision::NoAction,
    })
}

fn summarize_report(repo: &Repo, options: &CheckOptions, report: &Report) -> Result<StopCheckResult> {
    let verdict = report.compute_verdict();
    if verdict == Verdict::Pass {
        return Ok(StopCheckResult::default());
    }
    let content_digest = if report.base.is_some() {
        compute_content_digest(repo, &report.changed_paths)
    } else {
        compute_change_digest(repo, options)?
    };
    let base_hint = messages::format_base_hint(report);
    let notice = messages::format_user_notice(verdict, &report.findings);
    Ok(StopCheckResult {
        content_digest,
        denial_message: (verdict == Verdict::Block).then(|| messages::format_report_denial(report)),
        user_notice: Some(format!("{notice} {base_hint}").trim_end().to_owned()),
    })
}

/// Decides whether to deny the stop and whether to notify the user. `is_continuing` is true after a denial in this turn.
fn evaluate_stop(check: &StopCheckResult, session: &HookSession, is_continuing: bool) -> StopOutcome {
    let is_blocked = check.denial_message.is_some();
    let is_new_turn = session.was_released && !is_continuing;
    let denial_count = if !is_blocked || is_new_turn { 0 } else { session.consecutive_denial_count };
    let is_unchanged = session.initial_change_digest.as_ref() == Some(&check.content_digest);
    let should_deny = is_blocked
        && !is_unchanged
        && denial_count < MAX_CONSECUTIVE_DENIAL_COUNT
        && !session.denied_change_digests.contains(&check.content_digest);

    // A FLAG is reported once for the same content. A BLOCK is reported at every stop.
    let notice_digest = check.user_notice.as_ref().map(|notice| compute_digest([notice, &check.content_digest]));
    let should_notify = !is_unchanged && (is_blocked || notice_digest != session.last_message_digest);

    let mut denied_digests = session.denied_change_digests.clone();
    if should_deny {
        denied_digests.push(check.content_digest.clone());
    }
    denied_digests.drain(..denied_digests.len().saturating_sub(MAX_DENIED_DIGEST_COUNT));
    let updated_session = HookSession {
        session_start: session.session_start.clone(),
        initial_change_digest: session.initial_change_digest.clone(),
        denied_change_digests: denied_digests,
        consecutive_denial_count: denial_count + u32::from(should_deny),
        was_released: !should_deny && denial_count > 0,
        last_message_digest: notice_digest,
    };
    StopOutcome { should_deny, should_notify, updated_session }
}

fn compute_change_digest(repo: &Repo, options: &CheckOptions) -> Result<String> {
    let selection = ChangeSelection { session_start: options.session_start.clone(), ..ChangeSelection::default() };
    Ok(compute_content_digest(repo, &repo.compute_change(&selection)?.list_paths()))
}

/// Hashes the content of `changed_paths`. Staging, committing and adding a note do not change the digest.
fn compute_content_digest(repo: &Repo, changed_paths: &[String]) -> String {
    let snapshot = repo.load_disk_snapshot(&changed_paths.iter().map(String::as_str).collect::<Vec<_>>());
    let layout = ConfigLayout::from_disk(repo).unwrap_or_default();
    let mut paths: Vec<&String> =
        changed_paths.iter().filter(|path| layout.get_role(path) != Some(FileRole::Record)).collect();
    paths.sort();
    let compute_file_digest =
        |path: &String| compute_digest([path.clone(), snapshot.read_text(path).ok().flatten().unwrap_or_default()]);
    compute_digest(paths.into_iter().map(compute_file_digest))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_check(content_digest: &str, is_blocked: bool) -> StopCheckResult {
        StopCheckResult {
            content_digest: content_digest.into(),
            denial_message: is_blocked.then(|| "problem".into()),
            user_notice: Some("notice".into()),
        }
    }

    #[test]
    fn same_content_is_denied_once() {
        let first_stop = evaluate_stop(&create_check("a", true), &HookSession::default(), false);
        let second_stop = evaluate_stop(&create_check("a", true), &first_stop.updated_session, true);
        assert!(first_stop.should_deny);
        assert!(!second_stop.should_deny && second_stop.should_notify);
    }

    #[test]
    fn consecutive_denials_are_limited_until_the_next_turn() {
        let mut session = HookSession::default();
        for (content_digest, expected_denial) in [("a", true), ("b", true), ("c", true), ("d", false)] {
            let outcome = evaluate_stop(&create_check(content_digest, true), &session, true);
            assert_eq!(outcome.should_deny, expected_denial, "{content_digest}");
            session = outcome.updated_session;
        }
        assert!(evaluate_stop(&create_check("e", true), &session, false).should_deny);
    }

    #[test]
    fn flag_is_reported_once() {
        let first_stop = evaluate_stop(&create_check("a", false), &HookSession::default(), false);
        assert!(first_stop.should_notify && !first_stop.should_deny);
        assert!(!evaluate_stop(&create_check("a", false), &first_stop.updated_session, false).should_notify);
    }
}
