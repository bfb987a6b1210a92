//! Tests spec generation, with the MCP caller as the model or without a model, and design tokens.

use harness::config::screen::{Direction, LayoutBlock};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::generated::assert_current;
use crate::mcp::build_elicitation_response;
use crate::mcp::client::McpClient;
use crate::properties::build_seeded_config;
use crate::test_repo::{TestRepo, assert_contains_all};

pub fn build_spec_draft() -> Value {
    json!({
        "constitution": [{ "key": "c", "title": "# Whole *cents*", "body": "Always.\n## Not an entry\n```\nText\n===" }],
        "structure": [
            { "key": "orders", "title": "订单", "kind": "screen", "parent": "shop", "description": "- **Not a node**", "layout": { "el": "table", "label": "`[assumption]`", "span": 9 } },
            { "key": "shop", "title": "Shop", "path": "src/", "confidence": "assumption", "question": "Which database?", "parent": null },
        ],
        "requirements": [{ "key": "totals", "title": "Totals", "ears": "When an order is placed, the system shall total it.", "why": "Money." }],
        "steps": [{ "key": "S-1", "title": "Start", "phase": 2, "verify": "echo `date`" }],
        "design_rules": [{ "rule": "1. No red.", "scope": "forms" }],
        "decisions": [{ "key": "d", "title": "One till" }],
    })
}

fn submit_result(client: &mut McpClient, request: &Value, result: Value) -> Value {
    client.call_tool("submit_generation", json!({ "request_id": request["request_id"], "result": result }))
}

pub fn create_repo_with_generated_spec() -> TestRepo {
    let repo = TestRepo::new(&[("harness/CONSTITUTION.md", "# Ours\r\n\r\nA preamble."), ("src/a.js", "")]);
    let mut client = McpClient::new(&repo);
    let request = client.call_tool("init", json!({ "description": "A shop." }));
    assert_eq!(submit_result(&mut client, &request, build_spec_draft())["status"], "assembled");
    client.assert_tool_error(
        "submit_generation",
        json!({ "request_id": request["request_id"], "result": build_spec_draft() }),
        "answered once",
    );
    client.assert_tool_error("reverse", json!({}), "already has a spec");
    repo
}

#[test]
fn draft_is_written_once_with_markdown_escaped() {
    let repo = create_repo_with_generated_spec();
    let expected_keys = "constitution/whole-cents  # Whole *cents*\ndecision/one-till  One till\nstructure/shop  Shop\nstructure/订单  订单\n\
        design-rule/1-no-red-forms  1. No red. (forms)\nrequirement/REQ-001  Totals\nstep/S-1  Start";
    assert_eq!(repo.run_successfully("harness spec show --keys"), expected_keys);
    let spec = repo.run_json("harness spec show");
    assert!(
        spec["questions"] == json!([["structure/shop", "Which database?"]])
            && spec["entries"][6]["verify"] == "echo `date`"
    );
    assert!(repo.read_file("harness/CONSTITUTION.md").starts_with("# Ours\r\n\r\nA preamble.\r\n\r\n## # Whole"));
    repo.run_check("--all").assert_pass();
}

#[test]
fn invalid_draft_is_retried_once_and_never_written() {
    let build_node = |key: &str, parent: Option<&str>| json!({ "key": key, "title": key, "parent": parent });
    let repo = TestRepo::new(&[]);
    let mut client = McpClient::new(&repo);
    for (structure, expected_error) in [
        (json!([]), "is empty"),
        ("abcdefg".chars().map(|key| build_node(&key.to_string(), None)).collect(), "is flat"),
        (json!([build_node("a", Some("z"))]), "unknown parent `z`"),
        (json!([build_node("a", Some("b")), build_node("b", Some("a"))]), "in a cycle"),
        (
            json!([{ "key": "a", "title": "A", "confidence": "assumption", "question": " " }]),
            "assumption with no question",
        ),
        (json!([build_node("a", None), { "key": "b", "title": "A" }]), "same title as another"),
        (json!([{ "key": "a", "title": "A", "path": "../up" }]), "outside the repository"),
    ] {
        let first_request = client.call_tool("init", json!({ "description": "A shop." }));
        let retry_request = submit_result(&mut client, &first_request, json!({ "structure": structure }));
        assert!(
            retry_request["status"] == "rework_needed"
                && retry_request["context"].as_str().unwrap().contains(expected_error),
            "{retry_request:#}"
        );
        client.assert_tool_error(
            "submit_generation",
            json!({ "request_id": retry_request["request_id"], "result": { "structure": structure } }),
            expected_error,
        );
    }
    assert_eq!(repo.run_successfully("git status --porcelain"), "");
}

