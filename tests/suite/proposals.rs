//! Proposals, decisions, versions and checkpoints.

use harness::config::{ConfigLayout, spec};
use harness::repo::Repo;
use harness::spec::ProposalEdit;
use harness::workspace::Workspace;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::approval::run_in_terminal;
use crate::properties::build_seeded_config;
use crate::test_repo::TestRepo;

const SPEC: &str = "# Spec\r\n<!-- Ours. -->\r\n\r\n### REQ-001 — Tax\r\n\r\nAdd tax.\r\n\r\n### REQ-002 — Totals\r\n";

fn create_repo_with_spec() -> TestRepo {
    TestRepo::new(&[
        ("harness.toml", "# Ours.\n[policy] # Strict.\nprotected = [\n  'db/',\n] # Schema.\n"),
        ("harness/SPEC.md", SPEC),
    ])
}

fn create_proposal(repo: &TestRepo, args: &str) {
    repo.run_successfully(&format!("harness spec propose --why Needed. {args}"));
}

#[test]
fn proposal_requires_approval_and_changes_only_its_entry() {
    let repo = create_repo_with_spec();
    create_proposal(&repo, "requirement/REQ-001 --body 'Add 20%.'");
    repo.run_check("").assert_pass();
    repo.assert_error("echo y | harness spec approve requirement-req-001", &["terminal"]);
    repo.replace_in_file("harness/SPEC.md", "Totals", "Sums");
    run_in_terminal(&repo, "spec approve requirement-req-001 --note Agreed", "y");
    assert_eq!(repo.read_file("harness/SPEC.md"), SPEC.replace("Add tax.", "Add 20%.").replace("Totals", "Sums"));
    assert!(repo.run_successfully("harness spec pending").starts_with("No proposal"));
    let history = repo.run_successfully("harness spec history");
    assert!(history.contains("Approved by") && history.contains("Needed.") && history.contains("Agreed"), "{history}");

    repo.commit_all().replace_in_file("harness/SPEC.md", "20%", "21%");
    let versions = repo.run_successfully("harness spec versions REQ-001");
    assert!(versions.contains("-Add tax.\n+Add 20%.\n\n3. not committed"), "{versions}");
}

#[test]
fn second_proposal_for_one_entry_conflicts() {
    let repo = create_repo_with_spec();
    create_proposal(&repo, "requirement/REQ-001 --title Duty");
    create_proposal(&repo, "requirement/REQ-001 --delete");
    let output = run_in_terminal(&repo, "spec review", "a\n\na");
    assert!(output.contains("has changed since") && output.contains("1 proposal left"), "{output}");
    assert!(run_in_terminal(&repo, "spec approve requirement-req-001-2", "y").contains("has changed since"));
    run_in_terminal(&repo, "spec reject requirement-req-001-2", "y");
    assert_eq!(repo.read_file("harness/SPEC.md"), SPEC.replace("— Tax", "— Duty"));
    assert!(repo.run_successfully("harness spec history").contains("Rejected by"));
}

