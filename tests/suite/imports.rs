//! `forbid_imports`, in each language.

use crate::test_repo::TestRepo;

const LAYER_CONFIG: &str =
    "packs = []\n[[rule]]\nid = 'layers'\nmessage = 'No.'\npaths = ['core/']\nforbid_imports = ['ui/']\n";

fn create_repo_with_layer_rule(files: &[(&str, &str)]) -> TestRepo {
    TestRepo::new(&[files, &[("harness.toml", LAYER_CONFIG)]].concat())
}

/// Writes each source to `path`, and asserts that `forbidden_sources` block and `allowed_sources` do not.
#[track_caller]
fn assert_import_verdicts(repo: &TestRepo, path: &str, forbidden_sources: &[&str], allowed_sources: &[&str]) {
    let mut misclassified_sources = Vec::new();
    for (sources, should_block) in [(forbidden_sources, true), (allowed_sources, false)] {
        for source in sources {
            let report = repo.write_file(path, source).run_check("");
            let is_blocked = report.0["verdict"] == "block";
            if is_blocked != should_block {
                misclassified_sources.push(source);
            }
        }
    }
    assert_eq!(misclassified_sources, Vec::<&&str>::new());
}

#[test]
fn typescript_imports_are_resolved() {
    let repo = create_repo_with_layer_rule(&[
        (
            "tsconfig.base.json",
            r#"{"extends": "@tsconfig/node20/tsconfig.json", "compilerOptions": {"paths": {"~/*": ["./web/*"]}}}"#,
        ),
        (
            "tsconfig.json",
            "{\"extends\": \"./tsconfig.base.json\", \"compilerOptions\": {\"customConditions\": [\"own\"]}, // shared\n}",
        ),
        ("package.json", r##"{"imports": {"#view": "./web/ui/view.ts"}}"##),
        ("web/ui/view.ts", ""),
        ("web/ui/index.tsx", ""),
        ("packages/ui/package.json", r#"{"name": "@shop/kit", "exports": "./dist/index.js"}"#),
        ("packages/ui/src/index.ts", ""),
        ("web/fixtures/kit/package.json", r#"{"name": "@shop/kit"}"#),
        ("packages/tools/package.json", r#"{"name": "tools", "exports": {"./draw": {"own": "./ui/draw.ts"}}}"#),
        ("packages/tools/ui/draw.ts", ""),
    ]);
    let forbidden_sources = [
        "import {\n  view,\n} from '../ui/view.js';",
        "import '../ui';",
        "import type { View } from '~/ui/view';",
        "const view = require(\"../ui/view\");",
        "await import(/* later */ `../ui/view`);",
        "export * from '#view';",
        "import 'tools/draw';",
        "import kit from '@shop/kit';",
    ];
    let allowed_sources = [
        "/*\nimport '../ui';\n*/",
        "const help = `\nimport '../ui';`;",
        "import ui from 'ui';",
        "import '@shop/kitchen';",
    ];
    assert_import_verdicts(&repo, "web/core/cart.ts", &forbidden_sources, &allowed_sources);
}

#[test]
fn python_imports_are_resolved() {
    let repo = create_repo_with_layer_rule(&[
        ("src/shop/__init__.py", ""),
        ("src/shop/ui/view.py", ""),
        ("src/shop/ui/__init__.py", ""),
        ("src/shop/core/__init__.py", ""),
    ]);
    let forbidden_sources = [
        "import os, shop.ui.view as view",
        "from shop import (\n    core,  # (own)\n    ui,\n)",
        "def show():\n    from .. import ui",
        "from ..ui.view import *",
        "if True: import shop.ui",
        "view = importlib.import_module('shop.ui.view')",
    ];
    let allowed_sources = [
        "import ui",
        "from shop import core",
        "'''\nimport shop.ui\n'''",
        "# import shop.ui",
        "from . import ui",
        "import_module('..ui', other)",
    ];
    assert_import_verdicts(&repo, "src/shop/core/cart.py", &forbidden_sources, &allowed_sources);
}

#[test]
fn rust_imports_are_resolved() {
    let repo = create_repo_with_layer_rule(&[
        ("Cargo.toml", "[package]\nname = 'shop'\n"),
        ("src/lib.rs", ""),
        ("src/ui/mod.rs", ""),
        ("src/core/mod.rs", ""),
        ("crates/ui/Cargo.toml", "[package]\nname = 'shop-kit'\n"),
        ("crates/ui/src/lib.rs", ""),
    ]);
    let forbidden_sources = [
        "use crate::{core::Cart, // own\n    ui::{self as screen, View}};",
        "pub(crate) use super::super::ui::*;",
        "fn show() { crate::ui::draw(); }",
        "mod tests { use super::super::super::ui; }",
        "use shop_kit::Button;",
    ];
    let allowed_sources = [
        "use super::ui;",
        "mod tests { use super::super::ui; }",
        "/// See [`crate::ui`].\nfn a() {}",
        "use other::ui;",
    ];
    assert_import_verdicts(&repo, "src/core/cart.rs", &forbidden_sources, &allowed_sources);
}

#[test]
fn go_and_java_imports_are_resolved() {
    let repo = create_repo_with_layer_rule(&[
        ("svc/go.mod", "module example.com/shop // v2\n"),
        ("svc/ui/view.go", ""),
        ("src/main/java/shop/ui/View.java", ""),
    ]);
    let forbidden_sources = ["package core\nimport (\n\t\"fmt\"\n\n\t// drawing\n\tscreen \"example.com/shop/ui\"\n)"];
    assert_import_verdicts(
        &repo,
        "svc/core/cart.go",
        &forbidden_sources,
        &["package core\nimport \"example.com/shopping/ui\""],
    );
    let forbidden_sources = [
        "import shop.ui.View;",
        "import static shop.ui.View.draw;",
        "import shop.ui.*;",
        "class A { shop.ui.View v; }",
    ];
    assert_import_verdicts(
        &repo,
        "src/main/java/shop/core/Cart.java",
        &forbidden_sources,
        &["import other.ui.View;", "// shop.ui.View\nclass A {}"],
    );
}

#[test]
fn only_newly_forbidden_imports_are_reported() {
    let tsconfig = r#"{"compilerOptions": {"paths": {"@view": ["./plain/view.ts"]}}}"#;
    let files = [
        ("core/a.ts", "import { a } from '../ui/view';\n"),
        ("core/b.ts", "import '@view';\n"),
        ("ui/view.ts", ""),
        ("plain/view.ts", ""),
        ("tsconfig.json", tsconfig),
    ];
    let repo = create_repo_with_layer_rule(&files);
    repo.write_file("core/a.ts", "\nimport { a, b } from '../ui/view.js';\n").run_check("").assert_pass();
    repo.run_check("--all").assert_block(&["layers core/a.ts:2"]).assert_contains("The import resolves to ui/view.ts");
    repo.replace_in_file("tsconfig.json", "plain", "ui").commit_all().run_successfully("git checkout -q --detach main");
    repo.run_check("--head @{-1}").assert_block(&["layers core/b.ts:1"]);
}

#[test]
fn unmatchable_import_pattern_is_reported_as_dead_rule() {
    let repo = create_repo_with_layer_rule(&[("core/a.ts", ""), ("ui/view.ts", "")]);
    repo.replace_in_file("harness.toml", "'ui/'", "'ui/', 'pg'")
        .run_check("--all")
        .assert_flag(&["harness/dead-rule harness.toml:3"])
        .assert_contains("`pg`");
}

#[test]
fn import_rule_needs_no_examples_and_rejects_them() {
    let repo = create_repo_with_layer_rule(&[]);
    assert!(!repo.run_successfully("harness rules test").contains("layers"));
    repo.append_to_file("harness.toml", "bad = ['import ui']\n")
        .assert_error("harness rules test", &["cannot have examples"]);
}

#[test]
fn python_strings_and_comments_mask_only_their_contents() {
    let repo = create_repo_with_layer_rule(&[("ui/__init__.py", "")]);
    let forbidden_sources = [
        "x = '\"\"\"'  # it's\nimport ui",
        "x = ''\ny = \"\"\"a \\\"\"\" b\"\"\"\nimport ui",
        "# ends in \\\nimport ui",
        "x = r'\\\\'\nimport ui",
        "x = f\"{__import__('ui')}\"",
    ];
    let allowed_sources =
        ["'''\nimport ui\n'''", "x = \"\"\" \\\"\"\"\nimport ui\n\"\"\"", "x = 'a\\\nimport ui'", "# a: import ui"];
    assert_import_verdicts(&repo, "core/cart.py", &forbidden_sources, &allowed_sources);
}

#[test]
fn check_all_reads_only_covered_files_and_counts_uncovered_files() {
    let repo =
        create_repo_with_layer_rule(&[("ui/__init__.py", ""), ("core/cart.py", "import ui\n"), ("notes.txt", "")]);
    repo.write_file("core/new.py", "import ui\n");
    let report = repo.run_check("--all");
    report.assert_block(&["layers core/cart.py:1", "layers core/new.py:1"]);
    assert_eq!((report.0["files"]["checked"].as_u64(), report.0["files"]["uncovered"].as_u64()), (Some(3), Some(2)));
    assert!(repo.run_script("harness check --all").stdout.contains("2 uncovered files"));
}
