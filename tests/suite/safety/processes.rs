//! Termination of project commands, and resource limits.
#![cfg(target_os = "linux")]

use crate::test_repo::{NO_CONSOLE_RULE, TestRepo, assert_contains_all};

/// Shell functions. `wait_until` fails the script if its condition stays false.
const HELPERS: &str = r#"
wait_until() { for _ in $(seq 1200); do "$@" && return; sleep 0.05; done; echo "timeout: $*" >&2; return 1; }
has_exited() { ! grep -qs '^State:.[^Z]' "/proc/$1/status"; }
"#;

/// The cleanup handler runs in a grandchild, and writes more than a pipe's capacity before it finishes.
const CLEANUP_SCRIPT: &str = "trap 'seq 30000; echo cleanup finished; touch ~/cleaned; exit 0' TERM
touch ~/started
sleep 600 & wait
";

fn create_project(script: &str, timeout: &str) -> TestRepo {
    let config = format!("[verify.test]\nrun = \"sh command.sh; true\"\ntimeout = \"{timeout}\"\n");
    let contract = "---\ntitle: Count\n---\n- [ ] Add a count\n";
    let repo =
        TestRepo::new(&[("harness.toml", &config), ("command.sh", script), ("harness/contracts/count.md", contract)]);
    repo.write_file("app.py", "COUNT = 1\n");
    repo
}

#[test]
fn sigkill_terminates_the_command_for_every_entry_point() {
    let script = "setsid sleep 600 & echo $! $$ > ~/pids\nexec sleep 600\n";
    for arguments in
        ["verify", "check --run", "contract submit count 1 --summary done --run", "contract done count --run"]
    {
        create_project(script, "10m").run_successfully(&format!(
            "{HELPERS}
            harness contract start count; harness contract claim count 1 --worker first
            harness {arguments} >&2 &
            wait_until test -s ~/pids
            kill -9 $!
            for pid in $(cat ~/pids); do wait_until has_exited $pid; done"
        ));
    }
}

#[test]
fn timeout_sends_sigterm_and_reads_the_cleanup_output() {
    let repo = create_project(CLEANUP_SCRIPT, "2s");
    repo.run_gate_command("harness verify").assert_contains("timed out").assert_contains("cleanup finished");
    assert!(repo.root.join("../home/cleaned").exists());
}

#[test]
fn interrupt_sends_sigterm_before_sigkill() {
    let repo = create_project(CLEANUP_SCRIPT, "10m");
    let run =
        repo.run_script(&format!("{HELPERS} harness verify & wait_until test -e ~/started; kill -TERM $!; wait $!"));
    assert_eq!(run.exit_code, 130, "{}", run.stderr);
    assert!(repo.root.join("../home/cleaned").exists());
}

#[test]
fn command_that_ignores_sigterm_is_killed() {
    let repo = create_project("trap '' TERM\necho $$ > ~/pid\nexec sleep 600\n", "2s");
    repo.run_gate_command("harness verify").assert_contains("timed out");
    repo.run_successfully(&format!("{HELPERS} wait_until has_exited $(cat ~/pid)"));
}

#[test]
fn check_works_under_an_address_space_limit_with_any_thread_count() {
    let repo = TestRepo::new(&[("harness.toml", NO_CONSOLE_RULE)]);
    repo.write_file("src/app.js", "console.log(1);\n");
    for limit in ["-v 2000000", "-v 1000000", "-v 8000000", "-d 2000000"] {
        for thread_count in [1, 16, 256] {
            let command = format!("ulimit {limit}; RAYON_NUM_THREADS={thread_count} harness check");
            repo.run_gate_command(&command).assert_block(&["no-console src/app.js:1"]);
        }
    }
}

#[test]
fn failure_to_start_a_thread_is_reported() {
    let repo = TestRepo::create_sample_app();
    assert_contains_all(&repo.assert_error("ulimit -d 14000; harness check", &["cannot start a thread"]), &["ulimit"]);
    assert_contains_all(&repo.run_successfully("ulimit -d 14000; harness hook"), &["cannot start a thread"]);
}