#[test]
fn instruction_generates_proposals_with_dependencies() {
    let repo = create_repo_with_generated_spec();
    let mut client = McpClient::start_server(&repo, "--toolsets all", false, build_elicitation_response("approve"));
    let build_node = |key: &str, title: &str, parent: &str| json!({ "target": "entry", "op": "create", "entry_type": "structure", "key": key, "title": title, "body": "New.", "data": { "parent": parent }, "rationale": "Asked for." });
    let original_structure = repo.read_file("harness/STRUCTURE.md");
    let first_request = client.call_tool("propose_structure", json!({ "instruction": "Add billing." }));
    let retry_request = submit_result(
        &mut client,
        &first_request,
        json!({ "reply": "", "changes": [build_node("b", "Billing", "shop"), build_node("t", "Tax", "nowhere")] }),
    );
    assert_contains_all(
        retry_request["context"].as_str().unwrap(),
        &["[structure/shop]", "Change 2: there is no structure `nowhere`"],
    );
    let changes = [build_node("t", "Tax", "b"), build_node("b", "Billing", "shop"), build_node("订单", "订单", "shop")];
    assert_eq!(
        submit_result(&mut client, &retry_request, json!({ "reply": "Done.", "changes": changes }))["proposals"]
            .as_array()
            .unwrap()
            .len(),
        3
    );
    assert_eq!(repo.read_file("harness/STRUCTURE.md"), original_structure);
    assert_eq!(client.call_tool("review", json!({ "subject": "proposals" }))["refused"], json!([]));
    assert_contains_all(
        &repo.read_file("harness/STRUCTURE.md"),
        &["  - **Billing**\n    New.\n    - **Tax**", "    New.\n    ```layout\n    table"],
    );
}

#[test]
fn titles_code_blocks_and_commands_are_preserved() {
    let repo = TestRepo::new(&[]);
    let mut client = McpClient::new(&repo);
    let build_node =
        |key: &str, title: &str, parent: Option<&str>| json!({ "key": key, "title": title, "parent": parent });
    let mut draft = json!({
        "constitution": [{ "key": "c", "title": "Use C #", "body": "```py\n# note\n```\n> ❓ Not a question" }],
        "structure": [build_node("a", "__init__.py *.rs", None), build_node("b", "Vec<T>", None), build_node("c", "Models", Some("a")), build_node("d", "Models", Some("b"))],
        "steps": [{ "key": "S-1", "title": "Run `make`", "body": "verify: `true`", "verify": "cd x\nmake" }],
    });
    let first_request = client.call_tool("init", json!({ "description": "A shop." }));
    let retry_request = submit_result(&mut client, &first_request, draft.clone());
    assert_contains_all(retry_request["context"].as_str().unwrap(), &["has several lines"]);
    draft["steps"][0]["verify"] = json!("make");
    assert_eq!(submit_result(&mut client, &retry_request, draft)["questions"], json!([]));
    assert_contains_all(
        &repo.run_successfully("harness spec show --keys"),
        &["  Use C #\n", "  __init__.py *.rs\n", "  Models (Vec<T>)\n"],
    );
    assert_contains_all(&repo.read_file("harness/CONSTITUTION.md"), &["\n```py\n# note\n```\n"]);
    assert_eq!(repo.run_json("harness spec show step")["entries"][0]["verify"], "make");
    assert_contains_all(
        &repo.run_successfully("harness spec propose step/S-1 --title 'Run <all>' --why Wider"),
        &["+## S-1 — Run \\<all>\n"],
    );
}

#[test]
fn moving_node_moves_its_descendants() {
    let tree = "- **Shop**\r\n  - **Web**\r\n    Pages.\r\n    - **Forms**\r\n  - **Db**\r\n- **Tools**\r\n";
    let repo = TestRepo::new(&[("harness.toml", ""), ("harness/STRUCTURE.md", tree)]);
    let mut client = McpClient::start_server(&repo, "--toolsets all", false, build_elicitation_response("approve"));
    repo.assert_error("harness spec propose structure/shop --parent forms --why No", &["is its descendant"]);
    for parent in ["db", "tools"] {
        assert_contains_all(
            &repo.run_successfully(&format!("harness spec propose structure/web --parent {parent} --why Fits")),
            &[" under "],
        );
        assert_eq!(client.call_tool("review", json!({ "subject": "proposals" }))["refused"], json!([]));
    }
    let expected_structure =
        "- **Shop**\r\n  - **Db**\r\n- **Tools**\r\n  - **Web**\r\n    Pages.\r\n    - **Forms**\r\n";
    assert_eq!(repo.read_file("harness/STRUCTURE.md"), expected_structure);
}

