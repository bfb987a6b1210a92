use super::*;

/// Returns the changed lines of each file that has any. A file is its path, its base text and its head text.
fn compare_files(files: &[(&str, &str, &str)]) -> Vec<Vec<usize>> {
    let build_source = |path: &str, text: &str| Some(Arc::new(SourceFile::new(path, text.to_owned())));
    let pairs: Vec<SourcePair> = files
        .iter()
        .map(|(path, old, new)| SourcePair { old: build_source(path, old), new: build_source(path, new) })
        .collect();
    compare_sources(&pairs).into_iter().map(|changed| changed.lines.into_iter().collect()).collect()
}

#[track_caller]
fn assert_changed_lines(cases: &[(&str, &str, &str, &[usize])]) {
    let failures: Vec<String> = cases
        .iter()
        .filter_map(|&(path, old, new, expected)| {
            let actual = compare_files(&[(path, old, new)]).concat();
            (actual != expected).then(|| format!("{path}: expected {expected:?}, got {actual:?} in\n{new}"))
        })
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn comments_and_formatting_are_not_changes() {
    assert_changed_lines(&[
        (
            "a.py",
            "def f(a):\n  return g(a, 'b')\n",
            "def f(a):\n    '''Doc.'''\n    return (\n g(a, \"b\",)  # c\n)\n",
            &[],
        ),
        ("a.js", "const f = a => { if (a) return 'b' }", "const f = (a) => {\n if (a) {\n return \"b\";\n }\n};", &[]),
        ("a.rs", "fn f() { g(1, 2); }", "/// Doc.\nfn f() {\n g(\n 1,\n 2,\n );\n}\n", &[]),
        ("a.go", "package a\nfunc f() { g(1) }\n", "package a\n\n// Doc.\nfunc f() {\n\tg(1)\n}\n", &[]),
        ("a.java", "class A { int f() { return 1; } }", "class A {\n int f() {\n // One.\n return 1;\n }\n}", &[]),
    ]);
}

#[test]
fn only_edited_lines_of_a_statement_are_changes() {
    assert_changed_lines(&[
        ("a.py", "f(\n a,\n b,\n c,\n)\n", "f(\n a,\n b + 1,\n c,\n)\n", &[3]),
        ("a.py", "f(\n a,\n b,\n)\n", "f(\n a,\n)\n", &[1]),
        ("a.py", "if a:\n f()\n", "if a > 1:\n f()\n", &[1]),
        ("a.py", "x = (a + b) * c\ny = (1,)\nz = 'a b'\n", "x = a + b * c\ny = (1)\nz = 'a  b'\n", &[1, 2, 3]),
        ("a.py", "def f(a):\n return a\n", "def f(a, b):\n return a\n", &[1]),
        ("a.js", "await f();\n", "f();\n", &[1]),
        ("a.rs", "", "fn f(a: u8) -> u8 {\n match a {\n 0 => 1,\n _ => {\n 2\n }\n }\n}\n", &[1, 2, 3, 4, 5]),
        ("a.rb", "def f(a)\n g(a)\nend\n", "def f(a)\n g(a)\n h(a)\nend\n", &[3]),
    ]);
}

#[test]
fn statement_under_different_conditions_is_a_change() {
    assert_changed_lines(&[
        ("a.py", "save(order, user, total, now)\n", "if a:\n save(order, user, total, now)\n", &[1, 2]),
        ("a.py", "if a:\n f()\n g()\n", "if a:\n f()\ng()\n", &[3]),
        ("a.py", "f()\n", "try:\n f()\nfinally:\n g()\n", &[1, 3, 4]),
        ("a.py", "def f():\n return None\n", "def f():\n pass\ndef g():\n return None\n", &[2, 3, 4]),
    ]);
}

#[test]
fn moved_code_is_not_a_change_but_a_copy_is() {
    let first = "def f(a):\n if a:\n  return None\n return a + 1\n";
    let second = "def g():\n return None\n";
    assert_changed_lines(&[("a.py", &format!("{first}{second}"), &format!("{second}{first}"), &[])]);
    assert!(
        compare_files(&[("a.py", &format!("{first}{second}"), ""), ("b.py", "", first), ("c.py", "", second)])
            .is_empty()
    );
    assert_eq!(compare_files(&[("a.py", first, first), ("b.py", "", first)]), [[1, 2, 3, 4]]);
    assert_eq!(compare_files(&[("a.py", first, ""), ("b.py", "", second)]), [[1, 2]]);
}

#[test]
fn rename_must_be_consistent_and_include_the_declaration() {
    assert_changed_lines(&[
        ("a.py", "def f(a):\n b = a\n return b\n", "def g(x):\n y = x\n return y\n", &[]),
        (
            "a.go",
            "package a\nfunc f() int {\n b := 1\n return b\n}",
            "package a\nfunc f() int {\n c := 1\n return c\n}",
            &[],
        ),
        ("a.ts", "const f = (a: T) => {\n return a;\n};", "const g = (b: T) => {\n return b;\n};", &[]),
        ("a.py", "def f(a):\n return min(a)\n", "def f(a):\n return max(a)\n", &[2]),
        ("a.py", "def f(a, b):\n return a - b\n", "def f(b, a):\n return a - b\n", &[1]),
        ("a.py", "def f(a):\n b = a\n return b\n", "def f(a):\n c = a\n return b\n", &[2]),
    ]);
    assert!(
        compare_files(&[("a.py", "def f():\n pass\n", "def g():\n pass\n"), ("b.py", "a.f()\n", "a.g()\n")]).is_empty()
    );
}

#[test]
fn conditional_code_and_inline_tests_are_left_out() {
    assert_changed_lines(&[
        ("a.py", "", "if sys.version_info < (3, 12):\n f()\nelse:\n g()\nh()\n", &[5]),
        ("a.py", "", "if __name__ == '__main__':\n f()\nif TYPE_CHECKING:\n import a\n", &[]),
        ("a.py", "", "try:\n import a\nexcept ImportError:\n a = None\nexcept OSError:\n a = 1\n", &[1, 2, 5, 6]),
        ("a.py", "", "if a:\n print(sys.platform)\n", &[1, 2]),
        ("a.js", "", "if (process.platform === 'win32') {\n f();\n}\ng();\n", &[4]),
        ("a.go", "package a\n", "package a\nfunc f() {\n switch runtime.GOOS {\n case \"a\":\n g()\n }\n}\n", &[2]),
        ("a.go", "", "//go:build windows\n\npackage a\nfunc f() { g() }\n", &[]),
        ("a.rs", "", "#[cfg(unix)]\n#[inline]\nfn f() { a(); }\nfn g() { b(); }\n#[test]\nfn t() { g(); }\n", &[4]),
        ("a.rs", "", "#[cfg(test)]\nmod tests {\n fn f() { a(); }\n}\n", &[]),
    ]);
}

#[test]
fn product_paths_exclude_build_scripts_and_examples() {
    for path in ["src/a.py", "src/build.rs", "src/app.config.ts", "src/main/java/com/example/A.java", "src/docs/a.ts"] {
        assert!(is_product_path(path), "{path}");
    }
    for path in
        ["build.rs", "web/vite.config.ts", "examples/a.go", "app/migrations/0001.py", "a.d.ts", "a_pb2.py", "a.json"]
    {
        assert!(!is_product_path(path), "{path}");
    }
}

#[test]
fn generated_marker_must_be_in_a_leading_comment() {
    assert!(is_generated(&SourceFile::new("a.go", "// Code generated by stringer. DO NOT EDIT.\npackage a\n".into())));
    assert!(!is_generated(&SourceFile::new("a.py", "header = '# DO NOT EDIT'\n".into())));
}

#[test]
fn closure_is_named_by_an_assignment_but_not_by_a_keyword_argument() {
    let source = SourceFile::new("a.py", "double = lambda a: a * 2\nsort(key=lambda a: -a)\n".into());
    let names: Vec<String> =
        list_statements(&source).unwrap().into_iter().filter_map(|statement| statement.function_name).collect();
    assert_eq!(names, ["double"]);
}
