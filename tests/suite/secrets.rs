//! The secrets pack, and masking.

use harness::config::secrets::get_formats;

use crate::test_repo::{NO_CONSOLE_RULE, TestRepo, generate_fake_secret};

#[test]
fn every_secret_format_passes_its_examples() {
    assert!(
        get_formats().len() >= 40
            && get_formats().iter().all(|format| !format.bad.is_empty() && !format.good.is_empty())
    );
    let output = TestRepo::new(&[]).run_successfully("harness rules test 'secrets/*'");
    assert!(output.ends_with("0 failed."), "{output}");
}

#[test]
fn placeholders_and_local_urls_are_not_reported() {
    let repo = TestRepo::new(&[]);
    let lines = [
        format!("ghp_{}", "x".repeat(36)),
        format!("ghp_{}", "0123456789abcdefghijklmnopqrstuvwxyz"),
        format!("AKIA{}", "IOSFODNN7EXAMPLE"),
        generate_fake_secret("postgres://app:<alnum:12>@localhost/db postgres://app:<alnum:12>@db:5432/x"),
        "https://app:${PASSWORD}@db.company.io".into(),
    ];
    repo.write_file("a.txt", lines.join("\n")).run_check("").assert_pass();
    repo.write_file("a.txt", generate_fake_secret("postgres://app:<alnum:12>@db.company.io/x"))
        .run_check("")
        .assert_flag(&["secrets/url-password a.txt:1"]);
}

#[test]
fn secrets_are_masked_in_every_format_even_with_the_pack_disabled() {
    let secret = generate_fake_secret("<alnum:36>");
    let key_line = generate_fake_secret("Q<base64:63>");
    let key = format!(
        "-----BEGIN {0}-----\n{key_line}\n{1}\n-----END {0}-----\n",
        "RSA PRIVATE KEY",
        generate_fake_secret("R<base64:63>")
    );
    for packs in ["", "packs = []"] {
        let rules = format!("{packs}\n{NO_CONSOLE_RULE}[[rule]]\nid = 'q'\nmessage = 'm'\ngrep = '^Q'\n");
        let interpolating_rule = "id: quoting\nlanguage: js\nmessage: Saw $A\nrule: {pattern: 'console.log($A)'}\n";
        let repo = TestRepo::new(&[("harness.toml", &rules), ("harness/rules/a.yml", interpolating_rule)]);
        repo.write_file(
            "src/a.js",
            format!("console.log('ghp_{secret}');\nconsole.log(1); // harness: allow(no-console) ghp_{secret}\n"),
        );
        repo.write_file("src/long.js", format!("{0} 'ghp_{secret}' + console.log(2) {0}", "x".repeat(300)))
            .write_file("id_rsa", &key);
        for format in ["human", "json", "sarif", "github", "markdown", "gitlab"] {
            let output = repo.run_script(&format!("harness check --approved --format {format}")).stdout;
            assert!(output.contains("quoting") && output.contains("id_rsa"), "{output}");
            assert!(!output.contains(&secret[26..]) && !output.contains(&key_line[10..30]), "{format}: {output}");
        }
    }
}

#[test]
fn error_message_masks_a_token() {
    let secret = generate_fake_secret("<alnum:36>");
    let repo = TestRepo::new(&[("harness.toml", &format!("token = \"ghp_{secret}\"\n"))]);
    assert!(!repo.assert_error("harness check", &["ghp_****"]).contains(&secret));
}

#[test]
fn pre_existing_secret_is_not_reported_when_its_line_changes() {
    let secret = generate_fake_secret("ghp_<alnum:36>");
    let repo = TestRepo::new(&[("a.py", &format!("A = '{secret}'\n"))]);
    repo.write_file("a.py", format!("B = '{secret}'\n"))
        .commit_all()
        .write_file("a.py", "")
        .commit_all()
        .run_check("")
        .assert_pass();
}

#[test]
fn secret_in_an_earlier_commit_flags_regardless_of_levels() {
    let repo = TestRepo::new(&[("harness.toml", "[levels]\n'secrets/*' = 'block'\n")]);
    repo.write_file("a.py", generate_fake_secret("A = 'ghp_<alnum:36>'\n"))
        .commit_all()
        .append_to_file("a.py", "B = 1\n")
        .commit_all();
    repo.run_check("").assert_block(&["secrets/github-token a.py:1"]);
    repo.run_successfully("git rm -q a.py");
    repo.run_check("--approved")
        .assert_flag(&["secrets/github-token a.py"])
        .assert_contains(&repo.run_successfully("git rev-parse --short=7 HEAD^"));
    assert_eq!(repo.commit_all().run_check("--head HEAD").get_check_status("secrets/history"), Some("failed"));
}

#[test]
fn history_check_is_skipped_for_unfetched_commits() {
    let repo = TestRepo::new(&[]);
    let base = repo.run_successfully("git rev-parse main");
    repo.write_file("a", "1").commit_all().write_file("a", "2").commit_all();
    repo.run_successfully("git clone -q --depth 1 --no-single-branch \"file://$PWD\" ../shallow");
    let event =
        serde_json::json!({"merge_group": {"base_sha": base, "head_sha": repo.run_successfully("git rev-parse HEAD")}});
    repo.write_file("../event.json", event.to_string());
    let report = repo
        .run_gate_command("GITHUB_EVENT_NAME=merge_group GITHUB_EVENT_PATH=../event.json harness -C ../shallow check");
    assert_eq!(report.assert_pass().get_check_status("secrets/history"), Some("skipped"));
}

#[test]
fn values_adjacent_to_a_secret_and_its_substrings_are_masked() {
    let key = generate_fake_secret("AKIA<base32:16>");
    let adjacent_value = generate_fake_secret("Z<alnum:39>");
    let rule = "id: cut\nlanguage: js\nmessage: Saw $B\nrule: {pattern: 'f($A)'}\ntransform: {B: {substring: {source: $A, startChar: 6}}}\n";
    let repo = TestRepo::new(&[("harness.toml", ""), ("harness/rules/a.yml", rule)]);
    repo.write_file("keys.csv", format!("{adjacent_value}\n{adjacent_value}1,{key},{adjacent_value}\n"))
        .write_file("a.js", format!("f('{key}')\n"))
        .write_file(&format!("{key}.txt"), &key);
    let output = repo.run_script("harness check").stdout;
    assert!(
        output.contains("keys.csv:2")
            && output.contains("cut")
            && !output.contains(&adjacent_value[..20])
            && !output.contains(&key[8..]),
        "{output}"
    );
}

#[test]
fn error_message_masks_a_private_key() {
    let body = generate_fake_secret("Q<base64:63>");
    let config = format!(
        "{NO_CONSOLE_RULE}bad = \"\"\"\n-----BEGIN {0}-----\n{body}\n{body}\n-----END {0}-----\n\"\"\"\n",
        "PRIVATE KEY"
    );
    assert!(
        !TestRepo::create_without_git(&[("harness.toml", &config)])
            .assert_error("harness check", &["harness.toml"])
            .contains(&body[10..30])
    );
}

#[test]
fn distinct_tokens_have_distinct_fingerprints() {
    let repo = TestRepo::new(&[]);
    let get_fingerprint = |template| {
        repo.write_file("a.txt", generate_fake_secret(template)).run_check("").0["findings"][0]["fingerprint"].clone()
    };
    assert_ne!(get_fingerprint("ghp_A<alnum:35>"), get_fingerprint("ghp_B<alnum:35>"));
}