#[test]
fn separate_chats_do_not_propose_duplicate_keys() {
    let repo = create_repo_with_generated_spec();
    let mut client = McpClient::new(&repo);
    for title in ["Refunds", "Tips"] {
        let request = client.call_tool("chat", json!({ "message": title }));
        let change = json!({ "target": "entry", "op": "create", "entry_type": "requirement", "key": "REQ-005", "title": title, "rationale": "Asked for." });
        submit_result(&mut client, &request, json!({ "reply": "", "changes": [change] }));
    }
    assert_contains_all(&repo.run_successfully("harness spec pending"), &["REQ-005", "REQ-006"]);
}

#[test]
fn possible_credentials_are_redacted_from_model_context() {
    let secret = ["SVRKFcOn", "RoBjgPlY"].concat();
    let templates =
        ["postgres://u:@@db/x", "password = \"@\"", "export API_TOKEN=@", "db_password: @", "Bearer @", "sk-proj-@@@"];
    let text = templates.map(|template| {
        if template.contains("//") { template.replacen('@', &secret, 1) } else { template.replace('@', &secret) }
    });
    let repo =
        TestRepo::new(&[("README.md", &format!("{}\nThe token: expires daily.\n", text.join("\n"))), ("a.py", "")]);
    let context = McpClient::new(&repo).call_tool("reverse", json!({ "hint": text[1] }))["context"].to_string();
    assert!(!context.contains(&secret[4..]) && context.contains("expires daily"), "{context}");
}

#[test]
fn prompts_match_recorded_files() {
    let repo_without_spec = TestRepo::new(&[("src/a.py", ""), ("README.md", "A shop.\n")]);
    let repo_with_spec = create_repo_with_generated_spec();
    let requests = [
        (&repo_without_spec, "init", json!({ "description": "A shop.", "project_name": "Till" })),
        (&repo_without_spec, "reverse", json!({ "hint": "It is small." })),
        (&repo_with_spec, "chat", json!({ "message": "Add refunds." })),
        (&repo_with_spec, "propose_structure", json!({ "instruction": "Add billing." })),
    ];
    for (repo, tool, arguments) in requests {
        let request = McpClient::new(repo).call_tool(tool, arguments);
        let text = ["instructions", "context"].map(|key| request[key].as_str().unwrap()).join("\n");
        assert_current(&format!("tests/data/prompts/{tool}.txt"), &format!("{text}{}\n", request["schema"]));
    }
}

#[test]
fn reverse_without_model_derives_structure_and_passing_rules_from_imports() {
    let mut files: Vec<(String, String)> =
        (0..4).map(|index| (format!("src/shop/web/v{index}.py"), "from shop.db import rows\n".into())).collect();
    files.extend((0..4).map(|index| (format!("src/shop/db/t{index}.py"), String::new())));
    let other_files = [
        ("src/shop/__init__.py", ""),
        ("src/shop/db/__init__.py", "\"\"\"The only place for SQL. More.\"\"\"\n"),
        ("tools/go.sh", "ls\n"),
        ("pyproject.toml", "[project]\ndescription = 'A shop'\n"),
    ];
    let repo =
        TestRepo::new(&files.iter().map(|(path, text)| (&**path, &**text)).chain(other_files).collect::<Vec<_>>());
    assert_contains_all(&repo.run_successfully("harness spec reverse"), &["Add rule/layer-db"]);
    let expected_nodes = [
        "**repo** — `./`\n  A shop.",
        "    - _module_ **db** — `src/shop/db/`\n      The only place for SQL.\n",
        "Imports db.",
    ];
    assert_contains_all(&repo.read_file("harness/STRUCTURE.md"), &expected_nodes);
    McpClient::start_server(&repo, "", false, build_elicitation_response("approve"))
        .call_tool("review", json!({ "subject": "proposals" }));
    repo.merge_into_main().run_check("--all").assert_pass();
    repo.write_file("src/shop/db/t0.py", "import shop.web.v0\n")
        .run_check("--partial")
        .assert_block(&["layer-db src/shop/db/t0.py:1"]);
    repo.assert_error("harness spec reverse", &["already has a spec"]);
    TestRepo::new(&[]).assert_error("harness spec reverse", &["has no source code"]);
}

