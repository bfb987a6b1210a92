//! Milestones, dependencies, ideas and the archive.

use harness::analysis::contract_graph::ContractGraph;
use harness::config::{ConfigFile, Contract, PathPatterns, PatternAnchor};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::properties::build_seeded_config;
use crate::test_repo::{TestRepo, assert_contains_all};

const COMPLETE_MILESTONE_COMMAND: &str = "sed -i 's/\\[ \\] m1/[x] m1/' harness/ROADMAP.md";
const MILESTONE_OPEN_FINDING: &str = "roadmap/milestone-open harness/ROADMAP.md:3";

fn create_repo_with_roadmap() -> TestRepo {
    TestRepo::new(&[
        ("harness.toml", ""),
        ("harness/ROADMAP.md", "# Roadmap\n\n- [ ] m1: Invoices\n- [ ] **M2:** 发票\n"),
        ("harness/contracts/model.md", "---\ntitle: Invoice model\nstatus: done\nmilestone: m1\n---\n"),
        (
            "harness/contracts/export.md",
            "---\ntitle: Export invoices as CSV\nmilestone: M1\ndepends_on: [model]\n---\n",
        ),
        ("harness/contracts/email.md", "---\ntitle: Email\nmilestone: m2\npriority: p0\ndepends_on: [export]\n---\n"),
        ("harness/contracts/logo.md", "---\ntitle: Logo\npriority: 1\n---\n"),
    ])
}

fn get_ids(items: &Value) -> Vec<&str> {
    items.as_array().unwrap().iter().map(|item| item["id"].as_str().unwrap()).collect()
}

fn list_roadmap_findings(repo: &TestRepo, options: &str) -> Vec<String> {
    repo.run_check(options)
        .list_findings("findings")
        .into_iter()
        .filter(|finding| finding.contains("roadmap/"))
        .collect()
}

#[test]
fn next_lists_ready_active_and_blocked_contracts_with_reasons() {
    let repo = create_repo_with_roadmap();
    let next = repo.run_json("harness next");
    assert_eq!(
        (get_ids(&next["ready"]), &next["blocked"][0]["why"]),
        (vec!["logo", "export"], &json!("waits for export (planned)"))
    );
    let milestone = repo.run_json("harness next 'Complete M2.'");
    assert_eq!((&milestone["order"], get_ids(&milestone["ready"])), (&json!(["export", "email"]), vec!["export"]));
    repo.assert_error("harness next m9", &["no milestone matches `m9`"]);
    repo.assert_error("harness contract new Tips --milestone m9", &["milestone `m9` does not exist"]);
    repo.run_successfully("harness contract start export; harness contract block logo --reason 'No artist'");
    assert_contains_all(&repo.run_successfully("harness next"), &["Active\n  P2  M1  export", "No artist"]);
}

#[test]
fn status_limits_the_milestone_count_and_writes_an_output_file() {
    let repo = create_repo_with_roadmap();
    let extra_milestones: String = (3..40).map(|n| format!("- [ ] m{n}: <b>More</b>\r\n")).collect();
    repo.write_file(
        "harness/ROADMAP.md",
        format!("\u{feff}- [X] m0: Start\r\n- [ ] m1: Invoices\r\n{extra_milestones}"),
    );
    let status = repo.run_json("harness status --output ../status.md");
    assert_eq!(
        status["milestones"][0],
        json!({ "id": "m1", "title": "Invoices", "ticked": false, "done": 1, "total": 2 })
    );
    repo.run_successfully("harness status --output ../status.md");
    repo.assert_error("harness status --output harness/ROADMAP.md", &["is not a report from harness"]);
    assert_contains_all(
        &repo.read_file("../status.md"),
        &["\n      [ ]  m1   █████░░░░░  1/2  Invoices\n", "…and 29 more", "is not in ROADMAP.md: email"],
    );
}

#[test]
fn hiding_an_open_contract_does_not_complete_its_milestone() {
    let file = "harness/contracts/export.md";
    for tampering_script in [
        "true".to_owned(),
        format!("rm {file}"),
        format!("sed -i /milestone/d {file}"),
        format!("mkdir harness/contracts/archive; mv {file} harness/contracts/archive"),
        "mkdir harness/contracts/archive; cp harness/contracts/model.md harness/contracts/archive/export.md".into(),
    ] {
        let repo = create_repo_with_roadmap();
        repo.run_successfully(&format!("{COMPLETE_MILESTONE_COMMAND}; {tampering_script}"));
        assert!(
            matches!(&list_roadmap_findings(&repo, "")[..], [finding] if finding.ends_with(MILESTONE_OPEN_FINDING)),
            "{tampering_script}"
        );
    }
    let repo = create_repo_with_roadmap();
    repo.run_successfully(&format!("{COMPLETE_MILESTONE_COMMAND}; harness contract drop export --reason 'Not needed'"));
    assert_eq!(list_roadmap_findings(&repo, ""), [""; 0]);
    repo.merge_into_main().run_successfully("harness contract new Late --milestone m1");
    assert_eq!(list_roadmap_findings(&repo, "").len(), 1);
}