#[test]
fn each_proposal_kind_is_applied() {
    let repo = create_repo_with_spec();
    let approve_all = |count: usize| run_in_terminal(&repo, "spec review", &"a\n\n".repeat(count));
    repo.write_file("../summary", r#"{"decisions": ["Round half up"], "open_questions": ["Which currency?"]}"#);
    repo.run_successfully("harness spec summarize ../summary");
    for args in [
        "requirement --title Refunds --question 'In cash?'",
        "requirement --title Coupons",
        "constitution --title 'Money is exact' --body 'No floats.'",
        "structure --title Core --path src",
        "step --title Tax --verify 'echo `date`'",
        "design-rule --title 'No hex colours' --forbid '#[0-9a-f]{6}' --paths src/",
        "rule/validated --template input-validation --paths src/",
        "rule/own --template object-authorization --paths src/api/",
        "policy/protected --toml '[\"db/\", \"ci/\"]'",
        "policy/write_roots --toml '[\"src/\"]'",
    ] {
        create_proposal(&repo, args);
    }
    assert!(approve_all(12).contains("0 proposals left"));
    create_proposal(&repo, "structure --title Cart --parent core --path src/a.js --body 'Holds lines.'");
    create_proposal(&repo, "requirement/REQ-003 --settled");
    approve_all(2);

    assert_eq!(
        repo.read_file("harness.toml"),
        "# Ours.\n[policy] # Strict.\nwrite_roots = [\"src/\"]\nprotected = [\"db/\", \"ci/\"] # Schema.\n"
    );
    assert_eq!(
        repo.read_file("harness/STRUCTURE.md"),
        "- **Core** — `src`\n  - **Cart** — `src/a.js`\n    Holds lines.\n"
    );
    assert_eq!(
        repo.read_file("harness/SPEC.md"),
        format!("{SPEC}\r\n### REQ-003 — Refunds\r\n\r\n### REQ-004 — Coupons\r\n")
    );
    assert!(
        repo.run_successfully("harness spec show")
            .ends_with("# Open questions\n\n- decision/which-currency: Which currency?")
    );
    repo.merge_into_main().write_file("src/a.js", "app.post('/a', () => invalidate('#ff0000'));\n");
    repo.run_check("").assert_block(&["design-no-hex-colours src/a.js:1", "validated src/a.js:1"]);
}

#[test]
fn proposal_cannot_exceed_its_target_or_invalidate_the_configuration() {
    let repo = create_repo_with_spec();
    let assert_rejected = |args: &str, expected_message| {
        repo.assert_error(&format!("harness spec propose --why x {args}"), &[expected_message])
    };
    assert_rejected("requirement/REQ-001 --body '### REQ-009 — Smuggled'", "exactly one");
    assert_rejected("policy/protected --toml $'[]\\nrequire_contract = false'", "one valid setting");
    assert_rejected("rule/a --toml $'message = \"A\"\\ngrep = \"(\"'", "invalid regex");
    assert_rejected("requirement --title A --verify true", "--verify");

    create_proposal(&repo, "policy/protected --toml 5");
    let original_config = repo.read_file("harness.toml");
    run_in_terminal(&repo, "spec approve policy-protected", "y");
    assert_eq!(repo.read_file("harness.toml"), original_config);

    create_proposal(&repo, "requirement --title A");
    repo.replace_in_file("harness/proposals/requirement-req-003.md", "harness/SPEC.md", "README.md");
    assert!(run_in_terminal(&repo, "spec approve requirement-req-003", "y").contains("cannot be changed in README.md"));
}

#[test]
fn checkpoint_restore_requires_a_terminal_and_is_reversible() {
    let repo = create_repo_with_spec();
    repo.run_successfully("harness spec checkpoint create First");
    repo.write_file("harness/SPEC.md", "Later.").assert_error("harness spec checkpoint restore 1", &["terminal"]);
    assert!(run_in_terminal(&repo, "spec checkpoint restore 1", "y").contains("checkpoint 2"));
    assert_eq!(repo.read_file("harness/SPEC.md"), SPEC);
    run_in_terminal(&repo, "spec checkpoint restore 2", "y");
    assert_eq!(repo.read_file("harness/SPEC.md"), "Later.");
    run_in_terminal(repo.append_to_file("harness.toml", "[["), "spec checkpoint restore 1", "y");
    repo.run_check("").assert_pass();
}

const SEPARATOR_TEXTS: &[&str] =
    &["", "Some é text.  \n", "<!-- A note. -->\n", "\n\n", "```\n## REQ-99 — No\n- **No** `x`\n```\n", "| a | b |\n"];

proptest! {
    #![proptest_config(build_seeded_config(48))]

    #[test]
    fn editing_one_entry_preserves_all_other_bytes(
        separators in prop::collection::vec(select(SEPARATOR_TEXTS), 1..6),
        (file, entry_template) in select(&[("SPEC.md", "## REQ-N — Title N\n"), ("STRUCTURE.md", "- **Title N** — `src`\n"), ("tasks/a.md", "## SN: Title N\n")][..]),
        line_ending in "\r?\n",
        entry_index: Index,
    ) {
        let layout = ConfigLayout { has_root_file: true, ..ConfigLayout::default() }; let file = format!("harness/{file}");
        let sections = separators.iter().enumerate().map(|(number, separator)| format!("{separator}\n{}\n", entry_template.replace('N', &number.to_string())));
        let text = sections.collect::<String>().replace('\n', &line_ending);
        let entries = spec::parse_entries(&layout, &file, &text);
        prop_assert_eq!(entries.len(), separators.len());
        let entry = entry_index.get(&entries);
        let after = entry.text.replacen(&entry.title, "Renamed", 1);
        let edit = ProposalEdit { target: entry.format_reference(), parent: None, file, before: entry.text.clone(), after };
        prop_assert_eq!(edit.apply_to_text(&layout, &text).unwrap(), text.replacen(&entry.title, "Renamed", 1));
    }
}

proptest! {
    #![proptest_config(build_seeded_config(8))]

    #[test]
    fn checkpoint_restore_reproduces_the_saved_bytes(contents in prop::collection::vec(prop::option::of(any::<Vec<u8>>()), 6)) {
        let repo = TestRepo::new(&[("harness.toml", "")]);
        let paths = ["harness/SPEC.md", "harness/DESIGN.md", "harness/tasks/a.md"];
        let open_workspace = || Workspace::from_repo(&Repo::discover_repository(Some(&repo.root)).unwrap()).unwrap();
        let write_spec_files = |contents: &[Option<Vec<u8>>]| {
            repo.run_successfully("rm -rf harness");
            for (path, bytes) in paths.iter().zip(contents) { if let Some(bytes) = bytes { repo.write_file(path, bytes); } }
        };
        write_spec_files(&contents[..3]);
        let id = harness::spec::create_checkpoint(&open_workspace(), "").unwrap().id;
        write_spec_files(&contents[3..]);
        harness::spec::restore_checkpoint(&open_workspace(), &harness::spec::load_checkpoint(&open_workspace(), id).unwrap()).unwrap();
        prop_assert_eq!(&paths.map(|path| std::fs::read(repo.root.join(path)).ok())[..], &contents[..3]);
    }
}