#[test]
fn design_tokens_accept_vendor_native_and_w3c_formats() {
    let repo = TestRepo::new(&[("harness.toml", "")]);
    let set_tokens = |tokens: Value| {
        repo.write_file("../t.json", tokens.to_string()).run_json("harness spec tokens set ../t.json")["tokens"].clone()
    };
    let vendor_tokens = json!({ "colors": { "neutral": { "50": "#fafafa", "500": "#777" }, "brand": { "500": "#f60" } }, "radii": { "lg": "12px" }, "fonts": { "body": "Inter" }, "shadows": { "cardSm": "0 1px #000" } });
    for tokens in [
        set_tokens(vendor_tokens.clone()),
        set_tokens(json!({ "tokens": vendor_tokens })),
        set_tokens(serde_json::from_str(&repo.read_file("harness/design-tokens.json")).unwrap()),
    ] {
        let selected_values =
            ["/colors/accent", "/colors/bg", "/colors/muted", "/radii/card", "/fonts/body", "/shadows/card"]
                .map(|pointer| tokens.pointer(pointer).unwrap().as_str().unwrap());
        assert_eq!(selected_values, ["#f60", "#fafafa", "#777", "12px", "Inter", "0 1px #000"]);
    }
    let w3c_tokens = set_tokens(json!({
        "base": { "$type": "color", "blue": { "$value": { "colorSpace": "srgb", "components": [0, 0, 1] } }, "accent": { "$value": "{base.blue}" }, "border": { "$value": "{base.border}" }, "surface": { "$value": "url(x)" } },
        "space": { "sm": { "$type": "dimension", "$value": { "value": 0.5, "unit": "rem" } } },
        "type": { "mono": { "$type": "fontFamily", "$value": ["Fira Code", "monospace"] } },
    }));
    let selected_values = ["/colors/accent", "/colors/border", "/colors/surface", "/spacing/sm", "/fonts/mono"]
        .map(|pointer| w3c_tokens.pointer(pointer).unwrap().as_str().unwrap());
    assert_eq!(selected_values, ["color(srgb 0 0 1 / 1)", "#d9dde5", "#ffffff", "0.5rem", "Fira Code, monospace"]);
    repo.write_file("../t.json", "{\"a\": 1}").assert_error("harness spec tokens set ../t.json", &["no literal value"]);
    repo.run_check("").assert_flag(&["harness/changed harness/design-tokens.json"]);
}

#[test]
fn design_system_starts_only_from_user_config_and_proposes_rules() {
    let repo = TestRepo::new(&[("harness.toml", ""), ("src/a.tsx", "")]);
    let mut client =
        McpClient::start_server(&repo, "--toolsets assembly", false, build_elicitation_response("approve"));
    client.assert_tool_error(
        "configure",
        json!({ "design_mcp": { "command": "touch", "args": ["ran"] } }),
        "nothing was changed",
    );
    client.assert_tool_error("sync_design_system", json!({}), "no design system is configured");
    let responses = json!({
        "get_tokens": { "colors": { "brand": { "500": "#f60" } } },
        "get_rules": { "mustNot": [{ "rule": "Use literal hex colours", "why": "Themes." }, "Write isDark conditionals", "Hardcode a shadow"], "mustDo": ["Label every field"] },
    });
    let server_script =
        format!("select(.id) | {{id, result: {{content: [{{text: ({responses}[.params.name // \"\"] | tojson)}}]}}}}");
    repo.write_file(
        "../home/.config/harness/config.toml",
        format!("[design_mcp]\ncommand = 'jq'\nargs = ['-c', '--unbuffered', '{server_script}']\n"),
    );
    assert_eq!(client.call_tool("sync_design_system", json!({}))["proposals"].as_array().unwrap().len(), 4);
    client.call_tool("review", json!({ "subject": "proposals" }));
    repo.merge_into_main().write_file("src/a.tsx", "const a = '#ff0000';\nconst b = isDark ? 1 : 2;\nconst c = { boxShadow: '0 1px red' };\nconst d = <a href=\"#top\" style={{ boxShadow: tokens.card }} />;\n");
    assert_eq!(
        repo.run_check("")
            .list_findings("findings")
            .iter()
            .map(|finding| finding.rsplit(':').next().unwrap())
            .collect::<Vec<_>>(),
        ["1", "2", "3"]
    );
}

fn build_layout_strategy() -> impl Strategy<Value = LayoutBlock> {
    let text_pattern = "(row|3/12|[a`\"\\\\ \n\\[❓é]){1,3}";
    let direction = prop::option::of(prop_oneof![Just(Direction::Row), Just(Direction::Col)]);
    let leaf = (text_pattern, prop::option::of(text_pattern), direction, prop::option::of(1..=12u8));
    let leaf = leaf.prop_map(|(el, label, dir, span)| LayoutBlock { el, label, dir, span, children: Vec::new() });
    leaf.prop_recursive(4, 16, 3, |inner| {
        (inner.clone(), prop::collection::vec(inner, 1..3))
            .prop_map(|(parent, children)| LayoutBlock { children, ..parent })
    })
}

proptest! {
    #![proptest_config(build_seeded_config(300))]

    #[test]
    fn layout_round_trips_through_render_and_parse(block in build_layout_strategy()) {
        prop_assert_eq!(LayoutBlock::parse_layout(&block.render_lines("  ").join("\n")), Some(block));
    }
}