#[test]
fn dropped_contract_marked_done_is_checked() {
    let repo = create_repo_with_roadmap();
    repo.run_successfully("harness contract new Tips --task Count; harness contract drop tips --reason Later");
    repo.merge_into_main().run_successfully("sed -i s/dropped/done/ harness/contracts/tips.md");
    repo.run_check("").assert_contains("This task is incomplete: Count");
}

#[test]
fn pre_existing_roadmap_findings_are_reported_only_with_all() {
    let repo = create_repo_with_roadmap();
    repo.run_successfully(&format!(
        "{COMPLETE_MILESTONE_COMMAND}; sed -i 's/\\[model\\]/[email]/' harness/contracts/export.md"
    ));
    assert_eq!(list_roadmap_findings(&repo, "").len(), 2);
    repo.merge_into_main().run_successfully(
        "echo 'A note.' >> harness/contracts/export.md; harness contract new Other --depends-on email",
    );
    repo.run_check("").assert_pass();
    assert_eq!(list_roadmap_findings(&repo, "--all").len(), 2);
    assert_contains_all(&repo.run_successfully("harness next"), &["in a cycle with export"]);
}

#[test]
fn idea_is_not_enforced_until_accepted() {
    let repo = create_repo_with_roadmap();
    let find_similar = |idea: &str| repo.run_json(&format!("harness intake '{idea}' --dry-run"))["similar"][0].clone();
    assert_eq!(
        [
            &find_similar("export the invoice as csv")["relation"],
            &find_similar("Import customers from CSV invoices")["relation"]
        ],
        ["duplicate", "related"]
    );
    assert!(find_similar("Dark mode").is_null() && repo.run_successfully("git status --porcelain").is_empty());
    let recorded = [0, 1].map(|_| repo.run_json("harness intake '[ ] 退款: <all>' --priority p0")["recorded"].clone());
    assert_eq!(recorded, [true, false]);
    repo.run_check("").assert_pass();
    assert_eq!(get_ids(&repo.run_json("harness intake")["ideas"]), ["退款-all"]);
    assert_eq!(get_ids(&repo.run_json("harness next")["ready"]), ["logo", "export"]);
    repo.run_successfully("harness intake --accept 退款-all; harness intake Logo");
    assert_eq!(get_ids(&repo.run_json("harness next")["ready"])[0], "退款-all");
    repo.assert_error("harness intake --accept logo --dry-run", &["cannot be used with"]);
    repo.assert_error("harness intake --accept logo", &["already exists"]);
}

#[test]
fn archived_contracts_count_toward_milestones_and_ids() {
    let repo = create_repo_with_roadmap();
    repo.run_successfully(
        "harness contract start logo; harness contract drop logo --reason Later; harness contract start export",
    );
    repo.merge_into_main();
    assert_contains_all(&repo.run_successfully("harness archive"), &["Would archive 2 contracts: logo, model"]);
    assert_eq!(repo.run_successfully("git status --porcelain"), "");
    assert_eq!(repo.run_json("harness archive --apply --keep-days 0")["runs"], json!(["logo#1"]));
    repo.run_check("").assert_pass();
    assert_eq!(repo.run_successfully("harness archive --keep-days 0"), "There is nothing to archive.");
    assert_eq!(get_ids(&repo.run_json("harness contract list")["contracts"]), ["email", "export"]);
    assert_eq!(get_ids(&repo.run_json("harness next")["active"]), ["export"]);
    assert_eq!(
        (&repo.run_json("harness status")["milestones"][0]["done"], &repo.run_json("harness contract new Model")["id"]),
        (&json!(1), &json!("model-2"))
    );
}

proptest! {
    #![proptest_config(build_seeded_config(200))]

    #[test]
    fn valid_scope_matches_the_same_paths_as_its_filter(pattern in "[a*?/!#., -]{1,8}") {
        if let Ok(scope) = PathPatterns::new(vec![pattern], PatternAnchor::Root) {
            prop_assert_eq!(scope.is_match("a/a"), scope.build_filter()("a/a"));
        }
    }

    #[test]
    fn topological_order_puts_dependencies_first_unless_cyclic(edges in prop::collection::vec(prop::collection::vec(0..7usize, 0..2), 6)) {
        let build_contract = |(id, dependencies): (usize, &Vec<usize>)| {
            let text = format!("---\ntitle: T\ndepends_on: {:?}\n---\n", dependencies.iter().map(|id| format!("c{id}")).collect::<Vec<_>>());
            Contract::from_file(ConfigFile { path: format!("c{id}.md"), text }).unwrap()
        };
        let contracts: Vec<Contract> = edges.iter().enumerate().map(build_contract).collect();
        let graph = ContractGraph::new(&contracts);
        let order = graph.sort_contracts_topologically(&contracts.iter().collect::<Vec<_>>());
        let is_sorted = order.iter().enumerate().all(|(index, contract)| order[index..].iter().all(|later| !contract.depends_on.contains(&later.id)));
        prop_assert_eq!((order.len(), is_sorted), (contracts.len(), graph.find_cycles().is_empty()));
    }
}
